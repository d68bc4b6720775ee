"""How much of each component a column of the sample sheet explains."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def associations(scores: pd.DataFrame, quality: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """Adjusted R² of each component on each column of a typed sheet, and on the samples' depth."""
    columns = {str(name): cells for name, cells in sheet.items()}
    depth = quality[["total", "detected"]].astype(np.float64).dropna(axis=1, how="all")
    columns = {f"{name} (sheet)" if name in depth else name: columns[name] for name in columns}
    columns |= {str(name): cells for name, cells in depth.items()}
    values = scores.to_numpy(dtype=np.float64)
    shares = np.reshape(
        [_adjusted_r2(values, cells) for cells in columns.values()], (len(columns), values.shape[1])
    )
    return pd.DataFrame(shares, pd.Index(list(columns), name="covariate"), scores.columns)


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
