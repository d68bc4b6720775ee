"""Which Futhark code each line of the generated C is for, and what it does.

The compiler puts a comment with a location before most statements. A comment holds until the next,
or to the end of its block.
"""

import functools
import itertools
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from pyfuthark.toolchain.locations import Span, spans
from pyfuthark.toolchain.runtime.overlap import APART, BODY
from pyfuthark.toolchain.runtime.rewriting import expect, functions
from pyfuthark.toolchain.runtime.sites import Site

# In the order of probe/rows.h. The last two are only known while the program runs.
ACTIVITIES = ("compute", "atomic", "copy", "allocation", "library", "page_fault")
COMPUTE, ATOMIC, COPY, ALLOCATION = range(4)

_DOES = re.compile(
    r"(__atomic_|\bvolatile\b)|(lmad_copy_|\bmem(?:cpy|move)\()|(memblock_|lexical_re|pf_guard_rel)"
)
_ATOMIC_LOOP = re.compile(r"while \((?:run_loop|continue)_\d+")
_SCAN_OWN = re.compile(r"scan_flags_mem|work_index_mem")
_LOAD = re.compile(r"[\w ]+ = \(\([\w ]+\*\) ")
_TASK_NAME = re.compile(r'\.name = "(futhark_mc_\w+)"')

Chain = tuple[Span, ...]
_Reader = Callable[[str], Chain]


class Statement(NamedTuple):
    code: str
    chain: Chain
    activity: int | None  # None for a line with no code


class _Block(NamedTuple):
    start: int
    chain: Chain
    activity: int


def statements_of(
    c_source: str, sites: list[Site], files: Collection[str]
) -> dict[str, list[Statement]]:
    """The lines of each of the program's own functions. Links outside `files` are dropped."""
    own = {
        name: text.split("\n")
        for name, text in functions(c_source).items()
        if name.startswith(("futrts_", "futhark_mc_"))
    }
    launched = {site["name"] for site in sites if site["cutting"] != "serial"}
    expect(launched <= own.keys(), "its tasks are laid out in a new way")

    @functools.cache
    def read(location: str) -> Chain:
        return tuple(span for span in spans(location) if span.file in files)

    comments = {
        name: [read(line.lstrip()[3:]) if line.lstrip().startswith("// ") else () for line in lines]
        for name, lines in own.items()
    }
    around = {task: chain for name in own for task, chain in _around(own[name], comments[name])}
    homes = {
        site["name"]: _task_chain(site, read) or around.get(site["task"], ()) for site in sites
    }

    def home(name: str) -> Chain:
        """The chain of code that has none of its own."""
        if name.startswith("futrts_entry_"):
            return ()
        task = homes.get(name.removesuffix(BODY).removesuffix(APART), ())
        return next(filter(None, comments[name]), task)

    return {name: _statements(own[name], comments[name], home(name)) for name in own}


def _task_chain(site: Site, read: _Reader) -> Chain:
    traits = site.get("traits", {})
    return read(site["location"] or traits.get("origin") or [*traits.get("read_at", ()), ""][0])


def _around(lines: list[str], comments: list[Chain]) -> list[tuple[str, Chain]]:
    """Each task that is launched here, and the calls that the statements either side are in."""
    found: list[tuple[str, Chain]] = []
    previous: Chain = ()
    tasks: list[str] = []
    for line, chain in zip(lines, comments, strict=True):
        if chain:
            pairs = itertools.takewhile(lambda p: p[0] == p[1], zip(previous, chain, strict=False))
            shared = tuple(link for link, _ in pairs) if tasks else ()
            found += [(task, shared) for task in tasks]
            previous, tasks = chain, []
        elif ".name = " in line:
            tasks += _TASK_NAME.findall(line)
    return found


def _statements(lines: list[str], comments: list[Chain], home: Chain) -> list[Statement]:
    found: list[Statement] = []
    blocks = [_Block(0, home, COMPUTE)]
    chain, commented = home, False
    # The loops and loads of a `map` have no location. They work for the next statement that has.
    waiting: list[int] = []
    for code, comment in zip(lines, comments, strict=True):
        line = code.strip()
        if comment:
            chain, commented = comment, True
            for earlier in waiting:
                found[earlier] = found[earlier]._replace(chain=chain)
            waiting = []
        if not line or line.startswith(("//", "#")):
            found.append(Statement(code, chain, None))
            continue
        if line.startswith("}") and len(blocks) > 1:
            closed = blocks.pop()
            chain = closed.chain
            waiting = [earlier for earlier in waiting if earlier < closed.start]
        if line == "cleanup:":
            chain = home
        activity = ATOMIC if _ATOMIC_LOOP.match(line) else _activity(line) or blocks[-1].activity
        if line.startswith("for (") or (not commented and _LOAD.match(line)):
            waiting.append(len(found))
        # A copy with no location of its own is not part of the statement before it.
        stray = activity == COPY and not commented
        found.append(Statement(code, blocks[-1].chain if stray else chain, activity))
        if _opens_block(line):
            blocks.append(_Block(len(found) - 1, chain, ATOMIC if activity == ATOMIC else COMPUTE))
        if "= scheduler_prepare_task(" in line:
            chain = blocks[-1].chain
        commented = False
    return found


def _opens_block(line: str) -> bool:
    """The guard adds statements after some braces."""
    code = re.sub(r'"(?:[^"\\]|\\.)*"', "", line) if '"' in line else line
    return code.removeprefix("}").count("{") > code.removeprefix("}").count("}")


def _activity(line: str) -> int:
    does = _DOES.search(line)
    return does.lastindex or COMPUTE if does and not _SCAN_OWN.search(line) else COMPUTE
