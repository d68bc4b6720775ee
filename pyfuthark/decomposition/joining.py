"""Finding each sample's row in the table that describes the samples."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyfuthark.decomposition.covariates import SCALES, covariates
from pyfuthark.decomposition.labels import are_row_numbers
from pyfuthark.errors import notice
from pyfuthark.support.wording import counted, listed


def joined(samples: object, ids: "pd.Index[Any]", *, also: Iterable[object] = ()) -> pd.DataFrame:
    """A row of `samples` for each of `ids`, then for each of `also`, blank where it has none.

    Samples without ids take the rows in order.
    """
    names, others = [str(name) for name in ids], [str(name) for name in also]
    if isinstance(samples, str | os.PathLike):
        from pyfuthark.io.sheets import read_sample_sheet

        if isinstance(ids, pd.RangeIndex):
            raise ValueError(
                f"the samples have no ids to look up in {samples}: give them ids with "
                "model.with_ids, or pass a DataFrame with a row for each, in order"
            )
        samples = read_sample_sheet(os.fspath(samples), names, also=others)
    sheet = _as_frame(samples)
    if are_row_numbers(ids) and not _covers(sheet.index, names):
        if len(sheet) != len(ids):
            raise ValueError(
                f"the {counted(len(ids), 'sample')} have no ids, so the sample sheet needs a row "
                f"for each, in order, but it has {counted(len(sheet), 'row')}"
            )
        sheet = sheet.reset_index(drop=True)
    sheet = _indexed_by_id(sheet, names)
    rows = _rows(sheet, names + others)
    if absent := [name for name, row in zip(names, rows, strict=False) if row < 0]:
        notice(f"the sample sheet lacks {counted(len(absent), 'sample')}: {listed(absent)}")
    return sheet.reset_index(drop=True).reindex(rows).reset_index(drop=True)


def merged(
    kept: pd.DataFrame,
    given: pd.DataFrame,
    categorical: Iterable[str] = (),
    numeric: Iterable[str] = (),
) -> pd.DataFrame:
    """The typed sheet `given`, whose last rows fall back on the sheet that a model `kept`.

    A kept column stays of its kind, and its categories stay first, so that they keep their colours.
    """
    kept = kept.set_axis(pd.RangeIndex(len(given) - len(kept), len(given)))
    given = covariates(given)
    cells = given.astype(object)
    for name in kept.columns:
        old = kept[name].astype(object).reindex(given.index)
        new = cells.get(name, old)
        cells[name] = np.where(new.isna(), old, new)
    for name in cells.columns:
        source = kept if name in kept else given
        if isinstance(source[name].dtype, pd.CategoricalDtype):
            labels = covariates(cells[[name]], [name])[name]
            order = dict.fromkeys([*source[name].cat.categories, *labels.cat.categories])
            cells[name] = labels.cat.set_categories(list(order))
    cells.attrs[SCALES] = list(cells.columns)
    return covariates(cells, categorical, numeric)


def _as_frame(samples: object) -> pd.DataFrame:
    if isinstance(samples, pd.DataFrame):
        return samples
    if isinstance(samples, pd.Series):
        return samples.to_frame("group" if samples.name is None else samples.name)
    if isinstance(samples, Mapping):
        return pd.DataFrame(dict(samples))
    import narwhals

    table: Any = narwhals.from_native(samples, eager_only=True, pass_through=True)
    if not isinstance(table, narwhals.DataFrame):
        raise TypeError(
            "samples must be a table with a row for each sample, or the path of one, "
            f"not {type(samples).__name__}"
        )
    converted: pd.DataFrame = table.to_pandas()
    return converted


def _indexed_by_id(sheet: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """`sheet`, indexed by its index or by the column that names the most samples."""
    if _covers(sheet.index, names):
        return sheet
    # Row numbers that cover only some of the samples are not their ids.
    best, most = sheet, 0 if isinstance(sheet.index, pd.RangeIndex) else _count(sheet.index, names)
    for position in range(sheet.shape[1]):
        column = pd.Index(sheet.iloc[:, position])
        count = _count(column, names)
        # A few ages or batch numbers may equal numbered ids by chance.
        is_plausible = column.dtype.kind == "O" or column.is_unique
        if is_plausible and count > most and (most == 0 or count == len(names)):
            best, most = sheet.drop(columns=sheet.columns[position]).set_axis(column), count
    if most == 0:
        raise ValueError(
            "neither the index of the sample sheet nor any of its columns has the samples' ids, "
            f"which are {listed(names)}"
        )
    return best


def _spelled(index: "pd.Index[Any]", names: list[str]) -> list[str]:
    """`names` as `index` would have them: pandas reads the id 01005 as the number 1005."""
    if index.dtype.kind not in "iu":
        return names
    numbers = [str(int(name)) if name.isdecimal() else name for name in names]
    return numbers if len(set(numbers)) == len(set(names)) else names


def _count(index: "pd.Index[Any]", names: list[str]) -> int:
    known = set(map(str, index))
    return sum(name in known for name in _spelled(index, names))


def _covers(index: "pd.Index[Any]", names: list[str]) -> bool:
    return _count(index, names) == len(names)


def _rows(sheet: pd.DataFrame, names: list[str]) -> NDArray[np.intp]:
    """The row of each name, or -1."""
    names = _spelled(sheet.index, names)
    wanted = set(names)
    first: dict[str, int] = {}
    for row, name in enumerate(map(str, sheet.index)):
        earlier = first.setdefault(name, row)
        if earlier != row and name in wanted and not sheet.iloc[row].equals(sheet.iloc[earlier]):
            raise ValueError(f"the sample sheet has rows that differ for {listed([name])}")
    return np.array([first.get(name, -1) for name in names], dtype=np.intp)
