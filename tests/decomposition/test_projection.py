"""New samples: matching their features, and filling what they lack."""

import dask.array as da
import numpy as np
import pytest

import pyfuthark as pf


def test_new_samples_are_mapped_to_the_fitted_target(table, assert_close):
    model = pf.pca(table, 3, scale=True)
    assert_close(model.transform(np.exp(table.iloc[:2])), model.scores.iloc[:2])


@pytest.mark.parametrize("options", [{}, {"top": 9}, {"top": 9, "quantile": False}])
def test_features_are_matched_by_id(table, options, assert_close):
    model = pf.pca(table, 3, **options)
    shuffled = table.sample(frac=1, axis=1, random_state=0)
    assert_close(model.transform(shuffled), model.scores)
    with pytest.warns(pf.Notice, match="left out 1 feature new to the model: 'extra'"):
        scores = model.transform(shuffled.assign(extra=1e6))
    assert_close(scores, model.scores)
    assert scores.index.equals(table.index)


def test_absent_features_are_named(table):
    with pytest.raises(ValueError, match=r"lack 2 of the 30 features.*: 'NA', 'g9'$"):
        pf.pca(table, top=3).transform(table.drop(columns=["g9", "NA"]))
    with pytest.raises(ValueError, match=r"and 24 more\. Are its samples in rows"):
        pf.pca(table).transform(table.T)


def test_without_normalisation_only_the_used_features_are_needed(table, assert_close):
    model = pf.pca(table, quantile=False, top=4)
    assert_close(model.transform(table[model.mean.index]), model.scores)


def test_without_ids_features_are_matched_by_position(table, assert_close):
    model = pf.pca(table)
    assert_close(model.transform(table.to_numpy()), model.scores)
    assert_close(pf.pca(table.to_numpy()).transform(table), model.scores)
    with pytest.raises(ValueError, match="29 features, but the model was fitted to 30"):
        model.transform(table.to_numpy()[:, 1:])


def test_repeated_ids_are_matched_in_order_or_refused(table, assert_close):
    table = table.rename(columns={"g5": "g4"})
    model = pf.pca(table)
    assert_close(model.transform(table), model.scores)
    with pytest.warns(pf.Notice, match="in order of appearance: 'g4'"):
        assert_close(model.transform(table.iloc[:, np.roll(range(30), 3)]), model.scores)
    with pytest.raises(ValueError, match=r"different number of times.*'g4'"):
        model.transform(table.loc[:, ~table.columns.duplicated()])


def test_new_samples_may_miss_only_unused_features(table, assert_close):
    table.iloc[2, 5] = np.nan
    with pytest.warns(pf.Notice, match="missing values"):
        model = pf.pca(table, missing="drop")
    assert_close(model.transform(table), model.scores)
    table.iloc[4, 6] = np.nan
    with pytest.raises(ValueError, match=r"'01004' has a missing value \(NaN\) at feature 'g6'"):
        model.transform(table.iloc[:, ::-1])


@pytest.mark.parametrize("options", [{}, {"top": 20, "scale": True}, {"quantile": False}])
def test_the_models_means_stand_in_for_what_is_absent_or_missing(table, options, assert_close):
    model = pf.pca(table.iloc[:9], 3, **options)
    gappy = table.iloc[9:].copy()
    gappy["g3"] = gappy["g4"] = gappy.iloc[1, 9] = np.nan
    normalized = gappy.to_numpy()
    if model.target is not None:
        normalized = pf.reference.quantile_normalize(gappy, target=model.target)
    centred = np.nan_to_num(normalized[:, model.used] - model.mean.to_numpy())
    centred /= 1 if model.deviation is None else model.deviation.to_numpy()
    expected = centred @ model.components.to_numpy().T

    absent = gappy.drop(columns=["g3", "g4"]).iloc[:, ::-1]
    with pytest.warns(pf.Notice, match="2 absent features and 1 missing value, among the 30"):
        assert_close(model.transform(absent, missing="mean"), expected)
    with pytest.warns(pf.Notice, match="for 7 missing values"):
        assert_close(model.transform(gappy.to_numpy(), missing="mean"), expected)
    blocks = da.from_array(gappy.to_numpy(), (2, -1))
    assert_close(model.transform(blocks, missing="mean").compute(), expected)
    with pytest.warns(pf.Notice):
        tables = [model.assess(x, missing="mean") for x in (absent, gappy, blocks)]
    for quality in tables:
        assert quality["missing"].tolist() == [2, 3, 2]
        assert_close(quality["total"], gappy.sum(axis=1))
        left = centred - expected @ model.components.to_numpy()
        assert_close(quality["residual"], np.linalg.norm(left, axis=1))
    with pytest.raises(ValueError, match='missing="mean"'):
        model.transform(absent)


def test_a_sample_needs_half_of_the_features(table):
    model = pf.pca(table, 2)
    half = table.iloc[:, :15].copy()
    with pytest.warns(pf.Notice, match="15 absent features"):
        model.transform(half, missing="mean")
    with pytest.raises(ValueError, match=r"lack 16 of the 30 features.*more than half"):
        model.transform(half.iloc[:, 1:], missing="mean")
    half.iloc[4, 0] = np.nan
    for project in (model.transform, model.assess):
        with pytest.raises(ValueError, match=r"'01004' has 14 of the 30 features.*under half"):
            project(half, missing="mean")
    blocks = da.from_array(half.reindex(columns=table.columns).to_numpy(), (3, -1))
    with pytest.raises(ValueError, match="sample 4 has 14 of"):
        model.transform(blocks, missing="mean").compute()
    with pytest.raises(ValueError, match="missing must be 'raise', 'mean' or 'low', not 'drop'"):
        model.transform(table, missing="drop")


def renamed(table, names):
    return table.set_axis([*names, *table.columns[len(names) :]], axis=1)


GENE = "ENSG00000141510"


@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        ([f"{GENE}.16"], [f"{GENE}.17"]),
        ([GENE], [f"{GENE}.17"]),
        (["ENSMUST00000000001.4"], ["ENSMUST00000000001"]),
        (["NM_000546.5"], ["NM_000546.6"]),
        ([f"{GENE}.1", f"{GENE}.2"], [f"{GENE}.3", f"{GENE}.2"]),
        ([f"{GENE}.1_PAR_Y", f"{GENE}.1"], [f"{GENE}.2_PAR_Y", f"{GENE}.1"]),
    ],
)
def test_ids_match_across_versions(table, fitted, given, assert_close):
    model = pf.pca(renamed(table, fitted))
    with pytest.warns(pf.Notice, match="matched 1 feature .* version suffix") as caught:
        assert_close(model.transform(renamed(table, given).iloc[:, ::-1]), model.scores)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        (["AC004556.1"], ["AC004556.3"]),
        (["HLA.1"], ["HLA"]),
        ([f"{GENE}.1", f"{GENE}.2"], [f"{GENE}.3", "other"]),
        ([f"{GENE}.1", "other"], [f"{GENE}.2", f"{GENE}.3"]),
        ([f"{GENE}.1", f"{GENE}.2"], [f"{GENE}.2", "other"]),
    ],
)
def test_other_suffixes_and_ambiguous_versions_do_not_match(table, fitted, given):
    with pytest.raises(ValueError, match=f"the new data lack .*'{fitted[0]}'"):
        pf.pca(renamed(table, fitted)).transform(renamed(table, given))
