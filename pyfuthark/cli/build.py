"""`pyfuthark build`: a program as a folder that loads with no compiler."""

from pathlib import Path

import click

from pyfuthark.cli.profile_options import EXISTING_FILE, FAST_MATH, SAFE
from pyfuthark.cli.terminal import say
from pyfuthark.errors import notice


@click.command("build")
@click.argument("program", type=EXISTING_FILE)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    required=True,
    help="The folder to write: a new one, or an earlier build.",
)
@SAFE
@FAST_MATH
def command(program: Path, output: Path, safe: bool, fast_math: bool) -> None:
    """Build a Futhark program into a folder that needs no compiler.

    `pf.load(DIR)` opens it. It is also a Python package, with a type stub.
    """
    from pyfuthark.toolchain.cpu import is_linux_x86_64
    from pyfuthark.toolchain.folders import portable_compiler, portable_levels, write_folder

    levels = portable_levels()
    write_folder(program, output, levels, safe=safe, fast_math=fast_math)
    if is_linux_x86_64() and not portable_compiler():
        notice("without the 'toolchain' extra, it may need a C library as new as this machine's")
    say(f"wrote {output}, for {' and '.join(levels)}", err=True)
