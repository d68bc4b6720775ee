"""What the generated C says about a task that no measurement can: what it copies, and why."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypedDict


class Traits(TypedDict, total=False):
    origin: str  # of a copy that the source asks for: its location
    move: str  # of a copy: the indices that it reads and writes, in a form that edits leave alone
    array: str  # of a copy: the array that it reads, if that is a parameter
    read_at: list[str]  # of a transpose that the compiler inserted: the reads that it is for
    block: int  # of a scan that shares out blocks among its threads: their length
    atomics: bool  # it updates memory that other threads may update


_FUNCTION = re.compile(
    r"^(?:static |FUTHARK_FUN_ATTR )?int (\w+)\(.*\)\n\{\n([\s\S]*?)^\}$",
    re.MULTILINE,
)
_COMMENT = r" *// (?P<location>.+:\d+:\d+-[\d:]+)"
_LOCATION = re.compile(rf"^{_COMMENT}$", re.MULTILINE)
_LAUNCHED = re.compile(r'\.(?:name = "|nested_fn = )(futhark_mc_\w+)')
_COPY_LAUNCH = re.compile(
    rf"^(?:{_COMMENT}\n(?:(?: *| *(?:int64_t )?tmp_offs.*)\n)*)?"
    r' *int64_t iterations_\d+ = .*\n(?:.*\n)+?.*\.name = "(?P<task>futhark_mc_copy_\w+)";',
    re.MULTILINE,
)
_MOVE = re.compile(
    r" (\w+) = \(\([\w ]+\*\) (?P<source>\w+)(?:\.mem)?\)\[(?P<read>.*)\];\s+"
    r"\(\([\w ]+\*\) (?P<target>\w+)(?:\.mem)?\)\[(?P<written>.*)\] = \1;"
)
PARAMETER = re.compile(r"(?!ext_)(\w+?)_mem_\d+")
_BLOCK = re.compile(r"int64_t nblocks_\d+ = sdiv_up64\(.*, \(int64_t\) (\d+)\);")
_ATOMIC = re.compile(r"\b__atomic_(?:compare_exchange|exchange|fetch_)\w*\((?!.*work_index_mem)")


def traits_of(c_source: str) -> dict[str, Traits]:
    """The traits of the tasks that have any, from C that still has the compiler's comments."""
    bodies = dict(_FUNCTION.findall(c_source.partition("// End of context.h")[2]))
    traits: dict[str, Traits] = {}
    for name, body in bodies.items():
        traits.update(_copies(body, bodies))
        if name.startswith("futhark_mc_seg") and "_task_" in name and "_nested_" not in name:
            if any(map(_ATOMIC.search, _with_launched(name, bodies))):
                traits.setdefault(name, {})["atomics"] = True
            if block := _BLOCK.search(body):
                traits.setdefault(name, {})["block"] = int(block[1])
    return traits


def _with_launched(name: str, bodies: Mapping[str, str]) -> Iterator[str]:
    """A function's body, and those of the tasks and loops that it launches."""
    yield bodies[name]
    for launched in _LAUNCHED.findall(bodies[name]):
        yield from _with_launched(launched, bodies)


def _copies(body: str, bodies: Mapping[str, str]) -> Iterator[tuple[str, Traits]]:
    """The copy tasks that one function launches."""
    previous = ""
    for launch in _COPY_LAUNCH.finditer(body):
        move = _MOVE.search("".join(_with_launched(launch["task"], bodies)))
        if move is None:
            continue
        traits: Traits = {"move": re.sub(r"_\d+\b", "", f"{move['read']} -> {move['written']}")}
        # Only the first part of a concatenation has a comment.
        concatenated = "tmp_offs" in move["written"]
        origin = previous = launch["location"] or (previous if concatenated else "")
        if origin:
            traits["origin"] = origin
        if parameter := PARAMETER.fullmatch(move["source"]):
            traits["array"] = parameter[1]
        # The multicore backend drops the permutation of a transpose that the layout pass asks for.
        # What is left is a copy of a whole matrix, row by row, which the next task only reads.
        *rows, column = move["written"].split(" + ")
        by_rows = rows and not concatenated and move["read"].endswith(f" + {column}")
        if by_rows and not origin and (reads := _reads(move["target"], _next(launch, bodies))):
            traits["read_at"] = reads
        yield launch["task"], traits


def _next(copy: re.Match[str], bodies: Mapping[str, str]) -> Iterator[str]:
    """The code of both versions of the first task after a copy that is no copy itself."""
    launched = [n for n in _LAUNCHED.findall(copy.string, copy.end()) if "_copy_" not in n]
    for name in launched[:1] + [n for n in launched[1:2] if "_nested_" in n]:
        yield from _with_launched(name, bodies)


def _reads(block: str, bodies: Iterable[str]) -> list[str]:
    """The locations at which a block of memory is read, or none if it is also written."""
    code = "".join(bodies)
    if re.search(rf"^ *\(\([\w ]+\*\) {block}\b", code, re.MULTILINE):
        return []
    statement = rf".*(?:= \(\([\w ]+\*\) |\}}, \(\w+ \*\) ){block}\b"
    found = []
    for read in re.finditer(rf"^(?:{_COMMENT}\n(?: *\n)?)?{statement}", code, re.MULTILINE):
        # The element that a map takes has no location, but the code that then uses it has.
        if located := read if read["location"] else _LOCATION.search(code, read.end()):
            found.append(located["location"])
    return list(dict.fromkeys(found))
