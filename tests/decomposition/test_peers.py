"""The Futhark path and the NumPy reference, each against the stored answers of R and qnorm."""

from contextlib import nullcontext

import numpy as np
import pytest

import pyfuthark as pf

pytestmark = pytest.mark.filterwarnings("ignore:the values look like raw counts")

COMPLETE = [
    "constant_column",
    "negative_zero",
    "no_ties",
    "tie2",
    "tie3",
    "tie4",
    "wikipedia",
    "zeros",
]
WITH_GAPS = ["na_one", "na_row", "na_ties", "nan_one"]


@pytest.fixture(params=["futhark", "reference"])
def ours(request):
    return pf if request.param == "futhark" else pf.reference


def test_real_matrices(ours, variant, read, assert_close):
    matrix, expected, options = variant
    x = read(matrix).T
    model = ours.pca(x, **options)

    assert_close(np.asarray(model.scores)[:, :5], read(expected / "scores.tsv"))
    assert_close(model.explained_variance, read(expected / "sdev.tsv")["sdev"] ** 2)
    assert_close(model.total_variance, float((expected / "total_variance.txt").read_text()))
    if (path := expected / "loadings_head.tsv.gz").exists():
        assert_close(np.asarray(model.components)[:5, :200], read(path).T)
    if (path := expected / "target.tsv.gz").exists():
        assert_close(model.target, read(path)["target"])
    if (path := expected / "features.txt").exists():
        assert list(x.columns[model.used]) == path.read_text().split()
    if (path := expected / "normalized_head.tsv.gz").exists():
        values = np.log2(x + 1) if options.get("log2") else x
        normalized = ours.quantile_normalize(values, ties=options.get("ties", "midrank"))
        assert_close(np.asarray(normalized)[:, :200], read(path).T)


@pytest.mark.parametrize("data", ["all", "golub", "counts"])
def test_projection_of_held_out_samples(data, shared, read, assert_close, tmp_path):
    folder = shared / "data" / data
    log2 = data == "counts"
    expected = folder / "expected" / ("log2_qn_project" if log2 else "qn_project")
    x = read(folder / "matrix.tsv.gz").T
    held_out = np.arange(1, len(x) + 1) % 4 == 0

    model = pf.pca(x[~held_out], log2=log2)
    assert_close(model.scores.iloc[:, :5], read(expected / "scores.tsv"))
    assert_close(model.explained_variance, read(expected / "sdev.tsv")["sdev"] ** 2)
    assert_close(model.total_variance, float((expected / "total_variance.txt").read_text()))

    model.save(tmp_path / "model.npz")
    projected = pf.load_model(tmp_path / "model.npz").transform(x[held_out])
    assert_close(projected.iloc[:, :5], read(expected / "projected_scores.tsv"))
    assert list(projected.index) == list(read(expected / "projected_scores.tsv").index)


@pytest.mark.parametrize("case", [*COMPLETE, *WITH_GAPS, "one_column"])
def test_tiny_normalisation(ours, case, shared, read, assert_close):
    folder = shared / "data" / "tiny" / case
    x = read(folder / "matrix.tsv").T
    assert_close(ours.quantile_normalize(x), read(folder / "expected" / "limma.tsv").T)
    if case not in WITH_GAPS:
        differs = (folder / "expected" / "qnorm.tsv").exists()
        qnorm = read(folder / "expected" / ("qnorm.tsv" if differs else "limma.tsv")).T
        assert_close(ours.quantile_normalize(x, ties="mean"), qnorm)


@pytest.mark.parametrize("case", WITH_GAPS)
def test_tiny_target_with_gaps(ours, case, shared, read, assert_close):
    folder = shared / "data" / "tiny" / case
    with pytest.warns(pf.Notice, match="missing values") if ours is pf else nullcontext():
        model = ours.pca(read(folder / "matrix.tsv").T, missing="drop")
    assert_close(model.target, read(folder / "expected" / "target.tsv")["target"])


@pytest.mark.parametrize("case", COMPLETE)
def test_tiny_pca(ours, case, shared, read, assert_close):
    expected = shared / "data" / "tiny" / case / "expected"
    model = ours.pca(read(expected.parent / "matrix.tsv").T)
    scores, peer = np.asarray(model.scores), read(expected / "scores.tsv").to_numpy()
    if case == "tie2":  # two loadings tie for largest, and R's rounding picked the sign
        scores, peer = np.abs(scores), np.abs(peer)
    assert_close(scores, peer)
    assert_close(model.explained_variance, read(expected / "sdev.tsv")["sdev"] ** 2)
    assert_close(model.total_variance, float((expected / "total_variance.txt").read_text()))
    assert_close(model.target, read(expected / "target.tsv")["target"])


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("inf", r"sample 's1' has an infinite value \(inf\) at feature 'g4'"),
        ("neg_inf", r"sample 's1' has an infinite value \(-inf\) at feature 'g1'"),
        ("na_column", "sample 's1' has 0 observed values"),
        ("na_one_left", "sample 's1' has 1 observed value,"),
        ("one_row", "at least 2 features"),
    ],
)
def test_tiny_refusals(case, cause, shared, read):
    x = read(shared / "data" / "tiny" / case / "matrix.tsv").T
    with pytest.raises(ValueError, match=cause):
        pf.quantile_normalize(x)
    with pytest.raises(ValueError, match=cause):
        pf.pca(x, missing="drop")
