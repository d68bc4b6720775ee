"""Doubt is refused, and following the advice of each kind of refusal gives the right matrix."""

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf
from pyfuthark.io.reading import load_matrix

RANDOM = np.random.default_rng(5).uniform(size=40)
NAMES = [f"{group}_{number}" for group in ("ctl", "trt") for number in range(1, 7)]


def with_rows(x, **rows):
    return pd.concat([pd.DataFrame(rows, x.columns).T, x]).rename_axis("gene")


def long_form(x):
    return x.melt(var_name="run", ignore_index=False).assign(plate="p1", lod=0.25)


def centred(x):
    return np.log(x).sub(np.log(x).mean(axis=1), axis=0).round(3)


def with_cell(x, cell):
    x = x.astype(object)
    x.iloc[3, 2] = cell
    return x


def parted(x):
    return pd.concat([pd.DataFrame({"BMI": 20 + RANDOM[:12], "arm": "a"}, x.index), x], axis=1)


# How a clean table of genes by samples is spoilt, and the cause to expect.
REFUSALS = {
    "transposed": (lambda x: x.T, "columns differ in level"),
    "transposed under the old corner": (lambda x: x.T.rename_axis("gene"), "differ in level"),
    "a score": (lambda x: x.assign(Score=60 * RANDOM), "'Score' may not belong"),
    "a count": (lambda x: x.assign(Spectra=(x["ctl_1"] / 2).round()), "'Spectra' may not"),
    "a constant": (lambda x: x.assign(cutoff=0.03), "'cutoff' may not belong"),
    "a change": (lambda x: x.assign(shift=x["trt_1"] - x["ctl_1"]), "'shift' may not belong"),
    "parted by text": (lambda x: x.assign(formula="C2H4", match="null"), "'match' may not"),
    "means": (lambda x: x.assign(C=x.iloc[:, :6].mean(axis=1).round(2)), "'C' .* a mean"),
    "sums": (lambda x: x.assign(odd=x.iloc[:, ::2].sum(axis=1)), "'odd' .* mean or sum"),
    "named as a mean": (lambda x: x.assign(median_ctl=x["ctl_1"] + 1), "'median_ctl' may not"),
    "no name": (lambda x: x.assign(**{"": x["ctl_1"]}), "'column 14' .* no name"),
    "traits": (lambda x: with_rows(x, Grade=[1, 2, 3] * 4, Relapse=[0, 1] * 6), "'Relapse'"),
    "lists": (lambda x: x.assign(hits=["3", "4;4"] * 20), "'hits'"),
    "long form": (long_form, "long form"),
    "doses": (lambda x: x.set_axis(range(12), axis=1).rename_axis("uM"), "be the header"),
    "masses": (lambda x: x.set_axis(pd.Index(90 + RANDOM.cumsum(), name="Mass")), "ids or data"),
    "codes": (lambda x: x.set_axis(pd.Index(range(70, 350, 7), name="EG")), "ids or data"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_the_advice_gives_the_clean_matrix(samples, saved, heard, advised, name):
    x, (spoil, cause) = samples(*NAMES), REFUSALS[name]
    path = saved(spoil(x).to_csv())
    table, _ = heard(pf.read_matrix, path, **advised(path, cause)[0])
    assert np.array_equal(table, x.T)
    assert name == "doses" or list(table.index) == NAMES


@pytest.mark.parametrize("samples_in_rows", [False, True])
@pytest.mark.parametrize("name", ["a score", "means", "traits"])
def test_either_reading_can_be_had_either_way_round(
    samples, saved, heard, advised, name, samples_in_rows
):
    x, (spoil, cause) = samples(*NAMES), REFUSALS[name]
    path = saved((spoil(x).T if samples_in_rows else spoil(x)).to_csv())
    given = {"samples_in_rows": samples_in_rows}
    leave_out, keep = advised(path, cause, **given)
    assert np.array_equal(heard(pf.read_matrix, path, **given | leave_out)[0], x.T)
    assert np.array_equal(heard(pf.read_matrix, path, **given | keep)[0], spoil(x).T)
    advised(path, cause, **given, only=["*"])


@pytest.mark.parametrize(
    "clinical",
    [
        lambda x: parted(x).drop(columns=x.columns),
        lambda x: pd.DataFrame({"change in 90 days": RANDOM[:12] - 0.5}, x.index),
    ],
)
def test_clinical_columns_before_the_features(samples, saved, heard, advised, clinical):
    x = samples(*NAMES).T.rename(columns=lambda name: name.replace("1", "x") + "-acid")
    path = saved(clinical(x).join(x).to_csv(index_label="Patient ID"))
    leave_out = advised(path, "may not belong with the features")[0]
    assert np.array_equal(heard(pf.read_matrix, path, **leave_out)[0], x)


@pytest.mark.parametrize("word", ["<LOD", "n. d.", "-x"])
def test_text_in_a_sample_is_never_a_reason_to_leave_it_out(samples, saved, heard, advised, word):
    x = samples(*NAMES)
    path = saved(with_cell(x, word).to_csv())
    (offer,) = advised(path, "is not a number")
    assert heard(pf.read_matrix, path, **offer)[0].equals(with_cell(x, np.nan).astype(float).T)


def test_a_trait_above_counts_with_symbols_for_ids(samples, saved, advised):
    x = samples(*NAMES).round().rename(lambda name: name.replace("1", "A").replace("2", "B"))
    path = saved(with_rows(x, **{"ER status": [0, 1] * 6}).to_csv())
    assert advised(path)[0] == {"exclude": ["ER status"]}


def test_a_failed_sample_stays_with_a_notice(read, samples):
    x = samples(*NAMES).assign(trt_6=(RANDOM / 9).round(2), Blank1=(RANDOM[::-1] / 9).round(2))
    table, notices = read(x.to_csv())
    assert table.equals(x.T)
    assert "plainly unlike the other samples': 'trt_6', 'Blank1'" in notices


@pytest.mark.parametrize("corner", ["sample", "Patient ID", "SampleID"])
def test_the_values_say_which_way_a_table_runs_under_a_first_cell_of_samples(
    read, samples, saved, advised, corner
):
    x = samples(*NAMES)
    table, notices = read(x.T.to_csv(index_label=corner))
    assert table.equals(x.T)
    assert "took each row for a sample" in notices
    assert read(x.to_csv(index_label=corner))[0].equals(x.T)
    offers = advised(saved(centred(x).to_csv(index_label=corner)), "do not show which way")
    assert offers == [{"samples_in_rows": True}, {"samples_in_rows": False}]
    tall = pd.concat([centred(x).add_suffix(end, axis=0) for end in "abcd"])
    assert read(tall.to_csv(index_label=corner))[0].shape == (12, 160)


def test_centred_values_under_any_other_first_cell_have_features_in_rows(read, samples):
    assert read(centred(samples(*NAMES)).to_csv())[0].shape == (12, 40)


def test_sparse_abundances_in_rows_are_asked_about(saved, advised):
    random = np.random.default_rng(0)
    x = random.lognormal(size=(200, 60)) * (random.random((200, 60)) < random.beta(1, 2, 60))
    advised(saved(pd.DataFrame(x).add_prefix("t").rename("s{}".format).to_csv()), "differ in level")


def test_an_array_of_samples_in_rows_is_asked_about(tmp_path, samples, advised):
    np.save(path := tmp_path / "x.npy", x := samples(*NAMES).T.to_numpy())
    assert np.array_equal(pf.read_matrix(path, **advised(path)[0]), x)


def test_a_column_that_counts_the_rows_gives_way_to_unique_text(read, samples):
    x = samples("a", "b").reset_index().assign(kind="coding")[["kind", "gene", "a", "b"]]
    assert read(x.to_csv(index_label="Idx"))[0].columns[1] == "g1"
    gct = "#1.3\n40\t2\t2\t0\n" + x.to_csv(sep="\t", index_label="id")
    assert read(gct)[0].columns[1] == "g1"


def test_numbers_with_gaps_give_way_to_a_column_named_for_the_samples(read, samples):
    x = samples(*NAMES).T.reset_index(names="SampleID").set_axis(range(3, 27, 2))
    assert list(read(x.to_csv(index_label="Idx"), exclude=["Idx"])[0].index) == NAMES


class TestSheet:
    @pytest.fixture
    def load(self, saved, heard):
        def load(x, sheet, **options):
            def in_sheet(ids):
                return [name in sheet for name in ids]

            return heard(load_matrix, saved(x.to_csv()), in_sheet, **options)

        return load

    def test_it_names_the_axis_of_samples(self, load, samples):
        x = centred(samples(*NAMES))
        for table in (x.rename_axis("sample"), x.T):
            assert load(table, NAMES)[0].table.equals(x.T)

    def test_it_names_the_column_of_ids(self, load, samples):
        x = samples(*NAMES).T
        runs = x.reset_index(names="model").rename("run {}".format)
        assert load(runs, NAMES)[0].table.equals(x)

    def test_it_says_which_doubtful_columns_are_samples(self, load, samples):
        x = samples(*NAMES).assign(water=RANDOM / 9, Score=60 * RANDOM[::-1])
        loaded, notices = load(x, [*NAMES, "water"])
        assert list(loaded.table.index) == [*NAMES, "water"]
        assert "not in the sample sheet: 'Score'" in notices
        with pytest.raises(ValueError, match="may not belong"):
            load(x, ["other", "study"])

    def test_it_says_which_line_is_the_header(self, samples, saved, heard, advised):
        x = samples(*NAMES).rename_axis("")
        path = saved("".join(f",Person {letter}" for letter in "ABCDEFGHIJKL") + "\n" + x.to_csv())
        assert advised(path, "could be the header") == [{"header": 1}, {"header": 2}]
        loaded, _ = heard(load_matrix, path, lambda ids: [name in NAMES for name in ids])
        assert list(loaded.table.index) == NAMES

    def test_the_user_overrules_it(self, load, samples):
        loaded, _ = load(samples(*NAMES), NAMES, samples_in_rows=True, exclude=["g1"])
        assert (loaded.table.shape, loaded.left_out) == ((39, 12), ["g1"])


def test_ids_that_we_numbered_are_told_from_ids_that_look_so(saved, heard):
    named = heard(load_matrix, saved("id,sample_1,sample_2\nfeature_1,1.5,2\nfeature_2,3,4\n"))[0]
    bare = heard(load_matrix, saved("1.5,2\n3.5,4\n"))[0]
    assert named.table.columns.equals(bare.table.columns)
    assert (named[1:3], bare[1:3]) == ((True, True), (False, False))


def test_long_form_with_gaps_and_repeats(read):
    text = "v,s,f\n1.5,a,g1\n2,b,g1\n3,b,g2\n3,b,g2\n4,c,g2\n"
    table, _ = read(text, long=("S", "f", 1), exclude=["c"])
    assert (list(table.index), list(table.columns)) == (["a", "b"], ["g1", "g2"])
    assert np.array_equal(table, [[1.5, np.nan], [2, 3]], equal_nan=True)
    with pytest.raises(ValueError, match=r"line 2 and a later one .* for 'g1' in 'a'"):
        read(text + "9,a,g1\n", long=("s", "f", "v"))
    with pytest.raises(ValueError, match="must name a sample, feature and value"):
        read(text, long=("s", "s", "v"))
