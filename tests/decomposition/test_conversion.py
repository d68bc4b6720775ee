"""What `pca` and `quantile_normalize` accept, what they refuse, and what they remark on."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import pyfuthark as pf
from pyfuthark.decomposition.conversion import as_matrix

GOOD = np.array([[5, 2, 3, 4], [4, 1, 9, 2], [3, 4, 6, 8]])


def read_only(x):
    x = x.astype(float)
    x.flags.writeable = False
    return x


def misaligned(x):
    return np.frombuffer(b"\0" + x.astype(float).tobytes(), offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        read_only,
        misaligned,
        lambda x: x.astype(np.uint8),
        lambda x: x.astype(np.float16),
        lambda x: x.astype(">f8"),
        lambda x: x.astype(object),
        lambda x: np.repeat(x.astype(float), 2, axis=1)[:, ::2],
        lambda x: x[::-1].astype(float)[::-1],
        pd.DataFrame,
        lambda x: pd.DataFrame(x).astype("Int64"),
        lambda x: pd.DataFrame(x).astype(object),
        lambda x: pd.DataFrame(x).astype({0: "float32", 1: "uint8"}),
    ],
)
def test_any_layout_and_real_type_gives_the_same_bits(form):
    x = form(GOOD)
    assert np.array_equal(pf.pca(x).scores, pf.pca(GOOD.astype(float)).scores)
    assert np.array_equal(pf.quantile_normalize(x), pf.quantile_normalize(GOOD.astype(float)))
    assert np.array_equal(np.asarray(x, dtype=float), GOOD)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_floats_are_neither_copied_nor_changed_nor_widened(dtype, simulate):
    x = simulate(9, 50).astype(dtype)
    before = x.copy()
    assert as_matrix(x)[0] is x
    assert np.shares_memory(as_matrix(pd.DataFrame(x, copy=False))[0], x)
    model = pf.pca(x, log2=True, scale=True, top=30)
    results = [pf.quantile_normalize(x), pf.quantile_normalize(x, target=[0.0, 1.0])]
    results += [model.scores, model.components, model.explained_variance_ratio, model.mean]
    results += [model.basis, model.target, model.deviation, model.transform(x)]
    assert {result.dtype for result in results} == {np.dtype(dtype)}
    assert np.array_equal(x, before)


def test_pandas_own_missing_value_is_missing():
    x = pd.DataFrame(GOOD).astype("Int64")
    x.iloc[1, 2] = pd.NA
    assert np.argwhere(pf.quantile_normalize(x).isna()).tolist() == [[1, 2]]


@pytest.mark.parametrize("function", [pf.pca, pf.quantile_normalize, pf.verify])
@pytest.mark.parametrize(
    ("x", "error", "cause"),
    [
        (np.ones(5), ValueError, r"2 dimensions.*shape is \(5,\)"),
        (np.ones((2, 3, 4)), ValueError, "2 dimensions"),
        (3.0, ValueError, "2 dimensions"),
        (np.ones((0, 4)), ValueError, "empty: it has 0 samples"),
        (np.ones((4, 0)), ValueError, "empty.*0 features"),
        (pd.DataFrame(columns=["a", "b"]), ValueError, "empty"),
        (np.ones((4, 1)), ValueError, "at least 2 features"),
        ([[1, 2], [3]], ValueError, "rows of x differ in length"),
        (None, TypeError, "not NoneType"),
        ("matrix.tsv", TypeError, "read_matrix"),
        ([["1", "2"], ["3", "4"]], TypeError, "holds text"),
        (np.array([[1, "2"], [3, 4]], dtype=object), TypeError, r"'2' at \(0, 1\)"),
        ([[1, 2], [None, 4]], TypeError, r"None at \(1, 0\)"),
        (pd.DataFrame({"gene": ["1", "2"], "a": [1, 2]}), TypeError, "1 column of text.*'gene'"),
        (pd.DataFrame({"a": [1, 2], "b": pd.Categorical([1, 2])}), TypeError, "'b'"),
        (GOOD + 0j, TypeError, "complex"),
        (GOOD.astype("datetime64[D]"), TypeError, "dates"),
        (np.ma.masked_equal(GOOD, 4), TypeError, "masked"),
        (scipy.sparse.csr_array(GOOD), TypeError, "sparse"),
        (GOOD + 2**53, ValueError, "float64 may round"),
        ([[1, 2], [3, np.inf]], ValueError, r"sample 1 has an infinite value \(inf\) at feature 1"),
    ],
)
def test_bad_matrices_are_refused_with_the_cause(function, x, error, cause):
    with pytest.raises(error, match=cause):
        function(x)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"n_components": 3}, ValueError, "3 components, but 3 samples and 4 features .* most 2"),
        ({"n_components": 2, "top": 1}, ValueError, "1 feature give at most 1"),
        ({"n_components": 0}, ValueError, "n_components must be at least 1"),
        ({"n_components": 0.95}, TypeError, "n_components must be a whole number"),
        ({"n_components": True}, TypeError, "n_components must be a whole number"),
        ({"top": -1}, ValueError, "top must be at least 1"),
        ({"threads": 0}, ValueError, "threads must be at least 1"),
        ({"ties": "average"}, ValueError, "ties must be 'midrank' or 'mean', not 'average'"),
        ({"missing": None}, ValueError, "missing must be 'raise', 'drop'"),
        ({"scale": "no"}, TypeError, "scale must be True or False"),
    ],
)
def test_bad_arguments_are_refused_by_name(options, error, cause):
    with pytest.raises(error, match=cause):
        pf.pca(GOOD, **options)


@pytest.mark.parametrize(
    ("target", "cause"),
    [([], "non-empty vector"), (GOOD, "non-empty vector"), ([1, np.nan], "value 1 is nan")],
)
def test_bad_targets_are_refused(target, cause):
    with pytest.raises(ValueError, match=cause):
        pf.quantile_normalize(GOOD, target=target)


def test_one_sample_has_no_pca():
    with pytest.raises(ValueError, match="at least 2 samples"):
        pf.pca(GOOD[:1])


def test_a_huge_top_keeps_everything():
    assert pf.pca(GOOD, top=10**30).n_features_used == 4


@pytest.mark.parametrize("quantile", [True, False])
@pytest.mark.parametrize(
    ("value", "options", "cause"),
    [
        (np.nan, {}, r"a missing value \(NaN\) at feature 'g7'.*missing=\"drop\""),
        (-np.inf, {"missing": "drop"}, r"an infinite value \(-inf\) at feature 'g7'"),
        (-1, {"log2": True}, r"the value -1 at feature 'g7', but log2\(x \+ 1\)"),
    ],
)
def test_the_first_bad_value_is_named(table, quantile, value, options, cause):
    table.iloc[3, 7] = table.iloc[3, 9] = table.iloc[8, 2] = value
    with pytest.raises(ValueError, match=f"sample '01003' has {cause}"):
        pf.pca(table, quantile=quantile, **options)


def test_too_few_surviving_features_are_explained():
    x = np.array([[1, 5, np.nan], [2, 5, 1], [4, 5, 2]])
    options = {"quantile": False, "scale": True, "missing": "drop"}
    with pytest.raises(ValueError, match="at most 1, after leaving out 1 incomplete and 1 const"):
        pf.pca(x, 2, **options)
    with pytest.raises(ValueError, match=r"no feature is left.*1 incomplete and 1 constant"):
        pf.pca(x[:, 1:], **options)


@pytest.mark.parametrize(("dtype", "size"), [(np.float64, 1e200), (np.float32, 1e25)])
def test_values_whose_variance_overflows_are_refused(dtype, size):
    with pytest.raises(ValueError, match="overflows"):
        pf.pca((GOOD * size).astype(dtype))


def test_raw_counts_get_a_hint_and_other_data_do_not():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(2, 2, 300), (20, 300))
    for raw in (counts, counts * 0.37):
        with pytest.warns(pf.Notice, match="raw counts.*log2") as caught:
            pf.pca(raw)
        assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        pf.pca(counts, log2=True)
        pf.pca(np.log2(counts + 1))
        pf.pca(counts - counts.mean(axis=0))
        pf.pca(rng.integers(0, 256, (20, 300)))


def test_arrays_need_neither_pandas_nor_scikit_learn(tmp_path):
    script = (
        "import sys, pyfuthark as pf\n"
        "pf.pca([[1, 2, 4], [4, 6, 5], [9, 8, 7]]).save(sys.argv[1])\n"
        "pf.load_model(sys.argv[1]).transform(pf.quantile_normalize([[1, 2, 3]]))\n"
        "print([name for name in ('pandas', 'sklearn', 'dask', 'scipy') if name in sys.modules])"
    )
    command = [sys.executable, "-c", script, tmp_path / "model.npz"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"
