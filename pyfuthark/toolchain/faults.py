"""Refusing a program that its compiler is known to get wrong before there is any C to repair.

Each fault has a word that the sources must hold, which spares most programs the further run of the
compiler in which the fault is recognised.
"""

import bisect
import functools
import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pyfuthark.errors import CompileError
from pyfuthark.support.wording import printable
from pyfuthark.toolchain.compilers.futhark import Futhark
from pyfuthark.toolchain.compilers.versions import is_before
from pyfuthark.toolchain.locations import NOT_CODE

Dump = Callable[..., str]  # the program after some passes of `futhark dev`

_TOKEN = re.compile(r"#?[\w']+|->|\S")

# In a dump, a statement follows its location and attributes, and every name ends in its number.
_LOCATION = re.compile(r'^ *"(?:.*->)?(.+?):(\d+):\d+-(?:(\d+):)?\d+"$', re.MULTILINE)
_NUMBER = re.compile(r"_(\d+)(?![\w'])")
_WHILE = re.compile(
    r"^( +)loop \{((?:.*,\n)*.*)\n\1while .*_(\d+) do \{\n(?=((?:\1 .*\n)+)\1\})", re.MULTILINE
)
_REORDERING = r".* :\+ .* \* (?:-1i64|[^-\d])"  # no other stride can cover a whole array
_GRADIENT = re.compile(r"^( +)vjp\(.*\n(?:\1 .*\n)*", re.MULTILINE)


@dataclass(frozen=True)
class Fault:
    what: str
    remedy: str
    mended_in: str | None
    suspects: Callable[[str], Iterator[int]]  # where in a file's code it may be met
    # Yields a dump as far as each statement that does meet it, or "" if that has no locations.
    confirm: Callable[[Dump], Iterator[str]] | None = None


def faults_of(version: str) -> list[Fault]:
    return [f for f in _FAULTS if f.mended_in is None or is_before(version, f.mended_in)]


def unrecognised_faults_of(version: str) -> list[str]:
    return [what for what, mended_in in _UNRECOGNISED.items() if is_before(version, mended_in)]


def refuse_known_faults(futhark: Futhark, program: Path, sources: Mapping[str, str]) -> None:
    dump = functools.cache(functools.partial(futhark.dump, program))
    code = {name: NOT_CODE.sub("", text) for name, text in sources.items()}
    for fault in faults_of(futhark.version):
        if places := _places(fault, code, dump):
            where = " or ".join(f"{name}:{line}" for name, line in places[:8])
            mending = (
                f"Futhark {fault.mended_in} mends this: see `pyfuthark doctor`."
                if fault.mended_in
                else "No release is known to mend this."
            )
            raise CompileError(
                f"{printable(where)}: Futhark {futhark.version} gives wrong "
                f"results for {fault.what}. {fault.remedy}. {mending}"
            )


def _places(fault: Fault, code: Mapping[str, str], dump: Dump) -> list[tuple[str, int]]:
    """The line that meets the fault or, where the compiler does not say, each one that may."""
    suspects = [
        (name, line) for name, text in code.items() for line in _lines(text, fault.suspects(text))
    ]
    if not suspects or fault.confirm is None:
        return suspects[:1]
    if (before := next(fault.confirm(dump), None)) is None:
        return []
    for name, first, last in reversed(_LOCATION.findall(before)):
        if name in code:
            span = [(name, line) for line in range(int(first), int(last or first) + 1)]
            return [next((place for place in span if place in suspects), span[0])]
    return suspects


def _lines(text: str, positions: Iterator[int]) -> list[int]:
    starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
    return sorted({bisect.bisect_right(starts, position) for position in positions})


def _where(pattern: str) -> Callable[[str], Iterator[int]]:
    return lambda code: (found.start() for found in re.finditer(pattern, code))


def _clobbering_loops(dump: Dump, *, sizes: bool) -> Iterator[str]:
    """The condition sees the new values bound one by one, so a later one can read an earlier."""
    text = dump()
    for loop in _WHILE.finditer(text):
        indent, header, condition, body = loop.groups()
        named = re.findall(r"(?:^|,\n +)(.+?)_(\d+) : ", header)
        parameters = {number: name for name, number in named}
        *statements, ending = re.split(rf"^{indent}  (?=let |in )", body, flags=re.MULTILINE)
        results = dict(zip(parameters, re.split(r", |,\n", ending), strict=False))
        numbers = list(parameters)  # sizes, the condition, then values
        first = numbers.index(condition)
        taken = {
            (parameters[number], parameters[old])
            for number in (numbers[:first] if sizes else numbers[first + 1 :])
            for old in _NUMBER.findall(results[number])[-1:]
            if old in parameters and old != number
        }
        read = set(_NUMBER.findall(results[condition]))
        for statement in reversed(statements):
            bound, _, value = statement.partition("} =\n")
            if read.intersection(re.findall(r"_(\d+) : ", bound)):
                read.update(_NUMBER.findall(value))
                if any(_rebinds(bound, value, *names, parameters) for names in taken):
                    yield text[: loop.start()]


def _rebinds(bound: str, value: str, name: str, source: str, parameters: Container[str]) -> bool:
    """Whether a statement binds `name` to a `source` that is no longer the loop's parameter."""
    found = re.findall(rf"[ (]{re.escape(source)}_(\d+)[,)\n]", value)
    return bound.startswith(f"let {{{name}_") and any(number not in parameters for number in found)


def _reordering_updates(dump: Dump) -> Iterator[str]:
    for update in re.finditer(rf" with \[{_REORDERING}", dump()):
        yield dump()[: update.start()]


def _reversals_in_gradients(dump: Dump) -> Iterator[str]:
    """Differentiating a slice makes an update through it."""
    text = dump("-e", "--inline-aggressively", "-e")
    for gradient in _GRADIENT.finditer(text):
        if reversal := re.search(_REORDERING, gradient[0]):
            yield text[: gradient.start() + reversal.start()]


def _wide_bit_setters(dump: Dump) -> Iterator[str]:
    wide = r"^  (set_bit_\d+) \(.*,\s+\S+ : [if]64,"
    for name in re.findall(wide, dump(), re.MULTILINE):
        before = dump().partition(f"apply {name}(")[0]
        yield before.rpartition("\n}\n")[2]


def _assertions_under_scratch(dump: Dump) -> Iterator[str]:
    if re.search(r"#\[(?:scratch|blank)\]\s+(?:#\[.*\s+)*\(*assert\b", dump("--normalise")):
        yield ""


def _unpacked_variants(code: str) -> Iterator[int]:
    """A constructor in a binding's pattern. Only a sum of one variant is allowed there."""
    typed: list[bool] = []  # inside a pattern: for each open bracket, whether a type has begun
    for token in _TOKEN.finditer(code):
        word = token[0]
        if word in ("let", "loop", "for", "def", "entry", "\\"):
            typed = [False]
        elif not typed:
            continue
        elif word in ("(", "{", "["):
            typed.append(typed[-1] or word == "[")
        elif word in (")", "}", "]"):
            typed.pop()
        elif len(typed) == 1 and word in ("=", "->", "in", "<", "do", "while", ":"):
            typed = []
        elif word in (":", ","):
            typed[-1] = word == ":" or (len(typed) > 1 and typed[-2])
        elif word[0] == "#" and len(word) > 1 and not typed[-1]:
            yield token.start()


def _self_comparisons(dump: Dump) -> Iterator[str]:
    code = dump()
    return (code[: found.end()] for found in re.finditer(r"\beq_f\d+\((\S+), \1\)", code))


_FAULTS = [
    Fault(
        "a float that is compared with itself, which it takes to be equal even if it is NaN",
        "Use `f64.isnan`, or `f32.isnan`",
        None,
        _where(r"(?<![\w'])([\w']+)\s*[=!]=\s*\1(?![\w'])"),
        _self_comparisons,
    ),
    Fault(
        "a `while` loop whose condition reads a previous array of another size",
        "Put the previous array first, as in `loop (old, xs) = ... do (xs, step xs)`",
        None,
        _where(r"\bwhile\b"),
        functools.partial(_clobbering_loops, sizes=True),
    ),
    Fault(
        "a `while` loop whose condition reads a previous value",
        "Pass that value on through `opaque`, as in `do (step x, opaque x)`",
        "0.25.35",
        _where(r"\bwhile\b"),
        functools.partial(_clobbering_loops, sizes=False),
    ),
    Fault(
        "an update through a slice that may reverse the whole array",
        "Use `scatter`, or reverse the values and write them forwards",
        "0.27.1",
        _where(r"\bwith\s*\[|\blet\s+[\w'.]+\["),
        _reordering_updates,
    ),
    Fault(
        "the gradient of `reverse`, or of a slice that may run backwards",
        "Write `tabulate n (\\i -> xs[n - 1 - i])` in its place",
        "0.27.1",
        _where(r"\bvjp2?\b"),
        _reversals_in_gradients,
    ),
    Fault(
        "`set_bit` of a 64-bit type",
        "Shift instead, as in `(x & !(1 << u64.i32 bit)) | (u64.i32 b << u64.i32 bit)`",
        "0.25.37",
        _where(r"\bset_bit\b"),
        _wide_bit_setters,
    ),
    Fault(
        "an `assert` round `#[scratch]` or `#[blank]`, which loses it",
        "Assert on the result, as in `let ys = ... in assert ok ys`",
        "0.26.1",
        _where(r"#\[(?:scratch|blank)\]"),
        _assertions_under_scratch,
    ),
    Fault(
        "a sum of one variant that is unpacked in a `let` or a parameter",
        "Unpack it with `match`",
        "0.25.33",
        _unpacked_variants,
    ),
]

# Faults that leave no sign that we can tell from right code, and the releases that mend them.
_UNRECOGNISED = {
    "an update in place of what a `#[noinline]` function returned": "0.25.32",
    "derivatives through `to_bits` and `from_bits`": "0.25.32",
    "the derivative of `x**1` at 0": "0.25.33",
    "an `assert` round an expression whose first step is not needed": "0.26.1",
    "some fused `scatter`s, and the gradient of a `scatter` with indices out of bounds": "0.26.1",
    "the gradient of an unrolled `scatter`": "0.27.1",
}
