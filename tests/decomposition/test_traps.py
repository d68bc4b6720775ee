"""The notices on the method's traps, each with its remedy, and what chance explains."""

import re

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf
from pyfuthark.decomposition.significance import benjamini_hochberg, f_test
from pyfuthark.errors import collected_notices

N, D = 12, 600
SHEET = pd.DataFrame({"group": ["ctl"] * 6 + ["trt"] * 6})
TREATED = (SHEET["group"] == "trt").to_numpy()[:, np.newaxis]


def said(x, sheet=None, **options):
    with collected_notices(quiet=True) as notices:
        model = pf.pca(x, **options)
        share = model.associations(SHEET if sheet is None else sheet).loc["group", "PC1"]
    return "\n".join(notices), share


def logs(effect=0.5, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(9, 2, D) + TREATED * rng.normal(0, effect, D) + rng.normal(0, 0.3, (N, D))


def on_off(gaps=0.05):
    """Intensities in which the groups differ only by what is absent."""
    x = 2 ** (logs(0) + 12)
    x[np.random.default_rng(1).random(x.shape) < gaps] = np.nan
    x[:6, :40] = np.nan
    return x


def test_groups_that_normalisation_makes_alike():
    x = logs(0) + TREATED
    notices, share = said(x)
    assert re.search("groups of 'group' differ in their whole .*--no-quantile", notices)
    assert share < 0.5
    assert said(x, quantile=False) == ("", pytest.approx(1, abs=0.02))


def test_loading_that_does_not_follow_the_groups_is_no_trap():
    assert said(logs() + np.random.default_rng(0).normal(size=(N, 1)))[0] == ""
    with collected_notices(quiet=True) as notices:
        pf.pca(logs(0) + TREATED).associations(SHEET.rename(columns={"group": "batch"}))
    assert notices == []


def test_a_logarithm_of_the_wrong_values():
    assert "logarithms already" in said(logs(), log2=True)[0]
    assert "between 0 and 1" in said(logs() / 20, log2=True)[0]
    assert "raw intensities" in said(2 ** (logs() + 9))[0]
    assert said(2 ** logs(), log2=True)[0] == said(logs() / 20)[0] == ""


@pytest.mark.parametrize("log2", [False, True])
def test_intensities_with_zero_for_missing(log2):
    assert "--na 0 --log2 --missing low" in said(np.nan_to_num(on_off()), log2=log2)[0]


@pytest.mark.parametrize(
    "options", [{"missing": "drop"}, {"missing": "mean"}, {"min_samples": 1.0}]
)
def test_missing_values_that_follow_the_groups(options):
    notices, share = said(on_off(), log2=True, **options)
    assert re.search("missing values follow groups .*--missing low --min-samples N", notices)
    assert share < 0.7


def test_and_their_remedy():
    notices, share = said(on_off(), log2=True, missing="low", min_samples=6)
    assert "follow groups" not in notices
    assert share > 0.9


@pytest.mark.parametrize("n", [4, 6, 12, 60])
@pytest.mark.parametrize("gaps", [0.1, 0.5])
def test_scattered_gaps_follow_nothing(n, gaps):
    rng = np.random.default_rng(n)
    x = rng.normal(9, 2, D) + rng.normal(0, 1, (n, D))
    x[x + rng.normal(0, 1, x.shape) < np.quantile(x, gaps)] = np.nan
    with collected_notices(quiet=True) as notices:
        pf.pca(x, missing="mean")
    assert not any("follow groups" in notice for notice in notices)


def test_the_advice_on_counts_works():
    counts = np.random.default_rng(0).poisson(2 ** (2 * logs(0.25) - 12))
    least = int(
        re.search(r"raw counts.*--min-value (\d+) --min-samples N --log2", said(counts)[0])[1]
    )
    assert said(counts, min_value=least, min_samples=6, log2=True)[1] > 0.9


def test_methylation_has_no_depth():
    level = np.linspace(0.5, 1, N)[:, np.newaxis]
    notices, _ = said(logs(0) / 20 * level, quantile=False)
    assert "PC1 tracks the samples' mean level" in notices
    assert "depth" not in notices


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"run": [*"xxxxxxyyyyyy"]}, "'group', 'run' determine each other"),
        ({"plate": [*"ppqqqqrrrsss"]}, "'plate' determines 'group'"),
        ({"plate": [*"pqpqpqpqpqpq"], "donor": [*"aabbccddeeff"]}, "^$"),
    ],
)
def test_columns_that_determine_each_other(columns, words):
    assert re.search(words, said(logs(), SHEET.assign(**columns))[0])


def test_an_outlier_is_named_in_full():
    x = pd.DataFrame(logs(), [f"{'long' * 15}{row}" for row in range(N)])
    x.iloc[3] = np.random.default_rng(0).permutation(x.iloc[3])
    assert f"'{'long' * 15}3'. See the quality table" in said(x, SHEET.set_axis(x.index))[0]


def test_few_samples_that_differ_in_several_ways_are_seldom_outliers():
    rng, flagged = np.random.default_rng(0), 0
    with collected_notices(quiet=True):
        for n in [6, 8] * 50:
            x = rng.normal(size=(n, 3)) @ rng.normal(size=(3, D)) + rng.normal(8, 2, D)
            flagged += pf.pca(x + rng.normal(0, 0.5, (n, D))).quality["outlier"].any()
    assert flagged <= 7


def test_p_values_are_those_of_scipy():
    stats = pytest.importorskip("scipy.stats")
    sheet = pd.DataFrame({"group": [*"aabbccaabbc", None], "age": np.arange(N) ** 1.5})
    model = pf.pca(logs(), 3)
    table, known = model.associations(sheet, p_values=True), sheet["group"].notna()
    columns = [sheet["age"], model.quality["total"]]
    expected = [
        [
            stats.f_oneway(*(pc[known & (sheet["group"] == g)] for g in "abc"))[1]
            for pc in model.scores.T
        ],
        *([stats.linregress(column, pc).pvalue for pc in model.scores.T] for column in columns),
    ]
    adjusted = stats.false_discovery_control(np.ravel(expected)).reshape(3, 3)
    assert table.to_numpy()[:3] == pytest.approx(adjusted, rel=1e-9)
    assert table.loc["detected"].isna().all()
    assert table.attrs["samples"] == {"group": 11, "age": 12, "total": 12, "detected": 12}


def test_the_f_test_in_its_tails():
    stats = pytest.importorskip("scipy.stats")
    x = np.array([0, 1e-30, 1e-3, 0.3, 0.9, 0.99999, 1])
    for n, p in [(3, 2), (8, 7), (100, 2), (10**6, 2), (10**5, 5 * 10**4)]:
        expected = stats.beta.cdf(x, (n - p) / 2, (p - 1) / 2)
        assert f_test(x, n, p) == pytest.approx(expected, rel=1e-7, abs=1e-300)
    assert benjamini_hochberg(np.zeros((0, 3))).shape == (0, 3)
