"""Which cases a check runs, and what their test blocks expect of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pyfuthark.arguments import blocks, datasets, values
from pyfuthark.arguments.blocks import Case
from pyfuthark.binding.program import Entry, Program, load
from pyfuthark.checking.differences import Leaf, leaves
from pyfuthark.checking.judging import Expectation, Judge, Verdict
from pyfuthark.checking.patterns import matches
from pyfuthark.errors import CompileError, FutharkError
from pyfuthark.support.wording import quoted

# As with `futhark test`.
_NOT_FOR_TESTING = frozenset({"disable", "notest", "no_multicore"})


def check(
    path: Path,
    inputs: Sequence[str] = (),
    *,
    entry: str | None = None,
    dataset: str | None = None,
    threads: Sequence[int],
    tolerance: float | None = None,
    timeout: float | None = None,
    safe: bool = True,
    fast_math: bool = False,
) -> Iterator[Verdict]:
    """A verdict on `inputs` or, with none, on each case of the program's test blocks."""
    source = path.read_text("utf-8")
    if (rejection := blocks.compile_error(source)) is not None and not inputs:
        yield _rejected(path, rejection)
        return
    # With one thread there are no workers to lose when the cases fork.
    with load(path, threads=1, safe=safe, fast_math=fast_math) as program:
        judge = Judge(program, threads, tolerance, timeout)
        tested = [name for case in blocks.cases_in(source) for name in case.entries]
        if inputs or not tested or (entry and entry not in tested):
            chosen = datasets.choose_entry(program, entry)
            for given in datasets.datasets_for(chosen, path, inputs, dataset):
                yield judge.verdict(_title(chosen.name, given.name), chosen, given.arguments, None)
            return
        names = [entry] if entry else list(dict.fromkeys(tested))
        cases = [(name, case) for name in names for case in blocks.cases_for(name, source)]
        wanted = datasets.named([case for _, case in cases], dataset) if dataset else None
        tags = blocks.program_tags(source)
        for name, case in cases:
            if wanted is None and (excluding := (tags | case.tags) & _NOT_FOR_TESTING):
                yield Verdict(
                    _title(name, case.name), "skipped", [f"it is tagged {min(excluding)}"]
                )
            elif wanted is None or case in wanted:
                yield _verdict_on(judge, name, case, path.parent, tags)


def _verdict_on(
    judge: Judge, name: str, case: Case, directory: Path, tags: frozenset[str]
) -> Verdict:
    title = _title(name, case.name)
    if obstacle := datasets.obstacle_to(case, directory):
        return Verdict(title, "skipped", [obstacle])
    try:
        entry = _entry(judge.program, name)
        arguments = datasets.loaded(entry, case, directory).arguments
        output = _expected_output(entry, case, directory)
        tags |= case.tags
        expected = Expectation(output, case.error, "no_c" not in tags, "compiled" not in tags)
        return judge.verdict(title, entry, arguments, expected)
    except (FutharkError, OSError, TypeError, ValueError) as error:
        return Verdict(title, "not checked", [str(error)])


def _entry(program: Program, name: str) -> Entry:
    if name not in program:
        raise ValueError(f"its test block names {name}, which is no entry point")
    return program[name]


def _expected_output(entry: Entry, case: Case, directory: Path) -> list[Leaf] | None:
    if case.output is None:
        return None
    if case.output_in_file:
        written = values.from_file(directory / case.output)
    else:
        written = values.from_text(case.output, "the expected output")
    return list(leaves(datasets.as_result(entry, written)))


def _rejected(path: Path, pattern: str) -> Verdict:
    title = "the compiler rejects it"
    try:
        load(path, threads=1).close()
    except CompileError as error:
        if matches(pattern, str(error)):
            return Verdict(title, "right")
        return Verdict(title, "wrong", [f"it does, but not with {quoted(pattern)}: {error}"])
    return Verdict(title, "wrong", ["it compiles"])


def _title(entry: str, case: str) -> str:
    return f"{entry} {quoted(case)}"
