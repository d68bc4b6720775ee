"""How much of each component a column of the sample sheet explains, and whether chance would."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfuthark.decomposition.arrays import Doubles
from pyfuthark.decomposition.significance import benjamini_hochberg, f_test


class Associations(NamedTuple):
    """Covariates by components. A cell is NaN where it has no meaning."""

    shares: pd.DataFrame  # adjusted R²
    p_values: pd.DataFrame  # adjusted over the table
    sample_counts: "pd.Series[int]"


def with_depth(sheet: pd.DataFrame, quality: pd.DataFrame) -> dict[str, "pd.Series[Any]"]:
    """The columns of a typed sheet, then the samples' totals and detected features."""
    depth = quality[["total", "detected"]].astype(np.float64).dropna(axis=1, how="all")
    columns = {f"{name} (sheet)" if name in depth else str(name): c for name, c in sheet.items()}
    return columns | {str(name): cells for name, cells in depth.items()}


def associations(scores: pd.DataFrame, columns: Mapping[str, "pd.Series[Any]"]) -> Associations:
    values = scores.to_numpy(dtype=np.float64)
    fits = [_fit(values, cells) for cells in columns.values()]
    unexplained = np.reshape([fit[0] for fit in fits], (len(fits), values.shape[1]))
    samples, parameters = np.reshape([fit[1:] for fit in fits], (len(fits), 2, 1)).swapaxes(0, 1)
    # Without the adjustment, a column with nearly a level a sample would explain everything.
    shares = 1 - unexplained * (samples - 1) / np.maximum(samples - parameters, 1)
    p_values = benjamini_hochberg(f_test(unexplained, samples, parameters))
    names = pd.Index(list(columns), name="covariate")
    return Associations(
        pd.DataFrame(shares, names, scores.columns),
        pd.DataFrame(p_values, names, scores.columns),
        pd.Series(samples[:, 0], names, np.int64, "samples"),
    )


def _fit(scores: Doubles, cells: "pd.Series[Any]") -> tuple[Doubles, int, int]:
    """The share of each score that groups or a line leave, the samples, and the parameters."""
    is_scale = not isinstance(cells.dtype, pd.CategoricalDtype)
    known = np.isfinite(cells.to_numpy()) if is_scale else cells.notna().to_numpy()
    codes, levels = pd.factorize(cells[known])
    parameters = min(2, len(levels)) if is_scale else len(levels)
    if not 2 <= parameters < len(codes):
        return np.full(scores.shape[1], np.nan), len(codes), parameters
    centred = _centred(scores[known])
    if is_scale:
        line = _centred(cells.to_numpy()[known])
        explained = np.einsum("i,ij->j", line, centred) ** 2 / np.sum(line**2)
    else:
        sizes = np.bincount(codes)
        explained = np.array([np.sum(np.bincount(codes, pc) ** 2 / sizes) for pc in centred.T])
    with np.errstate(invalid="ignore"):
        return np.maximum(1 - explained / np.sum(centred**2, axis=0), 0), len(codes), parameters


def _centred(values: Doubles) -> Doubles:
    """Columns about their means, in a unit in which their squares cannot overflow."""
    shifted = values - values[0]
    size = np.abs(shifted).max(axis=0)
    shifted = shifted / np.where(size > 0, size, 1)
    return np.asarray(shifted - shifted.mean(axis=0))
