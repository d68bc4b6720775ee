"""What the `profile` and `scale` commands share: their arguments, opening them, and saving."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pyfuthark.cli.outputs import refuse_overwriting

if TYPE_CHECKING:
    from pyfuthark.binding.program import Entry
    from pyfuthark.inputs.datasets import Dataset
    from pyfuthark.profiling.profile import Profile

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(1)

_OPTIONS = [
    click.argument("program", type=EXISTING_FILE),
    click.argument("inputs", nargs=-1),
    click.option("-e", "--entry", metavar="NAME", help="The entry point.  [default: main]"),
    click.option("-o", "--output", type=NEW_FILE, help="Save the profile, or as .html its page."),
    click.option("--dataset", metavar="NAME", help="Only the test cases with this in their name."),
    click.option("--split", type=POSITIVE, metavar="N", help="Cut static tasks into N parts."),
    click.option(
        "--runs", type=POSITIVE, metavar="N", default=5, show_default=True, help="Calls to time."
    ),
]


def job_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments and options that make a `Job`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class Job:
    program: Path
    inputs: tuple[str, ...]
    entry: str | None
    output: Path | None
    dataset: str | None
    split: int | None
    runs: int

    @contextmanager
    def opened(self, threads: int | None = None) -> "Iterator[tuple[Entry, list[Dataset]]]":
        """The entry point and its arguments. A bad output is refused before the long work."""
        from pyfuthark.binding.program import load
        from pyfuthark.inputs.datasets import choose_entry, datasets_for, input_files

        if self.output and not self.output.parent.is_dir():
            raise FileNotFoundError(f"there is no directory {self.output.parent} to write in")
        with load(self.program, threads, self.split) as loaded:
            entry = choose_entry(loaded, self.entry)
            if self.output:
                refuse_overwriting([self.output], input_files(loaded, self.program, self.inputs))
            yield entry, datasets_for(entry, self.program, self.inputs, self.dataset)

    def save(self, profile: "Profile") -> None:
        if self.output is None:
            return
        if self.output.suffix.lower() in (".html", ".htm"):
            profile.to_html(self.output)
        else:
            profile.save(self.output)
        click.echo(f"wrote {self.output}", err=True)


def call_on_each(entry: "Entry", datasets: "list[Dataset]", runs: int) -> None:
    for dataset in datasets:
        for _ in range(runs):
            entry(*dataset.arguments)
