"""Which entry point to run, and on which arguments."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyfuthark.binding.program import Entry, Program
from pyfuthark.errors import notice
from pyfuthark.inputs import values
from pyfuthark.inputs.blocks import Case, cases_in
from pyfuthark.wording import counted, listed, quoted

# As with `futhark bench`, cases with these tags are left out unless there are no others.
_NOT_FOR_TIMING = {"nobench", "disable", "no_multicore"}


@dataclass(frozen=True)
class Dataset:
    name: str
    arguments: list[Any]


def choose_entry(program: Program, name: str | None) -> Entry:
    """The entry point called `name`; by default `main`, or else the only one."""
    names = list(program)
    chosen = name or (names[0] if len(names) == 1 else "main")
    if chosen not in program:
        others = f"choose with -e from {', '.join(names)}" if names else "it has none at all"
        raise ValueError(f"the program has no entry point {chosen!r}: {others}")
    return program[chosen]


def datasets_for(
    entry: Entry, source: Path, inputs: Sequence[str], wanted: str | None = None
) -> list[Dataset]:
    """One data set of all the `inputs` or, with none, those of the program's test blocks.

    `wanted` picks the test cases that have it as their name, or failing that in their name.
    """
    if inputs and wanted:
        raise ValueError(
            "--dataset picks from the program's test blocks: give it or inputs, not both"
        )
    if inputs:
        arguments = [value for argument in inputs for value in values.from_argument(argument)]
        found = [Dataset(" ".join(inputs), arguments)]
    elif not entry.inputs and not wanted:
        found = [Dataset("no input", [])]
    else:
        found = _from_blocks(entry, source, wanted)
    for dataset in found:
        if len(dataset.arguments) != len(entry.inputs):
            given = counted(len(dataset.arguments), "value")
            raise ValueError(f"{_takes(entry)}, but {quoted(dataset.name)} has {given}")
    return found


def input_files(program: Program, source: Path, inputs: Sequence[str]) -> list[Path]:
    """The program's source files, its test blocks' data, and the inputs that are files."""
    data = [case.text for case in cases_in(source.read_text("utf-8")) if case.in_file]
    beside = [source.parent / name for name in [*program._library.build.sources, *data]]
    return [source, *beside, *map(Path, filter(os.path.exists, inputs))]


def _takes(entry: Entry) -> str:
    return f"{entry.name} takes {' '.join(map(str, entry.inputs)) or 'nothing'}"


def _from_blocks(entry: Entry, source: Path, wanted: str | None) -> list[Dataset]:
    cases = [case for case in cases_in(source.read_text("utf-8")) if entry.name in case.entries]
    if not cases:
        raise ValueError(
            f"{_takes(entry)}, and {source.name} has no test block for it: "
            "give the inputs after the program's name"
        )
    cases = _named(cases, wanted) if wanted else _worth_timing(cases)
    obstacles = {case: _obstacle(case, source.parent) for case in cases}
    reasons = list(dict.fromkeys(filter(None, obstacles.values())))
    if all(obstacles.values()):
        raise ValueError(f"no test case of {entry.name} can be run: {'; '.join(reasons)}")
    for reason in reasons:
        notice(f"skipped a test case: {reason}")
    return [_loaded(case, source.parent) for case, obstacle in obstacles.items() if not obstacle]


def _named(cases: list[Case], wanted: str) -> list[Case]:
    exact = [case for case in cases if case.name == wanted]
    if chosen := exact or [case for case in cases if wanted in case.name]:
        return chosen
    names = listed((case.name for case in cases), most=20)
    raise ValueError(f"no test case has {wanted!r} in its name; there are {names}")


def _worth_timing(cases: list[Case]) -> list[Case]:
    succeeding = [case for case in cases if not case.must_fail]
    return [case for case in succeeding if not case.tags & _NOT_FOR_TIMING] or succeeding or cases


def _obstacle(case: Case, directory: Path) -> str | None:
    if "script" in case.tags:
        return (
            f"{case.name!r} is a script, whose values `futhark script --binary` can save to a file"
        )
    if case.in_file and not (directory / case.text).exists():
        return f"{case.text} is missing"
    return None


def _loaded(case: Case, directory: Path) -> Dataset:
    if case.in_file:
        return Dataset(case.name, values.from_file(directory / case.text))
    if "random" in case.tags:
        return Dataset(case.name, values.at_random(case.text))
    return Dataset(case.name, values.from_text(case.text, f"the test case {case.name!r}"))
