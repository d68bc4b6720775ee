"""Work on source lines."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from pyfuthark.profiling.frames import typed_table
from pyfuthark.profiling.locations import source_lines, spans

NO_LOCATION = "(tasks with no location)"
SERIAL_CODE = "(serial code)"

_TYPES = {"program": "str", "file": "str", "line": "Int64", "text": "str", "work_ns": "int64"}
_TYPES |= {"share": "float64", "inclusive_ns": "int64", "innermost_ns": "int64"}
_Line = tuple[str, str, int | None, str]  # program, file, line, text


def lines_table(
    tasks: pd.DataFrame, serial: pd.DataFrame, sources: Mapping[str, Mapping[str, str]]
) -> pd.DataFrame:
    """A task's work goes to the first line of its chain, and is inclusive work of them all."""
    first: Counter[_Line] = Counter()
    last: Counter[_Line] = Counter()
    inclusive: Counter[_Line] = Counter()

    def add(chain: list[_Line], work_ns: int) -> None:
        first[chain[0]] += work_ns
        last[chain[-1]] += work_ns
        inclusive.update(dict.fromkeys(chain, work_ns))

    for program, location, work_ns in tasks[["program", "location", "work_ns"]].to_numpy():
        chain = [_line(sources, program, span.file, span.line) for span in spans(location)]
        add(chain or [(program, "", None, NO_LOCATION)], work_ns)
    for program, wall_ns in serial[["program", "wall_ns"]].to_numpy():
        add([(program, "", None, SERIAL_CODE)], wall_ns)

    total = max(first.total(), 1)
    rows = [
        (*line, first[line], first[line] / total, inclusive[line], last[line]) for line in inclusive
    ]
    table = typed_table(rows, _TYPES)
    table = table.sort_values(["work_ns", "inclusive_ns"], ascending=False, kind="stable")
    return table[
        ["file", "line", "text", "work_ns", "share", "inclusive_ns", "innermost_ns", "program"]
    ]


def _line(sources: Mapping[str, Mapping[str, str]], program: str, file: str, line: int) -> _Line:
    text = "".join(source_lines(sources[program], file, line, line))
    return program, file, line, text.strip()
