"""Tables other than pandas' own are taken with their ids."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr

import pyfuthark as pf
from pyfuthark.sklearn import QuantilePCA


def arrow(table):
    return pa.Table.from_pandas(table, preserve_index=False)


def batch(table):
    return arrow(table).to_batches()[0]


def sparse_anndata(table):
    data = anndata.AnnData(table)
    data.X = scipy.sparse.csr_matrix(data.X)
    return data


GIVE_ARRAYS = [pl.from_pandas, arrow, batch, xr.DataArray]
GIVE_TABLES = [anndata.AnnData, sparse_anndata]


@pytest.mark.parametrize("form", GIVE_ARRAYS + GIVE_TABLES)
def test_features_are_matched_by_id(table, form, tmp_path, assert_close):
    plain, backwards = pf.pca(table, 3), table.iloc[:, ::-1]
    pf.pca(form(table), 3).save(tmp_path / "model.npz")
    kind = np.ndarray if form in GIVE_ARRAYS else pd.DataFrame
    for model in (pf.pca(form(table), 3), pf.load_model(tmp_path / "model.npz")):
        assert type(model.scores) is type(model.transform(form(backwards))) is kind
        assert np.array_equal(model.scores, plain.scores)
        assert_close(model.transform(form(backwards)), plain.scores)
        assert_close(model.transform(backwards), plain.scores)
    assert_close(plain.transform(form(backwards)), plain.scores)
    assert type(pf.quantile_normalize(form(table))) is kind
    with pytest.raises(ValueError, match=r"lack 1 of the 30 features.*'g7'"):
        plain.transform(form(table.rename(columns={"g7": "other"})))


@pytest.mark.parametrize("form", [xr.DataArray, anndata.AnnData])
def test_sample_ids_are_kept(table, form):
    assert pf.pca(form(table)).quality.index.tolist() == table.index.tolist()


def test_an_xarray_without_coordinates_is_an_array(table, assert_close):
    model = pf.pca(table)
    assert_close(model.transform(xr.DataArray(table.to_numpy())), model.scores)


@pytest.mark.parametrize("form", [pl.from_pandas, arrow])
def test_nulls_are_missing_and_float32_stays(table, form):
    table.iloc[1, 2] = np.nan
    normalized = pf.quantile_normalize(form(table.astype("float32")))
    assert normalized.dtype == np.float32
    assert np.argwhere(np.isnan(normalized)).tolist() == [[1, 2]]


@pytest.mark.parametrize("form", [pl.from_pandas, arrow])
def test_the_estimator_never_matches_named_columns_by_position(table, form):
    estimator = QuantilePCA(2).fit(form(table))
    with pytest.raises(ValueError, match="same order"):
        estimator.transform(form(table.iloc[:, ::-1]))


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (lambda table: pl.from_pandas(table.reset_index()), "1 column of text.*'index'"),
        (lambda table: arrow(table.assign(day=pd.Timestamp(2020, 1, 1))), "1 column.*'day'"),
        (lambda table: pl.from_pandas(table).with_columns(day=pl.date(2020, 1, 1)), "'day'"),
        (lambda table: pl.from_pandas(table).lazy(), r"x\.collect\(\)"),
        (lambda table: table.to_xarray(), "Dataset: pass one of its variables"),
    ],
)
def test_what_cannot_be_taken_is_refused_with_the_way_out(table, form, cause):
    with pytest.raises(TypeError, match=cause):
        pf.pca(form(table))
