"""From what users give as `batch` and `keep` to `Batches`: joined, typed as a sheet is, checked."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyfuthark.decomposition.arrays import Integers
from pyfuthark.decomposition.batches import Batches
from pyfuthark.errors import notice
from pyfuthark.samples.covariates import Cells, cells_of, typed_column
from pyfuthark.samples.joining import join
from pyfuthark.samples.sheets import read_sheets, texts_of
from pyfuthark.support.wording import counted, listed, quoted


def given_batches(batch: object, keep: object, ids: "pd.Index[Any]") -> Batches:
    if batch is None:
        raise ValueError("keep says what batch removal is to leave alone, so it needs a batch")
    kept = {} if keep is None else _columns("keep", keep, ids)
    typed = {name: typed_column(name, cells, None) for name, cells in kept.items()}
    return batches_of(*given_labels(batch, ids), typed, ids)


def given_labels(batch: object, ids: "pd.Index[Any]") -> tuple[str, "pd.Categorical"]:
    columns = _columns("batch", batch, ids)
    if len(columns) != 1:
        raise ValueError(f"batch must be one label for each sample, not {listed(columns)}")
    ((name, cells),) = columns.items()
    return name, typed_column(name, cells, False)


def batches_of(
    name: str, labels: "pd.Categorical", kept: Mapping[str, Any], ids: "pd.Index[Any]"
) -> Batches:
    """From typed columns."""
    for column, cells in [(name, labels), *kept.items()]:
        _refuse_blanks(column, cells, ids)
    # In R's order, on which limma's answer depends where a feature is missing from a whole batch.
    present = labels.categories[np.unique(labels.codes)].tolist()
    are_numbers = all(level.replace(".", "", 1).isdecimal() for level in present)
    levels = tuple(sorted(present, key=float if are_numbers else str.casefold))
    if len(levels) == len(ids):
        raise ValueError(
            f"{quoted(name)} gives each sample a batch of its own, so nothing would be left"
        )
    codes = codes_in(levels, name, labels, ids)
    if len(levels) == 1:
        notice(f"{quoted(name)} is the same for all samples, so there is no batch to remove")
    elif len(alone := np.flatnonzero(np.bincount(codes)[codes] == 1)):
        notice(f"a sample alone in its batch loses all that sets it apart: {listed(ids[alone])}")
    covariates = {column: getattr(cells, "codes", cells) for column, cells in kept.items()}
    return Batches(name, levels, codes, tuple(kept), covariates)


def codes_in(
    levels: tuple[str, ...], name: str, labels: "pd.Categorical", ids: "pd.Index[Any]"
) -> Integers:
    _refuse_blanks(name, labels, ids)
    positions = {level: position for position, level in enumerate(levels)}
    codes = np.array([positions.get(level, -1) for level in labels.categories])[labels.codes]
    if (codes < 0).any():
        row = int(codes.argmin())
        raise ValueError(
            f"sample {quoted(ids[row])} is in the batch {quoted(labels[row])}, but the model knows "
            f"only {listed(levels)}. For a new batch, fit all the samples together"
        )
    return np.asarray(codes, np.int64)


def _refuse_blanks(name: str, cells: Any, ids: "pd.Index[Any]") -> None:
    if len(blank := np.flatnonzero(pd.isna(cells))):
        raise ValueError(
            f"batch removal needs every sample's {quoted(name)}, which {len(blank):,} of "
            f"{counted(len(ids), 'sample')} lack: {listed(ids[blank])}"
        )


def _columns(argument: str, given: Any, ids: "pd.Index[Any]") -> dict[str, Cells]:
    """A table is joined as a sample sheet is. Plain labels are in the samples' order."""
    if isinstance(given, pd.Series):
        given = given.to_frame(argument if given.name is None else given.name)
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        return join(read_sheets(given), ids)
    values = given if isinstance(given, pd.Categorical) else np.asarray(given, object)
    if values.ndim not in (1, 2):
        raise TypeError(f"{argument} must have a label for each sample, not be {quoted(given)}")
    if len(values) != len(ids):
        labels, samples = counted(len(values), "label"), counted(len(ids), "sample")
        raise ValueError(f"{argument} has {labels}, but x has {samples}")
    named: dict[str, Any] = {argument: values}
    if values.ndim == 2:
        named = {f"{argument} {number}": column for number, column in enumerate(values.T, 1)}
    return {
        name: cells_of(name, texts_of(pd.Index(column, column.dtype)), column.dtype)
        for name, column in named.items()
    }
