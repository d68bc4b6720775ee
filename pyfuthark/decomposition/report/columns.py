"""What is known of each sample, as columns to colour or shape its marker by.

Rows count through the fitted samples and then through the projected ones.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.report.study import Correction, Study
from pyfuthark.support.wording import quoted

MEASURES = ("total", "detected", "missing")


@dataclass(frozen=True)
class Column:
    name: str
    levels: list[str]
    codes: NDArray[np.intp]  # each row's place in `levels`, or -1
    numbers: NDArray[np.float64] | None  # what the levels stand for, if they are a scale


def columns_of(study: Study) -> list[Column]:
    """The sheet's columns, then the measures of quality."""
    sheet = _stacked(study, [part.sheet for part in study.parts])
    quality = _stacked(study, [part.quality for part in study.parts])
    measures = quality.filter(MEASURES).astype(np.float64).dropna(axis=1, how="all")
    sheet = sheet.rename(columns={name: f"{name} (sheet)" for name in measures})
    named_cells = [*sheet.items(), *measures.items()]
    return [_column(str(name), cells, study) for name, cells in named_cells]


def named(columns: list[Column], name: object) -> Column | None:
    # The sheet's own "total" comes first, and is more likely what was meant.
    alike = [column for column in columns if column.name in (name, f"{name} (sheet)")]
    if name is not None and not alike:
        raise ValueError(f"the samples have no column {quoted(name)}")
    return alike[0] if alike else None


def batch_column(study: Study, correction: Correction, columns: list[Column]) -> Column:
    """The sheet's own column if it has the same labels, so that a batch has one colour."""
    labels = correction.labels.reset_index(drop=True).reindex(range(study.n_samples))
    own, n = _column(correction.batch, labels, study), len(correction.labels)
    for column in columns:
        if (column.name, column.numbers is None) == (own.name, True):
            theirs = np.take([*column.levels, ""], column.codes[:n])
            if theirs.tolist() == np.take([*own.levels, ""], own.codes[:n]).tolist():
                return column
    return own


def stacked_arrays(study: Study, arrays: list[Floats | None], width: int) -> NDArray[np.float64]:
    """One array from one for each of the study's parts, with NaN for a part that has none."""
    filled = [
        np.full((len(part.scores), width), np.nan) if array is None else array
        for part, array in zip(study.parts, arrays, strict=True)
    ]
    return np.concatenate(filled, dtype=np.float64)


def _stacked(study: Study, tables: list[pd.DataFrame | None]) -> pd.DataFrame:
    """The same for tables, which need not have the same columns."""
    starts = np.cumsum([0, *(len(part.scores) for part in study.parts)])
    pieces: dict[Any, list[pd.Series[Any]]] = {}
    for start, table in zip(starts, tables, strict=False):
        for name, cells in () if table is None else table.items():
            pieces.setdefault(name, []).append(cells.set_axis(start + np.arange(len(cells))))
    columns = {name: _joined(cells) for name, cells in pieces.items()}
    return pd.DataFrame(columns, index=pd.RangeIndex(starts[-1]))


def _joined(pieces: "list[pd.Series[Any]]") -> "pd.Series[Any]":
    if pieces[0].dtype == "category":
        levels = list(dict.fromkeys(level for piece in pieces for level in piece.cat.categories))
        pieces = [piece.cat.set_categories(levels) for piece in pieces]
    joined: pd.Series[Any] = pd.concat(pieces)
    return joined


def _column(name: str, cells: "pd.Series[Any]", study: Study) -> Column:
    codes, distinct = pd.factorize(cells, sort=True)
    if cells.dtype != "category":
        numbers = np.asarray(distinct, dtype=np.float64)
        return Column(name, [f"{number:.10g}" for number in numbers.tolist()], codes, numbers)
    # The fitted samples' groups come first, so that new samples never change their colours.
    is_new = ~np.isin(np.arange(len(distinct)), codes[: len(study.fitted.scores)])
    order = np.argsort(is_new, kind="stable")
    places = np.append(np.argsort(order), -1)
    return Column(name, [str(level) for level in distinct[order]], places[codes], None)
