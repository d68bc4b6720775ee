from functools import cache

import numpy as np
import pandas as pd
import pytest

VARIANTS = {
    "qn": {},
    "no_qn": {"quantile": False},
    "qn_top500": {"top": 500},
    "qn_top500_scale": {"top": 500, "scale": True},
}
CASES = [
    *[("golub", name, options) for name, options in VARIANTS.items()],
    *[
        pytest.param(("all", name, options), marks=pytest.mark.exhaustive)
        for name, options in VARIANTS.items()
    ],
    *[("counts", f"log2_{name}", {"log2": True, **options}) for name, options in VARIANTS.items()],
    ("counts", "qn", {}),
    ("counts", "log2_qn_qnorm", {"log2": True, "ties": "mean"}),
]


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0]}-{case[1]}")
def variant(request, shared):
    """A real matrix's file, the directory of a peer's answers, and the options that match them."""
    data, name, options = request.param
    folder = shared / "data" / data
    return folder / "matrix.tsv.gz", folder / "expected" / name, options


@pytest.fixture(scope="session")
def read():
    """Reads a table whose first column holds ids."""

    @cache
    def parsed(path):
        table = pd.read_csv(path, sep="\t", dtype={0: str}, float_precision="round_trip")
        return table.set_index(table.columns[0]).astype(float)

    return lambda path: parsed(path).copy()


@pytest.fixture(scope="session")
def assert_close():
    """Asserts equality to within a share of the largest expected value."""

    def assert_close(ours, expected, tolerance=1e-9):
        expected = np.asarray(expected, dtype=float)
        ours = np.asarray(ours, dtype=float)
        assert ours.shape == expected.shape
        margin = tolerance * np.nanmax(np.abs(expected))
        np.testing.assert_allclose(ours, expected, rtol=0, atol=margin)

    return assert_close


@pytest.fixture(scope="session")
def simulate():
    """Makes samples by features with unequal means, a decaying spectrum and some noise."""

    def simulate(n, d, seed=0):
        rng = np.random.default_rng(seed)
        signal = (rng.normal(size=(n, 12)) / np.arange(1, 13)) @ rng.normal(size=(12, d))
        return signal + rng.normal(10, 1, d) + rng.normal(0, 0.1, (n, d))

    return simulate


@pytest.fixture
def table(simulate):
    """12 labelled samples of 30 features."""
    samples = [f"{number:05}" for number in range(1000, 1012)]
    features = ["nan", "NA", *(f"g{number}" for number in range(2, 30))]
    return pd.DataFrame(simulate(12, 30), index=samples, columns=features)
