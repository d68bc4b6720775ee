"""The commands' one way to print."""

import click

from pyfuthark.support.wording import printable


def say(text: object = "", *, err: bool = False) -> None:
    """Print a line. A file's name in it cannot steer the terminal."""
    click.echo(printable(text), err=err)
