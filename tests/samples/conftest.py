import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from pyfuthark.cli.main import main


@pytest.fixture
def two_groups():
    """Six controls and six treated samples, which differ along PC1."""
    random = np.random.default_rng(0)
    effect = np.outer(np.repeat([0, 1], 6), random.normal(0, 1, 40))
    values = random.normal(10, 2, 40) + effect + random.normal(0, 0.1, (12, 40))
    ids = [f"{group}_{number:02}" for group in ("ctl", "trt") for number in range(1, 7)]
    return pd.DataFrame(values, ids).add_prefix("g")


@pytest.fixture
def pca(tmp_path, monkeypatch, two_groups):
    """Run the command in a directory that has `two_groups` as x.csv, and check its exit code."""
    monkeypatch.chdir(tmp_path)
    two_groups.T.to_csv("x.csv", index_label="gene")

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, ["pca", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
