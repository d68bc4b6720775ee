"""What the `profile` and `scale` commands share: their arguments, opening them, and saving."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pyfuthark.cli.outputs import refuse_overwriting
from pyfuthark.cli.terminal import say

if TYPE_CHECKING:
    from pyfuthark.arguments.datasets import Dataset
    from pyfuthark.binding.program import Entry
    from pyfuthark.profiling.profile import Profile

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(1)
_LONGEST_NAME = 80

FAST_MATH = click.option(
    "--fast-math", is_flag=True, help="Fuse any multiplication and addition. Rounding changes."
)

SAFE = click.option("--safe/--no-safe", help="Check bounds under #[unsafe] too.")

_OPTIONS = [
    click.argument("program", type=FILE_OR_FOLDER),
    click.argument("inputs", nargs=-1),
    click.option("-e", "--entry", metavar="NAME", help="The entry point.  [default: main]"),
    click.option("-o", "--output", type=NEW_FILE, help="Save the profile, or as .html its page."),
    click.option("--dataset", metavar="NAME", help="Only the test cases with this in their name."),
    click.option("--split", type=POSITIVE, metavar="N", help="Cut static tasks into N parts."),
    click.option(
        "--no-spin", is_flag=True, help="Let workers sleep at once, as stock Futhark does."
    ),
    SAFE,
    FAST_MATH,
    click.option(
        "--runs", type=POSITIVE, metavar="N", default=5, show_default=True, help="Calls to time."
    ),
]


def workload_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments and options that make a `Workload`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class Workload:
    program: Path
    inputs: tuple[str, ...]
    entry: str | None
    output: Path | None
    dataset: str | None
    split: int | None
    no_spin: bool
    safe: bool
    fast_math: bool
    runs: int

    @contextmanager
    def opened(self, threads: int | None = None) -> "Iterator[tuple[Entry, list[Dataset]]]":
        """The entry point and its arguments. A bad output is refused before the long work."""
        from pyfuthark.arguments.datasets import choose_entry, datasets_for, input_files
        from pyfuthark.binding.program import load

        require_directory(self.output)
        options = {"spin": not self.no_spin, "safe": self.safe, "fast_math": self.fast_math}
        with load(self.program, threads, self.split, **options) as loaded:
            entry = choose_entry(loaded, self.entry)
            if self.output:
                refuse_overwriting([self.output], input_files(loaded, self.program, self.inputs))
            yield entry, datasets_for(entry, self.program, self.inputs, self.dataset)


def require_directory(output: Path | None) -> None:
    if output and not output.parent.is_dir():
        raise FileNotFoundError(f"there is no directory {output.parent} to write in")


def save(profile: "Profile", output: Path | None) -> None:
    if output is None:
        return
    if output.suffix.lower() in (".html", ".htm"):
        profile.to_html(output)
    else:
        profile.save(output)
    say(f"wrote {output}", err=True)


def name_in_profile(dataset: "Dataset") -> str:
    """Values on the command line are their own name, and may be long."""
    if not dataset.arguments:
        return ""
    if len(dataset.name) <= _LONGEST_NAME:
        return dataset.name
    return f"{dataset.name[: _LONGEST_NAME - 12]}... {zlib.crc32(dataset.name.encode()):08x}"
