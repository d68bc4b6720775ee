"""What every reader returns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Matrix(NamedTuple):
    """Values as the file has them, with the ids along each axis, where it has any."""

    values: Floats
    row_ids: list[str] | None = None
    column_ids: list[str] | None = None

    def transposed(self) -> "Matrix":
        return Matrix(self.values.T, self.column_ids, self.row_ids)
