"""The types of what goes to `pca.fut` and comes back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]

# A Futhark record, as the binding gives and takes it.
Record = Mapping[str, Any]
