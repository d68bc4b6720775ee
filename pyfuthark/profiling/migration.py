"""Profiles of versions 1 and 2, as version 3 would have stored them. See docs/formats.md."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyfuthark.binding.recording.rows import DTYPES, Rows

_OLD_NAMES = {"group": "sheet", "task_times": "samples"}  # a column and a table
_NEW_IN_2 = {"ticks", "loops", "page_faults"}  # tables and columns
_NEW_IN_3 = {"allocations", "stack", "binding_ns", "arguments_ns", "caller"}
_ABSENT_FROM_1: dict[str, Any] = {"errors": {}, "notes": [], "baseline": None, "sequential": []}


def brought_up_to_date(
    header: Any, read: Callable[[str], Rows], version: int
) -> tuple[Any, dict[str, Rows]]:
    """The header and the tables. `read` gives a table as the file has it."""
    absent = _NEW_IN_3 | _NEW_IN_2 if version == 1 else _NEW_IN_3
    places = {"": 0}
    tables: dict[str, Rows] = {name: np.zeros(0, dtype) for name, dtype in DTYPES.items()}
    for name in DTYPES.keys() - absent:
        stored = read(_OLD_NAMES.get(name, name))
        rows = tables[name] = np.zeros(stored.shape, DTYPES[name])
        for column in set(DTYPES[name].names or ()) - absent:
            rows[column] = stored[_OLD_NAMES.get(column, column)]
        if name == "ticks":
            stacks = [_stack(header, *row) for row in stored[["sheet", "file", "line"]].tolist()]
            rows["stack"] = [places.setdefault(stack, len(places)) for stack in stacks]
    renamed = {"groups": header["sheets"], "places": list(places)}
    return (_ABSENT_FROM_1 if version == 1 else {}) | header | renamed, tables


def _stack(header: Any, group: int, file: int, line: int) -> str:
    """A sample had only its innermost line, in a file that was numbered from 1."""
    files = list(header["programs"][header["sheets"][group]["program"]]["sources"])
    return f"{files[file - 1]}:{line}" if file else ""
