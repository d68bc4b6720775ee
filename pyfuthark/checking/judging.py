"""One data set on each thread count, against what it should give."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pyfuthark.binding.calling import caller_for
from pyfuthark.binding.library import open_library
from pyfuthark.binding.program import Entry, Program, build_of, context_of, reopened
from pyfuthark.binding.sequential import NoAnswer, Sequential
from pyfuthark.checking.differences import (
    AS_COMPUTED,
    AS_WRITTEN,
    Leaf,
    Tolerance,
    first_difference,
    leaves,
)
from pyfuthark.checking.interpreter import interpreted
from pyfuthark.checking.isolation import Died, in_child
from pyfuthark.checking.patterns import matches
from pyfuthark.errors import FutharkError
from pyfuthark.support.wording import quoted
from pyfuthark.toolchain.building import build_in_order

Outcome = Literal["right", "wrong", "skipped", "not checked"]

_WRITTEN = "the expected output"
_COMPUTED = "`futhark c`"
_INTERPRETED = "the interpreter"
_SENSITIVE = (
    "it agrees only with each `reduce` in order, so it is sensitive to rounding. Vectorised,"
)

# What takes `futhark c` this long would take the interpreter minutes.
_TOO_LONG_TO_INTERPRET_NS = 50_000_000


@dataclass(frozen=True)
class Verdict:
    case: str
    outcome: Outcome
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Expectation:
    """What a test block says of a case. Inputs from the command line have none."""

    output: list[Leaf] | None = None
    error: str | None = None
    runs_sequentially: bool = True
    runs_interpreted: bool = True


@dataclass(frozen=True)
class Judge:
    program: Program
    threads: Sequence[int]
    tolerance: float | None
    timeout: float | None

    @functools.cached_property
    def _sequential(self) -> Sequential:
        return Sequential(self.program, plain=True)

    @functools.cached_property
    def _in_order(self) -> Program:
        return Program(open_library(build_in_order(build_of(self.program))), threads=1)

    def verdict(
        self, case: str, entry: Entry, arguments: list[Any], expected: Expectation | None
    ) -> Verdict:
        context = context_of(self.program)
        caller_for(context.library, entry.name).validate(context, tuple(arguments))
        stated = expected or Expectation()
        standards, one_fails, notes = self._standards(entry, arguments, stated)

        def fault_of(program: Program, threads: int) -> str | None:
            run = functools.partial(
                self._fault, program[entry.name], arguments, threads, stated, standards
            )
            try:
                return in_child(run, self.timeout)
            except Died as death:
                return f"it {death}"

        faults: dict[str, list[int]] = {}
        roundings: dict[str, list[int]] = {}
        for threads in self.threads:
            fault = fault_of(self.program, threads)
            differs = fault is not None and fault.startswith("against")
            if (
                differs
                and build_of(self.program).reorders
                and not fault_of(self._in_order, threads)
            ):
                roundings.setdefault(f"{_SENSITIVE} {fault}", []).append(threads)
                fault = None
            if fault is None and one_fails and _WRITTEN not in standards:
                fault = "it gives a result"
            if fault:
                faults.setdefault(fault, []).append(threads)

        remarks = [
            f"on {_spelt(counts)}, {fault}" for fault, counts in (faults | roundings).items()
        ] + notes
        if expected is None and notes and all(f.startswith("it fails") for f in faults):
            return Verdict(case, "not checked", remarks)  # it is the input that is at fault
        if faults:
            return Verdict(case, "wrong", remarks)
        return Verdict(case, "not checked" if notes and not standards else "right", remarks)

    def _standards(
        self, entry: Entry, arguments: list[Any], expected: Expectation
    ) -> tuple[dict[str, list[Leaf]], bool, list[str]]:
        """The right results by who says so, whether one fails instead, and remarks on that."""
        standards = {} if expected.output is None else {_WRITTEN: expected.output}
        if expected.error is not None:
            return standards, False, []
        source, times = _COMPUTED, [0]
        try:
            if expected.runs_sequentially:
                result, times = self._sequential.call(entry.name, arguments, timeout=self.timeout)
                standards[source] = list(leaves(result))
            source = _INTERPRETED
            if expected.runs_interpreted and times[0] < _TOO_LONG_TO_INTERPRET_NS:
                result = interpreted(entry, arguments, self.timeout)
                standards |= {} if result is None else {source: list(leaves(result))}
        except NoAnswer as silence:
            return standards, False, [str(silence)]
        except FutharkError as error:
            return standards, True, [f"{source} fails: {_first_line(error)}"]
        return standards, False, []

    def _fault(
        self,
        entry: Entry,
        arguments: list[Any],
        threads: int,
        expected: Expectation,
        standards: dict[str, list[Leaf]],
    ) -> str | None:
        try:
            # A new context has timed no task yet, so it splits even the smallest among its threads.
            result = reopened(entry.program, threads, None)[entry.name](*arguments)
        except (FutharkError, MemoryError, TypeError, ValueError) as error:
            if expected.error is None:
                return f"it fails: {_first_line(error)}"
            if matches(expected.error, f"Error: {error}"):
                return None
            return f"it fails, but not with {quoted(expected.error)}: {_first_line(error)}"
        if expected.error is not None:
            return "it gives a result, but should fail"

        got = list(leaves(result))
        differences = {
            name: first_difference(got, right, self._tolerance_against(name))
            for name, right in standards.items()
        }
        for name, difference in differences.items():
            if difference:
                agreeing = [other for other, found in differences.items() if not found]
                return "; ".join([f"against {name}: {difference}", *map(_agrees, agreeing)])
        return None

    def _tolerance_against(self, standard: str) -> Tolerance:
        if self.tolerance is not None:
            return Tolerance.of(self.tolerance)
        return AS_WRITTEN if standard == _WRITTEN else AS_COMPUTED


def _agrees(standard: str) -> str:
    return f"it agrees with {standard}"


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _spelt(counts: list[int]) -> str:
    *others, last = map(str, counts)
    if others:
        return f"{', '.join(others)} and {last} threads"
    return "1 thread" if last == "1" else f"{last} threads"
