"""Which entry point to run, and on which arguments."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyfuthark.arguments import values
from pyfuthark.arguments.blocks import Case, cases_for, cases_in
from pyfuthark.arguments.scripts import files_read_by, run_script
from pyfuthark.binding.program import Entry, Program, build_of, context_of
from pyfuthark.binding.values.storing import grouped
from pyfuthark.errors import notice
from pyfuthark.support.wording import counted, listed, quoted

# As with `futhark bench`, cases with these tags are left out unless there are no others.
_NOT_FOR_TIMING = {"nobench", "disable", "no_multicore"}


@dataclass(frozen=True)
class Dataset:
    """An entry point's arguments, under a name that none of its other data sets has."""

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
    """One data set of all the `inputs` or, with none, the `wanted` ones of the test blocks."""
    if inputs and wanted:
        raise ValueError(
            "--dataset picks from the program's test blocks: give it or inputs, not both"
        )
    if inputs:
        arguments = [value for argument in inputs for value in values.from_argument(argument)]
        return [_dataset(entry, " ".join(inputs), arguments)]
    if not entry.inputs and not wanted:
        return [Dataset("no input", [])]
    return _from_blocks(entry, source, wanted)


def input_files(program: Program, source: Path, inputs: Sequence[str]) -> list[Path]:
    """The program's source files, its test blocks' data, and the inputs that are files."""
    cases = cases_in(_text_of(program, source))
    data = [name for case in cases for name in _files_of(case, source.parent)]
    data += [case.output for case in cases if case.output and case.output_in_file]
    beside = [source.parent / name for name in [*build_of(program).sources, *data]]
    return [source, *beside, *map(Path, filter(os.path.exists, inputs))]


def _text_of(program: Program, source: Path) -> str:
    build = build_of(program)
    return build.sources[build.name] if source.is_dir() else source.read_text("utf-8")


def _takes(entry: Entry) -> str:
    return f"{entry.name} takes {' '.join(map(str, entry.inputs)) or 'nothing'}"


def _from_blocks(entry: Entry, source: Path, wanted: str | None) -> list[Dataset]:
    cases = cases_for(entry.name, _text_of(entry.program, source))
    if not cases:
        raise ValueError(
            f"{_takes(entry)}, and {source.name} has no test block for it: "
            "give the inputs after the program's name"
        )
    cases = named(cases, wanted) if wanted else _worth_timing(cases)
    obstacles = {case: obstacle_to(case, source.parent) for case in cases}
    reasons = list(dict.fromkeys(filter(None, obstacles.values())))
    if all(obstacles.values()):
        raise ValueError(f"no test case of {entry.name} can be run: {'; '.join(reasons)}")
    for reason in reasons:
        notice(f"skipped a test case: {reason}")
    return [loaded(entry, case, source.parent) for case in cases if not obstacles[case]]


def named(cases: list[Case], wanted: str) -> list[Case]:
    """The cases that have `wanted` as their name, or failing that in their name."""
    exact = [case for case in cases if case.name == wanted]
    if chosen := exact or [case for case in cases if wanted in case.name]:
        return chosen
    names = listed((case.name for case in cases), most=20)
    raise ValueError(f"no test case has {wanted!r} in its name; there are {names}")


def _worth_timing(cases: list[Case]) -> list[Case]:
    succeeding = [case for case in cases if not case.must_fail]
    return [case for case in succeeding if not case.tags & _NOT_FOR_TIMING] or succeeding or cases


def obstacle_to(case: Case, directory: Path) -> str | None:
    """Why a case cannot be run here."""
    missing = [name for name in _files_of(case, directory) if not (directory / name).exists()]
    return f"{missing[0]} is missing" if missing else None


def _files_of(case: Case, directory: Path) -> list[str]:
    own = [case.text] if case.in_file else []
    if "script" not in case.tags or not all((directory / name).exists() for name in own):
        return own
    return own + files_read_by(_script_of(case, directory))


def _script_of(case: Case, directory: Path) -> str:
    return (directory / case.text).read_text("utf-8-sig") if case.in_file else case.text


def loaded(entry: Entry, case: Case, directory: Path) -> Dataset:
    if "script" in case.tags:
        result = run_script(_script_of(case, directory), entry.program, directory)
        spread = isinstance(result, tuple) and (len(entry.inputs) != 1 or len(result) == 1)
        found = list(result) if spread else [result]
    elif case.in_file:
        found = values.from_file(directory / case.text)
    elif "random" in case.tags:
        found = values.at_random(case.text)
    else:
        found = values.from_text(case.text, f"the test case {case.name!r}")
    return _dataset(entry, case.name, found)


def as_result(entry: Entry, found: list[Any]) -> Any:
    """Values that were written out one after another, as a call of `entry` would return them."""
    context = context_of(entry.program)
    types = context.library.entry_points[entry.name].outputs
    results = grouped(context, types, found)
    if results is None:
        count = counted(len(found), "value")
        raise ValueError(f"{entry.name} gives {', '.join(types)}, but its output has {count}")
    return results[0] if len(results) == 1 else tuple(results)


def _dataset(entry: Entry, name: str, found: list[Any]) -> Dataset:
    types = [parameter.type for parameter in entry.inputs]
    arguments = grouped(context_of(entry.program), types, found)
    if arguments is None:
        raise ValueError(f"{_takes(entry)}, but {quoted(name)} has {counted(len(found), 'value')}")
    return Dataset(name, arguments)
