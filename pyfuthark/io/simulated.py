"""A seeded stand-in for an expression matrix, for trying things out without a file."""

import numpy as np
import pandas as pd

from pyfuthark.io.matrix import numbered

_SEED = 2024
_FACTORS = 20


def simulated_matrix(samples: int = 200, features: int = 10_000) -> pd.DataFrame:
    """Log intensities: a level a feature, factors of falling strength, and noise.

    Each sample is then stretched and shifted, which quantile normalisation should undo.
    """
    random = np.random.default_rng(_SEED)
    factors = random.normal(size=(samples, _FACTORS)) / np.arange(1, _FACTORS + 1)
    values = factors @ random.normal(size=(_FACTORS, features))
    values += random.normal(8, 2, features) + random.normal(0, 0.5, values.shape)
    values = values * random.uniform(0.8, 1.2, (samples, 1)) + random.normal(0, 0.3, (samples, 1))
    return pd.DataFrame(
        np.maximum(values, 0),  # a scanner's floor, which also gives the ranking some ties
        index=pd.Index(numbered("sample", samples), name="sample"),
        columns=pd.Index(numbered("feature", features), name="feature"),
        copy=False,  # pandas 3 would copy it into Fortran's order
    )
