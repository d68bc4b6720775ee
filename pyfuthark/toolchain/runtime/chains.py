"""Give each statement of the generated C its whole chain of calls.

The C's comments have only the innermost location. `futhark dev` prints the same code with whole
chains, so within a function, task or loop its k-th chain belongs to the k-th comment.
"""

import re
from dataclasses import dataclass, field

from pyfuthark.toolchain.runtime.rewriting import functions, with_functions

PASSES = ("--mc-mem", "--compile-imp-multicore")

_LOCATION = r".+:\d+:\d+-[\d:]+"
_COMMENT = re.compile(rf"^( *// )({_LOCATION})$", re.MULTILINE)
_IN_DUMP = re.compile(
    rf"^(?P<function>[Ff]unction )|^(?P<indent> *)"
    rf"(?:@ (?P<chain>{_LOCATION})$|(?P<opens>seq \{{$|par \{{$|parloop )|\}})",
    re.MULTILINE,
)
_LAUNCHED = re.compile(r"\.(?:top_level_fn|nested_fn|fn) = (futhark_mc_\w+);")


@dataclass
class _Body:
    """A function, a version of a task or a loop, as the dump has it."""

    indent: int = -1
    chains: list[str] = field(default_factory=list)
    launched: list["_Body"] = field(default_factory=list)


def with_chains(c_source: str, dump: str) -> tuple[str, bool]:
    """The C with chains for comments, and whether all were found. The rest stay as they were."""
    texts = functions(c_source)
    own = [name for name, text in texts.items() if text.startswith("FUTHARK_FUN_ATTR")]
    bodies = _functions_in(dump)
    complete = len(own) == len(bodies)
    pairs = list(zip(own, bodies, strict=False))
    chained: dict[str, str] = {}
    for name, body in pairs:
        comments = [location for _, location in _COMMENT.findall(texts[name])]
        launched = _LAUNCHED.findall(texts[name])
        if (len(comments), len(launched)) != (len(body.chains), len(body.launched)) or not all(
            map(str.endswith, body.chains, comments)
        ):
            complete = False
            continue
        chained[name] = _commented(texts[name], body.chains)
        pairs += zip(launched, body.launched, strict=True)
    return with_functions(c_source, chained), complete


def _commented(text: str, chains: list[str]) -> str:
    remaining = iter(chains)
    return _COMMENT.sub(lambda comment: comment[1] + next(remaining), text)


def _functions_in(dump: str) -> list[_Body]:
    """In the order of the C's. The constants' code comes before them, and is never sampled."""
    found: list[_Body] = []
    opened = [_Body()]
    for line in _IN_DUMP.finditer(dump):
        if line["function"]:
            opened = [_Body()]
            found += opened
        elif line["chain"]:
            opened[-1].chains.append(line["chain"])
        elif line["opens"]:
            opened[-1].launched.append(_Body(len(line["indent"])))
            opened.append(opened[-1].launched[-1])
        elif len(line["indent"]) == opened[-1].indent:
            opened.pop()
    return found
