"""A sample sheet's columns as categories or scales, and how much of each component they explain."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyfuthark.support.wording import listed, quoted

# The key of `attrs` under which a typed sheet lists its scales, so that they stay scales.
SCALES = "pyfuthark scales"

# Whole numbers with no more levels than this are codes, whatever the column is called.
_MOST_CODES = 8
_MISSING = {"", "na", "n/a", "#n/a", "nan"}
# Leading zeros mark an id, such as 01005.
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_BATCH = re.compile(r"(.*batch|plate|lane|flowcell)(e?s|id|no|nr|num|number)?")
# These name a group only as the last word: donor and rna_donor, but not donor_weight.
_GROUP = re.compile(
    "(run|chip|slide|array|well|pool|plex|channel|kit|lot|operator|instrument|machine|scanner|"
    "site|cent(er|re)|lab|study|cohort|experiment|block|group|cluster|class|type|rep|replicate|"
    "donor|patient|subject|individual|family|animal|mouse|litter|cage)(id|no|nr|num|number)?|"
    "id|barcode|code"
)
_NUMBERING = {"no", "nr", "num", "number", "index"}
_QUANTITY = {"per", "at", "in", "of", "size", "count", "order", "time", "age", "reads", "depth"}


def covariates(
    sheet: pd.DataFrame, categorical: Iterable[str] = (), numeric: Iterable[str] = ()
) -> pd.DataFrame:
    """`sheet` with each column as float64, for a scale, or as a Categorical of text.

    `categorical` and `numeric` name the columns that are not to be judged by name and content.
    """
    names = [str(name) for name in sheet.columns]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"the sample sheet has more than one column called {listed(repeated)}")
    groups, scales = _known(categorical, names), _known(numeric, names)
    if both := sorted(groups & scales):
        raise ValueError(f"a column cannot be both categorical and numeric: {listed(both)}")

    columns: dict[str, Any] = {}
    for name, (_, cells) in zip(names, sheet.items(), strict=True):
        labels = _as_categories(cells)
        words = [text for text in labels.categories if not _is_number(text)]
        if name in scales:
            columns[name] = _as_scale(name, labels)
        elif words or name in groups or isinstance(cells.dtype, pd.CategoricalDtype):
            columns[name] = labels
        elif name in sheet.attrs.get(SCALES, ()) or _is_scale(name, labels):
            columns[name] = _as_scale(name, labels)
        else:
            columns[name] = labels
    typed = pd.DataFrame(columns, index=sheet.index)
    typed.attrs[SCALES] = [name for name in names if isinstance(columns[name], np.ndarray)]
    return typed


def associations(
    scores: pd.DataFrame, quality: pd.DataFrame, sheet: pd.DataFrame | None
) -> pd.DataFrame:
    """Adjusted R² of each component on each column of a typed sheet, and on the samples' depth."""
    columns = {} if sheet is None else {str(name): cells for name, cells in sheet.items()}
    depth = quality[["total", "detected"]].astype(np.float64).dropna(axis=1, how="all")
    columns = {f"{name} (sheet)" if name in depth else name: columns[name] for name in columns}
    columns |= {str(name): cells for name, cells in depth.items()}
    values = scores.to_numpy(dtype=np.float64)
    shares = np.reshape(
        [_adjusted_r2(values, cells) for cells in columns.values()], (len(columns), values.shape[1])
    )
    return pd.DataFrame(shares, pd.Index(list(columns), name="covariate"), scores.columns)


def _known(chosen: Iterable[str], names: list[str]) -> set[str]:
    wanted = {chosen} if isinstance(chosen, str) else {str(name) for name in chosen}
    if unknown := sorted(wanted - set(names)):
        has = listed(names, most=40) or "nothing but ids"
        raise ValueError(f"the sample sheet has no column {listed(unknown)}: it has {has}")
    return wanted


def _as_categories(cells: "pd.Series[Any]") -> pd.Categorical:
    """The cells as text, in the order that they were given as categories or else a natural one."""
    codes, distinct = pd.factorize(cells)
    texts = [_as_text(cell) for cell in distinct]
    if isinstance(cells.dtype, pd.CategoricalDtype):
        present = set(texts)
        order = [text for text in map(_as_text, cells.cat.categories) if text in present]
    else:
        order = sorted(text for text in texts if text.lower() not in _MISSING)
        order.sort(key=float if all(map(_is_number, order)) else _natural_order)
    position = {text: index for index, text in enumerate(dict.fromkeys(order))}
    # The last entry serves the code -1, which factorize gives to None and NaN.
    recoded = np.array([*(position.get(text, -1) for text in texts), -1])[codes]
    return pd.Categorical.from_codes(recoded, pd.Index(list(position), dtype=object))


def _as_text(cell: object) -> str:
    """One blank makes pandas read a column of whole numbers as floats, yet batch 1.0 is batch 1."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(cell).strip())


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text)) and bool(np.isfinite(float(text)))


def _natural_order(text: str) -> list[str]:
    """Puts "day 2" before "day 10"."""
    return [
        part.rjust(20, "0") if part.isdigit() else part.lower() for part in re.split(r"(\d+)", text)
    ]


def _as_scale(name: str, labels: pd.Categorical) -> NDArray[np.float64]:
    if words := [
        text for text in labels.categories if not _is_number(re.sub("^0+(?=[0-9])", "", text))
    ]:
        raise ValueError(f"the column {quoted(name)} cannot be numeric: it has {listed(words)}")
    return np.array([*map(float, labels.categories), np.nan]).take(labels.codes)


def _is_scale(name: str, labels: pd.Categorical) -> bool:
    numbers = np.unique([float(text) for text in labels.categories])
    if np.any(numbers % 1):
        return len(numbers) > 2
    return len(numbers) > _MOST_CODES and not _names_groups(name)


def _names_groups(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    if _QUANTITY.intersection(words):
        return False
    last = [word for word in words if word not in _NUMBERING][-1:]
    is_batch = any(map(_BATCH.fullmatch, [*words, "".join(words)]))
    return is_batch or any(map(_GROUP.fullmatch, last))


def _adjusted_r2(scores: NDArray[np.float64], cells: "pd.Series[Any]") -> NDArray[np.float64]:
    """Of each component on the column's groups, or on a line. NaN where that has no meaning.

    Without the adjustment, a column with nearly a level a sample would explain everything.
    """
    is_scale = not isinstance(cells.dtype, pd.CategoricalDtype)
    known = np.isfinite(cells.to_numpy()) if is_scale else cells.notna().to_numpy()
    codes, levels = pd.factorize(cells[known])
    parameters = min(2, len(levels)) if is_scale else len(levels)
    if not 2 <= parameters < len(codes):
        return np.full(scores.shape[1], np.nan)
    centred = _centred(scores[known])
    if is_scale:
        line = _centred(cells.to_numpy()[known])
        explained = np.einsum("i,ij->j", line, centred) ** 2 / np.sum(line**2)
    else:
        sizes = np.bincount(codes)
        explained = np.array([np.sum(np.bincount(codes, pc) ** 2 / sizes) for pc in centred.T])
    with np.errstate(invalid="ignore"):
        unexplained = np.maximum(1 - explained / np.sum(centred**2, axis=0), 0)
    return np.asarray(1 - unexplained * (len(codes) - 1) / (len(codes) - parameters))


def _centred(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Columns about their means, in a unit in which their squares cannot overflow."""
    shifted = values - values[0]
    size = np.abs(shifted).max(axis=0)
    shifted = shifted / np.where(size > 0, size, 1)
    return np.asarray(shifted - shifted.mean(axis=0))
