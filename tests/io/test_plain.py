"""In a plain table an everyday name decides nothing by itself: the values must agree."""

import pickle

import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(5).uniform(size=40)


@pytest.mark.parametrize("samples_in_rows", [False, True])
@pytest.mark.parametrize(
    "name", ["Patient", "Cells", "Total", "Mean", "Tx", "GC", "End", "MZ", "Probe"]
)
def test_a_sample_with_an_everyday_name_is_kept(read, samples, name, samples_in_rows):
    x = samples("a", "b", "c", name).round()
    x = x.assign(Length=(1000 * RANDOM).round())
    table, notices = read((x.T if samples_in_rows else x).to_csv(), samples_in_rows=samples_in_rows)
    assert list(table.index) == ["a", "b", "c", name]
    assert (name in notices) == (name in ("Total", "Mean"))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Total", lambda x: x.sum(axis=1)),
        ("Average", lambda x: x.mean(axis=1).round(1)),
        ("median", lambda x: x.median(axis=1)),
        ("StDev", lambda x: x.std(axis=1).round()),
        ("Summe", lambda x: x.sum(axis=1)),
        ("No.", lambda _: range(1, 41)),
        ("Alignment ID", lambda _: (1e5 * RANDOM).round()),
        ("m/z", lambda _: 900 * RANDOM),
        ("GC", lambda _: RANDOM),
        ("baseMean", lambda x: x["a"]),
        ("score", lambda _: "."),
        ("class", lambda _: "-"),
    ],
)
def test_a_column_whose_values_bear_out_its_name_is_set_aside(read, samples, name, values):
    x = samples("a", "b", "c", "d")
    table, notices = read(x.assign(**{name: values}).to_csv())
    assert table.equals(x.T)
    assert f"'{name}'" in notices


def test_a_column_of_na_or_with_one_late_number_is_a_sample(read):
    rows = [f"g{row},{row},NA,{'7' if row == 3001 else '-'}" for row in range(5000)]
    table, _ = read("\n".join(["gene,a,b,c", *rows]))
    assert table.count(axis=1).to_dict() == {"a": 5000, "b": 0, "c": 1}


@pytest.mark.parametrize(
    ("name", "values", "is_kept"),
    [
        ("batch", [1, 1, 2, 3], False),
        ("dose", [0.5, 0.5, 500, 500], False),
        ("Total", [9e6, 8e6, 9e6, 7e6], False),
        ("sizeFactor", [0.9, 1.1, 1.3, 0.7], False),
        ("age", [31.5, 48.2, 60.1, 52.9], False),
        ("AGE", [310.52, 280.17, 450.33, 390.08], True),
        ("Total", [310.52, 280.17, 450.33, 390.08], True),
    ],
)
def test_a_last_row_with_an_everyday_name(read, samples, name, values, is_kept):
    x = samples("a", "b", "c", "d")
    x.loc[name] = values
    table, notices = read(x.to_csv())
    assert (name in table.columns) == is_kept
    assert f"'{name}'. To {'leave one out' if is_kept else 'keep one'}" in notices


@pytest.mark.parametrize(
    ("template", "second"),
    [
        ("{}_{}", lambda x: (30 * x.iloc[::-1].to_numpy()).round()),
        ("{}.{}", lambda x: x * 0.3),
        ("{1} {0}", lambda x: x.iloc[::-1].to_numpy() / 50),
        ("{}|{}", lambda x: x.iloc[::-1].to_numpy() - 400),
    ],
)
def test_measures_of_different_kinds_are_refused_until_one_is_chosen(
    read, samples, template, second
):
    x = samples("wt_1", "wt_2", "ko_1")
    other = pd.DataFrame(second(x), x.index, x.columns)
    parts = {"level": x, "other one": other}
    both = pd.DataFrame({template.format(s, m): parts[m][s] for s in x for m in parts}).to_csv()
    with pytest.raises(ValueError, match=r"2 measures .*'level', 'other one'\. Choose .*--measure"):
        read(both)
    assert read(both, measure="Level")[0].equals(x.T)
    assert len(read(both, only=["*"])[0]) == 6
    assert len(read(both, exclude=["*other*"])[0]) == 3


def test_measures_of_one_kind_are_known_by_their_units(read, samples):
    text = samples("a", "a_TPM", "b", "b_TPM").to_csv()
    with pytest.raises(ValueError, match=r"'\(unnamed\)', 'TPM'"):
        read(text)
    assert list(read(text, measure="unnamed")[0].index) == ["a", "b"]


@pytest.mark.parametrize(
    "names",
    [
        ("WT_0h", "WT_6h", "KO_0h", "KO_6h"),
        ("WT_1_count", "WT_2_count", "KO_1_count", "KO_2_count"),
        tuple(f"{n}{group}_0{r}" for group in ("ctl", "trt") for n in (1, 2, 3) for r in (1, 2)),
        ("a", "a_rep", "b", "b_rep"),
        ("ctrl", "ctrl", "x", "y"),
    ],
)
def test_a_factorial_design_is_read(read, samples, names):
    assert tuple(read(samples(*names).to_csv())[0].index) == names


def test_blanks_are_samples_however_small(read, samples):
    x = samples("s_1.raw", "s_2.raw", "blank_1.raw", "blank_2.raw") * [1, 1, 0.02, 0.02]
    assert len(read(x.to_csv())[0]) == 4


@pytest.mark.parametrize("name", ["Detection", "{}_pval", "Detection.{}", "P"])
def test_repeated_probabilities_and_calls_are_set_aside(read, samples, name):
    x = samples("a", "b", "c")
    parts = [
        part
        for at, sample in enumerate(x)
        for part in (x[sample], pd.Series(RANDOM, x.index, name=name.format(at)))
    ]
    text = pd.concat(parts, axis=1).assign(call=["P", "A"] * 20).to_csv()
    assert read(text)[0].equals(x.T)


def test_samples_that_agree_only_loosely_get_no_notice(read):
    random = np.random.default_rng(2)
    noise = random.normal(size=(400, 6)) * [0.7, 0.7, 1, 1, 2.2, 2.2]
    x = pd.DataFrame(8 + random.normal(size=(400, 1)) + noise, columns=[*"abcdef"])
    assert read(x.to_csv())[1] == ""


def test_a_first_column_of_categories_does_not_give_the_ids(read, samples):
    x = samples("a", "b").reset_index()
    x.insert(0, "kind", ["coding", "lnc"] * 20)
    table, notices = read(x.to_csv(index=False))
    assert table.columns[1] == "g1"
    assert "'kind' is only a category" in notices
    assert read(x.drop(columns="gene").to_csv(index=False))[0].columns[1] == "feature_2"
    assert read(x.to_csv(index=False), id_column="kind")[0].columns[1] == "lnc"


def test_numbers_before_the_names_are_ids_unless_they_are_like_the_samples(read, samples):
    x = samples("liver", "brain", "lung").reset_index()[["liver", "gene", "brain", "lung"]]
    assert list(read(x.to_csv(index=False))[0].index) == ["liver", "brain", "lung"]
    x["liver"] = (1e4 * RANDOM).astype(int)
    assert read(x.to_csv(index=False))[0].columns[0] == str(x["liver"][0])


def test_symbols_follow_their_ids_at_no_cost(read, tmp_path):
    table, _ = read("gene_id,gene_name,a,b\ne1,TP53,1,2\ne2,NA,3,4\ne3,MYC,5,7\n")
    assert table.attrs["symbols"] == {"e1": "TP53", "e3": "MYC"}
    assert (table.iloc[:, 1:].T + 1).attrs["symbols"] is table.attrs["symbols"]
    assert b"pyfuthark" not in pickle.dumps(table)
    table.to_parquet(tmp_path / "x.parquet")
    assert not read("gene,description,a,b\ne1,a kinase,1,2\n")[0].attrs


def test_a_sample_among_the_annotation_is_known_by_its_values(read, samples):
    x = samples("first", "a", "b", "c", "d")
    x.insert(1, "formula", [f"C{count}H4" for count in range(40)])
    assert len(read(x.to_csv())[0]) == 5


def test_a_feature_without_a_digit_before_a_numbered_series_is_pointed_out(read):
    names = ["elution", *(f"x{number}" for number in range(8))]
    x = pd.DataFrame(np.random.default_rng(3).uniform(size=(40, 9)), columns=names)
    table, notices = read(x.rename("r{}".format).to_csv(), samples_in_rows=True)
    assert table.size == 360
    assert "named unlike the other features: 'elution'." in notices


def test_a_control_before_a_numbered_series_is_not_doubted(read, samples):
    assert read(samples("control", *(f"t{number}" for number in range(8))).to_csv())[1] == ""


def test_a_refusal_names_every_doubtful_column(saved, samples, advised):
    x = samples(*(f"s{number}" for number in range(6)))
    facts = {f"fact {letter}": RANDOM * at for at, letter in enumerate("abcdefghijklmn", start=1)}
    assert advised(saved(x.assign(**facts).to_csv()))[0] == {"exclude": list(facts)}


def test_a_category_written_as_a_number_does_not_give_the_ids(read, samples):
    x = samples("a", "b", "c").reset_index()
    x.insert(0, "cutoff", 0.03)
    assert read(x.to_csv(index=False), exclude=["cutoff"])[0].columns[1] == "g1"


def test_a_later_category_does_not_give_the_ids_for_its_name(read, samples):
    x = samples("a", "b", "c").set_axis(pd.RangeIndex(100, 140, name="Spot ID"))
    assert read(x.assign(compound="unknown").to_csv())[0].columns[1] == "101"


def test_a_numbered_series_is_of_samples_however_they_differ(read, samples):
    x = samples(*(f"p{number}_{end}" for number in (1, 2, 3) for end in ("left", "right")))
    x[["p2_left", "p2_right"]] = x[["p2_left", "p2_right"]].round()
    assert read(x.to_csv())[0].equals(x.T)


def test_a_number_between_sample_and_measure_is_the_samples(read, samples):
    x = samples("wt_1", "ko_1")
    parts = {" Count": x.round(), " Unique Count": (x / 2).round(), " Area": x}
    text = pd.concat([part.add_suffix(end) for end, part in parts.items()], axis=1).to_csv()
    with pytest.raises(ValueError, match="'Count', 'Unique Count', 'Area'"):
        read(text)
    assert read(text, measure="Count")[0].equals(x.round().T)
