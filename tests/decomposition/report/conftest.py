"""Made-up studies, so that the page is tested without a fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pyfuthark.decomposition.report.page import write_report
from pyfuthark.decomposition.report.study import Rule, Samples, Study
from pyfuthark.decomposition.settings import Settings
from tests.decomposition.report.browsing import IDS, SCORES, SHEET


def made_up_samples(ids, k=3, outliers=(), scores=None, **sheet):
    """Samples of these ids, or S1 to Sn for a number. Float columns of `sheet` are scales."""
    ids = [f"S{number + 1}" for number in range(ids)] if isinstance(ids, int) else ids
    n, random = len(ids), np.random.default_rng(len(ids))
    scores = random.normal(size=(n, k)) * 10 / np.arange(1, k + 1) if scores is None else scores
    quality = pd.DataFrame(
        {
            "total": random.uniform(1e6, 2e6, n),
            "detected": random.integers(900, 1000, n),
            "missing": 0,
            "score_distance": random.uniform(1, 3, n),
            "residual": random.uniform(20, 30, n),
            "outlier": np.isin(np.arange(n), outliers),
        },
        index=ids,
    )
    quality.loc[quality["outlier"], "residual"] += 50
    table = pd.DataFrame(sheet, index=ids)
    groups = table.select_dtypes(exclude="float").columns
    return Samples(
        scores=pd.DataFrame(scores, ids).rename(columns=lambda index: f"PC{index + 1}"),
        quality=quality,
        before=np.add([1, 4, 5, 7, 14], random.normal(0, 0.3, (n, 1))),
        after=np.tile([1.0, 4, 5, 7, 14], (n, 1)),
        sheet=table.astype(dict.fromkeys(groups, "category")),
        distances=quality[["score_distance", "residual"]].to_numpy(),
    )


def made_up_study(fitted, **changes):
    k = fitted.scores.shape[1]
    weights = [[0.1, -0.8, 0.3], [0.9, 0, 0.2], [0, 0.1, 0.7]]
    study = Study(
        fitted=fitted,
        variance_ratio=0.5 ** np.arange(1, k + 1),
        loadings=np.resize(weights, (k, 3)),
        features=pd.Index(["g1", "g2", "g3"]),
        settings=Settings(),
        n_features=5,
        rule=Rule(2, None, 45.0),
    )
    return replace(study, **changes)


@pytest.fixture
def samples():
    return made_up_samples


@pytest.fixture
def study():
    return made_up_study


@pytest.fixture
def written(tmp_path):
    def write(study, **arguments):
        write_report(tmp_path / "report.html", study, **arguments)
        return tmp_path / "report.html"

    return write


@pytest.fixture
def four(study, samples):
    shares = pd.DataFrame([[0.98, -0.2, 0.1], [0, 0.3, 0.77], [np.nan] * 3], list(SHEET))
    p_values = pd.DataFrame([[2e-7, 0.9, 0.0502], [0.6, 0.05, 0.2], [np.nan] * 3], list(SHEET))
    return study(
        samples(IDS, scores=SCORES, outliers=[2], **SHEET),
        associations=shares,
        significance=p_values,
        sample_counts=pd.Series([4, 3, 2], list(SHEET)),
        symbols=pd.Index(["", "TP53", "g3"]),
    )


@pytest.fixture
def page(four, written, visit):
    return visit(written(four, color="group"))
