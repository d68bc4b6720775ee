"""What the `profile` and `scale` commands share: their arguments, and saving what they record."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pyfuthark.cli.outputs import refuse_overwriting

if TYPE_CHECKING:
    from pyfuthark.profiling.profile import Profile

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

program = click.argument("program", type=EXISTING_FILE)
inputs = click.argument("inputs", nargs=-1)
entry = click.option("-e", "--entry", metavar="NAME", help="The entry point.  [default: main]")
dataset = click.option(
    "--dataset", metavar="NAME", help="Only the test cases with this in their name."
)
split = click.option(
    "--split",
    type=click.IntRange(1),
    metavar="N",
    help="Cut statically scheduled tasks into N parts.",
)
output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save the profile here or, if the name ends in .html, its page.",
)


def check_output(path: Path | None, input_files: list[Path]) -> None:
    """Refuse an output that would replace an input or cannot be written, before the long work."""
    if path is None:
        return
    refuse_overwriting([path], input_files)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no directory {path.parent}")


def save(profile: "Profile", path: Path | None) -> None:
    if path is None:
        return
    if path.suffix.lower() in (".html", ".htm"):
        profile.to_html(path)
    else:
        profile.save(path)
    click.echo(f"wrote {path}", err=True)
