"""Each sample's values, reduced to the five numbers of a box plot."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MOST_BOXES = 200


def rows_to_draw(n_samples: int) -> NDArray[np.intp]:
    """The samples that get a box: all of them, or as many as fit, evenly spaced."""
    return np.linspace(0, n_samples - 1, min(n_samples, MOST_BOXES)).round().astype(np.intp)


def boxes(values: pd.DataFrame) -> list[list[float] | None]:
    """Minimum, quartiles and maximum of each row to draw; None for a row with no values."""
    drawn = values.to_numpy(dtype=np.float64)[rows_to_draw(len(values))]
    return [_five_numbers(row) for row in drawn]


def _five_numbers(row: NDArray[np.float64]) -> list[float] | None:
    # A vectorised sort is several times faster than np.quantile's five selections.
    ordered = np.sort(row[np.isfinite(row)])
    if not len(ordered):
        return None
    positions = np.linspace(0, len(ordered) - 1, 5)
    return [float(value) for value in np.interp(positions, np.arange(len(ordered)), ordered)]
