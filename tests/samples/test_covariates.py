"""`associations`: joining a sample sheet, telling categories from scales, and adjusted R²."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pyfuthark as pf
from pyfuthark.decomposition.studies import Roles, typed_sheet
from pyfuthark.samples.sheets import read_sheets

IDS = [f"{number:04}" for number in range(1, 41)]
BATCH = np.arange(40) % 10 + 1


@pytest.fixture(scope="module")
def x():
    rng = np.random.default_rng(0)
    effects = np.outer([3, -2, 5, -4, 0, 1, -5, 4, -3, 1], rng.normal(size=50))
    return pd.DataFrame(effects[BATCH - 1] + rng.normal(0, 0.1, (40, 50)), index=IDS)


@pytest.fixture(scope="module")
def model(x):
    return pf.pca(x, 3, quantile=False)


@pytest.fixture
def sheet():
    age = np.random.default_rng(1).uniform(20, 70, 40).round(1)
    return pd.DataFrame({"batch": BATCH, "age": age, "sex": list("FM" * 20)}, index=IDS)


def adjusted_r2(scores, terms):
    design = np.column_stack([np.ones(len(scores)), terms]).astype(float)
    left = scores - design @ np.linalg.lstsq(design, scores)[0]
    return 1 - (left**2).sum(axis=0) / (len(scores) - design.shape[1]) / scores.var(axis=0, ddof=1)


def test_it_is_adjusted_r_squared_over_the_samples_that_have_a_value(model, x, sheet):
    sheet.loc[IDS[0], ["age", "sex"]] = np.nan
    table, scores = model.associations(sheet), model.scores.to_numpy()
    assert table.index.tolist() == ["batch", "age", "sex", "total", "detected"]
    assert table.columns.tolist() == ["PC1", "PC2", "PC3"]
    expected = [
        adjusted_r2(scores, pd.get_dummies(BATCH, drop_first=True)),
        adjusted_r2(scores[1:], sheet["age"][1:]),
        adjusted_r2(scores[1:], sheet["sex"][1:] == "F"),
        adjusted_r2(scores, x.sum(axis=1)),
        [np.nan] * 3,
    ]
    np.testing.assert_allclose(table, expected, atol=1e-9)


@pytest.mark.parametrize(
    "name", ["batch", "Plate", "LANE", "seq_batch", "BatchID", "plate no.", "run", "donor_id"]
)
@pytest.mark.parametrize("kind", [int, float, str])
def test_numbered_batches_are_categories(model, name, kind):
    table = model.associations(pd.DataFrame({name: BATCH.astype(kind)}, index=IDS))
    assert table.loc[name, "PC1"] > 0.99


@pytest.mark.parametrize(
    "name", ["age", "run_order", "donor_weight", "reads per lane", "platelets"]
)
def test_other_numbers_are_scales(model, name):
    assert model.associations(pd.DataFrame({name: BATCH}, index=IDS)).loc[name, "PC1"] < 0.1


def test_the_user_can_say_which_a_column_is(model):
    sheet = pd.DataFrame({"batch": BATCH, "day": BATCH, "kind": pd.Categorical(BATCH)}, index=IDS)
    said = model.associations(sheet, categorical=["day"], numeric="batch")["PC1"]
    assert said["batch"] < 0.1
    assert said["day"] == said["kind"] > 0.99
    kept = model.with_sheet(sheet, categorical=["day"], numeric="batch")
    for again in (None, sheet):
        assert kept.associations(again)["PC1"].equals(said)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"numeric": ["sex"]}, "'sex' cannot be numeric: it has 'F', 'M'"),
        ({"categorical": ["mass"]}, "no column 'mass': it has 'batch', 'age', 'sex'"),
        ({"categorical": ["age"], "numeric": ["age"]}, "both categorical and numeric: 'age'"),
    ],
)
def test_a_wrong_say_is_refused(model, sheet, options, cause):
    with pytest.raises(ValueError, match=cause):
        model.associations(sheet, **options)


def types(**columns):
    table = pd.DataFrame(columns)
    return typed_sheet(read_sheets(table), table.index, Roles())


@pytest.mark.filterwarnings("ignore::pyfuthark.Notice")
@pytest.mark.parametrize(
    ("cells", "is_scale"),
    [
        ([23, 31, 38, 44, 52, 59, 66, 71], True),
        ([23, 23, 38, 44, 52, 59, 66, 71], True),
        ([0.5, 0.5, 1.5, 1.5], True),
        ([1e200, 2e200, 3e200], True),
        ([*range(9), *["<LOD"] * 20], True),
        ([1, 1, 2, 2, 3, 3], False),
        ([1, 1, 2, 2, "X"], False),
        (["01005", "01010", "03002"], False),
        (["I", "II", "3"], False),
        ([True, False, None], False),
        ([b"\xff", [1], pd.Timestamp(0)], False),
    ],
)
def test_numbers_are_a_scale_unless_they_are_few_whole_and_repeated(cells, is_scale):
    assert (types(x=cells)["x"].dtype == float) == is_scale


@pytest.mark.parametrize("cells", [["1.5", "<LOD", "3", "1e-300"], ["1,5", "<LOD", "3", "1e-300"]])
def test_text_in_a_scale_is_missing_and_named(cells):
    with pytest.warns(pf.Notice, match=r"'crp' is a scale.*1 cell.*'<LOD'"):
        np.testing.assert_array_equal(types(crp=cells)["crp"], [1.5, np.nan, 3, 1e-300])


def test_labels_that_look_like_typos_are_kept_apart_and_named():
    with pytest.warns(pf.Notice, match="'Drug', 'drug'"):
        assert types(group=["control", "Drug", "drug"])["group"].nunique() == 3


def test_categories_come_in_a_natural_order():
    typed = types(a=["day 10", "day 2", " NA", None], lane=[10, 2, np.nan, 2])
    assert typed["a"].cat.categories.tolist() == ["day 2", "day 10"]
    assert typed["lane"].cat.categories.tolist() == ["2", "10"]
    assert typed["a"].isna().tolist() == [False, False, True, True]


def test_the_sheet_is_joined_on_id(model, sheet, tmp_path):
    expected = model.associations(sheet)
    mixed = sheet.sample(frac=1, random_state=0).rename_axis("sample")
    mixed.to_csv(tmp_path / "sheet.csv")
    forms = [mixed, mixed.reset_index(), pl.from_pandas(mixed.reset_index())]
    forms += [tmp_path / "sheet.csv", pd.read_csv(tmp_path / "sheet.csv"), pd.concat([mixed] * 2)]
    for form in forms:
        pd.testing.assert_frame_equal(model.associations(form), expected)
    with pytest.warns(pf.Notice, match="sheet lacks 1 sample: '0001'"):
        model.associations(sheet.iloc[1:])


def test_a_sheet_that_cannot_be_joined_is_refused(model, sheet):
    for unnamed in (sheet[["sex"]].reset_index(drop=True), sheet.reset_index(drop=True)):
        with pytest.raises(ValueError, match="no column of the samples' ids"):
            model.associations(unnamed)
    with pytest.raises(ValueError, match=r"rows 1 and 41 say different things about.*'0001'"):
        model.associations(pd.concat([sheet, sheet.iloc[:1].assign(sex="M")]))
    with pytest.raises(TypeError, match="samples must be a table"):
        model.associations(BATCH)


def test_samples_without_ids_take_the_rows_in_order(model, x, sheet, tmp_path):
    for form in (np.asarray, lambda x: pl.from_pandas(x.rename(columns=str))):
        pf.pca(form(x), 3, quantile=False).save(tmp_path / "model.npz")
        plain = pf.load_model(tmp_path / "model.npz")
        pd.testing.assert_frame_equal(plain.associations(sheet), model.associations(sheet))
        with pytest.raises(ValueError, match=r"no ids.*39 rows"):
            plain.associations(sheet.iloc[1:])


def test_samples_without_ids_are_not_looked_up_in_a_file(x, sheet, tmp_path):
    sheet.to_csv(tmp_path / "sheet.csv")
    plain = pf.pca(x.to_numpy(), 3, quantile=False)
    with pytest.raises(ValueError, match="no ids to look up"):
        plain.associations(tmp_path / "sheet.csv")
    assert plain.with_ids(IDS, x.columns).associations(tmp_path / "sheet.csv").iloc[0, 0] > 0.99


def test_what_has_no_meaning_is_nan(x, sheet):
    model = pf.pca(pd.DataFrame(np.outer(BATCH, [1, 2, 3]), IDS), 2, quantile=False)
    table = model.associations(sheet.assign(name=IDS, lab="ours", total=BATCH))
    assert table["PC2"].isna().all()
    assert table.loc[["name", "lab"], "PC1"].isna().all()
    assert table.loc[["total", "total (sheet)"], "PC1"].tolist() == pytest.approx([1, 1])


def test_fitted_samples_keep_their_groups_beside_new_ones(x, sheet):
    kept = typed_sheet(read_sheets(sheet), x.index[:30], Roles(numeric=["batch"]))
    new = pd.DataFrame({"sex": ["A", "M"], "batch": [1, 2], "site": ["x", "y"]}, index=IDS[-2:])
    both = typed_sheet(read_sheets(new), x.index[-2:], Roles(), kept=kept, fitted=x.index[:30])
    fitted, projected = both[:30], both[30:]
    assert fitted["sex"].tolist() == sheet["sex"][:30].tolist()
    assert projected["sex"].cat.categories.tolist() == ["F", "M", "A"]
    assert projected["batch"].tolist() == [1.0, 2.0]
    assert fitted["site"].isna().all()
    assert projected["age"].isna().all()
