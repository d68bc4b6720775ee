"""Sample sheets are joined on id, and every mismatch is named."""

import io

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest

from pyfuthark.samples import joining
from pyfuthark.samples.covariates import find_column
from pyfuthark.samples.sheets import read_sheets

SAMPLES = ["s1", "s2", "s3"]
CLEAN = "sample,group,dose\ns3,drug,007\ns1,control,1\ns2,drug,NA\n"
EXPECTED = {"group": ["control", "drug", "drug"], "dose": ["1", "", "007"]}

UNTIDY = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "spaces": CLEAN.replace(",", " "),
    "stray spaces": CLEAN.replace(",", " , "),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "trailing separators": CLEAN.replace("\n", ",\n") + ",,,\n",
    "a title": "Study of a drug, 2024\n\n" + CLEAN,
    "details above an odd header": "Made,by me,today\n\n" + CLEAN.replace("sample", "Probe-Nr"),
    "groups above the header": ",design,design\n" + CLEAN,
    "a commented header": "#" + CLEAN,
    "ids in the middle": "group,id,dose\ndrug,s3,007\ncontrol,s1,1\ndrug,s2,NA\n",
    "R's write.table": CLEAN.replace("sample,", ""),
    "R's write.csv": CLEAN.replace("sample", '""'),
    "a repeated row and header": CLEAN + CLEAN,
}


@pytest.fixture
def join(heard, tmp_path):
    """The joined columns and the notices, for a file's content, a path or a table."""

    def read(sheet, samples=SAMPLES, **options):
        if isinstance(sheet, str | bytes):
            content, sheet = sheet, tmp_path / "sheet.csv"
            sheet.write_bytes(content.encode() if isinstance(content, str) else content)
        columns, notices = heard(joining.join, read_sheets(sheet), pd.Index(samples), **options)
        return {name: cells.texts for name, cells in columns.items()}, notices

    return read


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_sheet_gives_the_clean_one(join, name):
    columns, notices = join(UNTIDY[name])
    assert columns == EXPECTED
    assert "lacks" not in notices


def test_mismatches_are_named_on_both_sides(join):
    columns, notices = join(",group\ns9,x\ns3,drug\ns1,control\n")
    assert columns == {"group": ["control", "", "drug"]}
    assert "the sample sheet lacks 1 sample: 's2'" in notices
    assert "the matrix lacks 1 id of the sample sheet: 's9'" in notices


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("01005", "1005"),
        ("01005", "1005.0"),
        ("X01005", "01005"),
        ("Ctrl_1", "CTRL_1"),
        ("ctrl.1", "ctrl-1"),
        ("aligned/ctrl_1.bam", "ctrl_1"),
        ("/runs/ctrl_1.raw", "ctrl_1"),
        ("ctrl_1.d", "ctrl_1"),
        ("ctrl_1", "ctrl_1.mzML"),
        ("ctrl_1.AVG_Signal", "ctrl_1"),
        ("ctrl.D", "ctrl-D"),
        ("ctrl_1.Aligned.sortedByCoord.out.bam", "ctrl_1"),
    ],
)
def test_an_id_that_a_program_respelled_is_matched_with_a_notice(join, ours, theirs):
    columns, notices = join(f"id,group\nother,b\n{theirs},a\n", [ours, "other"])
    assert columns == {"group": ["a", "b"]}
    assert f"'{ours}' is its '{theirs}'" in notices


@pytest.mark.parametrize(
    ("ours", "theirs"), [(["01", "001"], "1"), (["CD4+", "x"], "CD4-"), (["1_11", "x"], "11_1")]
)
def test_ids_that_might_be_different_samples_are_not_matched(join, ours, theirs):
    columns, _ = join(f"id,group\n{theirs},a\nother,b\n", [*ours, "other"])
    assert columns == {"group": ["", "", "b"]}


def test_ids_that_differ_only_in_case_stay_apart(join):
    assert join("id,group\nA,upper\na,lower\n", ["a", "A"])[0] == {"group": ["lower", "upper"]}


def test_row_numbers_are_not_taken_for_numeric_ids(join):
    columns, _ = join("order,sample,group\n1,2,b\n2,1,a\n", ["1", "2"])
    assert columns == {"order": ["2", "1"], "group": ["a", "b"]}


def test_without_a_header_the_columns_are_numbered(join):
    columns, notices = join("s2,b\ns1,a\ns3,c\n")
    assert columns == {"column_2": ["a", "b", "c"]}
    assert "no header" in notices


def test_a_sample_that_the_matrix_lacks_is_not_taken_for_the_header(join):
    assert join("Tube,,who\nspare,41,Ann\ns1,52,Bo\n", ["s1"])[0].keys() == {"column_2", "who"}


def test_the_reader_is_told_which_ids_one_column_names(tmp_path):
    (tmp_path / "sheet.csv").write_text("id,trait\nS1,length\ns2,mass\n")
    named = joining.are_named(read_sheets(tmp_path / "sheet.csv"), ["length", *SAMPLES])
    assert named == [False, True, True, False]


def test_short_rows_and_repeated_names(join):
    columns, _ = join("id,x,x\ns1,a,b\ns2,c\ns3,d,e\n")
    assert columns == {"x": ["a", "c", "d"], "x_3": ["b", "", "e"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,group\na,x\nb,y\n", "no column of the samples' ids.*'s1'"),
        (CLEAN + "s1,drug,1\n", "lines 3 and 5 say different things about the sample 's1'"),
        (CLEAN.replace("control", "a,b"), "line 3 has 4 cells, but there are 3"),
        ("id,s1,s2,s3\ngroup,a,b,c\n", "a column for each sample"),
        ("", "it is empty"),
    ],
)
def test_a_sheet_that_cannot_be_joined(join, content, cause):
    with pytest.raises(ValueError, match=rf"sheet\.csv: .*{cause}"):
        join(content)


def test_the_matrix_s_own_workbook_can_hold_the_sheet(join, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame(np.eye(3), columns=SAMPLES).to_excel(book, sheet_name="counts")
        pd.DataFrame(EXPECTED, index=SAMPLES)[::-1].to_excel(book, sheet_name="design")
    assert join(tmp_path / "book.xlsx")[0] == EXPECTED


def test_an_h5ad_is_its_own_sheet(join, tmp_path):
    facts = pd.DataFrame({"kind": pd.Categorical(["B", None, "T"]), "n": [1, 2, 3]}, SAMPLES)
    anndata.AnnData(np.eye(3), obs=facts).write_h5ad(tmp_path / "cells.h5ad")
    assert join(tmp_path / "cells.h5ad")[0] == {"kind": ["B", "", "T"], "n": ["1", "2", "3"]}


def test_a_series_matrix_is_its_own_sheet(join):
    text = (
        '!Series_title\t"x"\n!Sample_title\t"one"\t"two"\n!Sample_geo_accession\t"G1"\t"G2"\n'
        '!Sample_characteristics_ch1\t"sex: F"\t"age: 40"\n'
        '!Sample_characteristics_ch1\t"age: 31"\t""\n'
        '!series_matrix_table_begin\n"ID_REF"\t"G1"\t"G2"\n'
    )
    columns, _ = join(text, ["G1", "G2"])
    assert columns == {"title": ["one", "two"], "sex": ["F", ""], "age": ["31", "40"]}


def test_a_column_is_found_in_any_case_or_the_choices_are_listed():
    sheet = ["Cell Type", "dose"]
    assert find_column(sheet, "cell_type") == "Cell Type"
    with pytest.raises(ValueError, match="no column 'group': it has 'Cell Type', 'dose'"):
        find_column(sheet, "group")


def test_a_series_matrix_keeps_its_second_channel(join):
    text = (
        '!Series_title\t"x"\n!Sample_geo_accession\t"G1"\n!Sample_source_name_ch1\t"pool"\n'
        '!Sample_characteristics_ch1\t"tissue: mix"\n!Sample_source_name_ch2\t"biopsy"\n'
        '!Sample_characteristics_ch2\t"tissue: liver"\n'
    )
    assert join(text, ["G1"])[0] == {
        "source_name": ["pool"],
        "tissue": ["mix"],
        "source_name_ch2": ["biopsy"],
        "tissue_ch2": ["liver"],
    }


def test_blanks_and_decimal_commas_are_read_as_in_a_matrix(join):
    text = "id;rin;sex;marker;mass\ns1;7,5;n/a;-;1.250\ns2;-;F;+;3\ns3;8;#N/A;None;4\n"
    columns, notices = join(text)
    assert columns == {
        "rin": ["7.5", "", "8"],
        "sex": ["", "F", ""],
        "marker": ["-", "+", "None"],
        "mass": ["1.250", "3", "4"],
    }
    assert "column 'mass' as it is" in notices


def test_further_ids_come_first_and_are_never_missed(join):
    columns, notices = join(CLEAN, ["s2"], also=["s3", "s9", "s1"], excluded=[])
    assert columns["group"] == ["drug", "", "control", "drug"]
    assert not notices


def test_rows_to_spare_are_named_only_if_the_excluded_samples_are_known(join):
    assert join(CLEAN, ["s2"])[1] == ""
    assert join(CLEAN, ["s2"], excluded=["S3"])[1].endswith("1 id of the sample sheet: 's1'")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("ctl_{}", "ctl_{}fb"),
        ("tube_{}", "tube_{}fb"),
        ("ctl_{}", "study7-ctl_{}"),
        ("TCGA.A{0}.0{0}B.01A.1{0}R", "TCGA-A{0}-0{0}B"),
        ("runs/ctl_{}_S9_L001.bam", "ctl_{}"),
    ],
)
def test_ids_that_start_or_end_each_other_one_to_one_are_matched(join, ours, theirs):
    numbers = [1, 2, 10, 11]
    rows = [f"{n},{theirs.format(n)},g{n}\n" for n in reversed(numbers)]
    columns, notices = join("run,tube,group\n" + "".join(rows), [ours.format(n) for n in numbers])
    assert columns["group"] == ["g1", "g2", "g10", "g11"]
    assert "matched 4 samples that the sample sheet spells differently" in notices


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("S10 S20", "S1 S2"), ("ctl_1 ctl_2", "trt_1 trt_2"), ("P1-T P1-N P2-T P2-N", "P1 P2")],
)
def test_other_likenesses_are_not(join, ours, theirs):
    with pytest.raises(ValueError, match="no column of the samples' ids"):
        join("id,group\n" + "".join(f"{name},a\n" for name in theirs.split()), ours.split())


def test_a_rerun_is_not_taken_for_a_sample_that_the_sheet_lacks(join):
    assert join(CLEAN.replace("s2", "s2_rerun"))[0]["group"] == ["control", "", "drug"]


NUMBERED = [str(number) for number in range(1, 7)]


@pytest.fixture(params=["path", "table", "shuffled table", "polars"])
def form(request):
    """Gives a sheet's text in one of the forms in which the same sheet can come."""

    def convert(text):
        table = pd.read_csv(io.StringIO(text))
        shuffled = table.set_axis(np.roll(table.index, 2))
        forms = {"table": table, "shuffled table": shuffled, "polars": pl.from_pandas(table)}
        return forms.get(request.param, text)

    return convert


def sheet_of(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize(
    "animals", [[3, 1, 2, 6, 4, 5], [3, 1, 2, 6, 4, 55], ["M3", "M1", "M2", "M6", "M4", "M5"]]
)
@pytest.mark.parametrize("counter", ["order", "id"])
def test_two_columns_that_could_be_the_ids_are_refused(join, form, counter, animals):
    sheet = form(sheet_of(**{counter: NUMBERED}, animal=animals, group=[*"cabfde"]))
    with pytest.raises(ValueError, match=f"both '{counter}' and 'animal' could.*id_column="):
        join(sheet, NUMBERED)
    assert join(sheet, NUMBERED, id_column="animal")[0]["group"][:4] == [*"abcd"]


def test_columns_that_agree_or_repeat_are_no_rivals(join, form):
    animals = [3, 1, 2, 6, 4, 5, 7, 8]
    sheet = sheet_of(animal=animals, tube=animals, cage=[1, 2, 3, 4] * 2, group=[*"cabfdegh"])
    assert join(form(sheet), NUMBERED)[0]["group"] == [*"abcdef"]


def test_an_index_that_the_user_set_holds_the_ids_unless_it_only_counts(join):
    table = pd.DataFrame({"order": NUMBERED, "animal": [3, 1, 2, 6, 4, 5], "group": [*"cabfde"]})
    assert join(table.set_index("animal"), NUMBERED)[0]["group"] == [*"abcdef"]
    with pytest.raises(ValueError, match="both 'order' and 'animal'"):
        join(table.set_index("order"), NUMBERED)


def test_samples_that_kept_a_table_s_row_numbers_are_found_by_them(join):
    table = pd.DataFrame({"group": [*"abcd"]})
    for ids in ([3, 1], ["3", "1"]):
        assert join(table, ids)[0] == {"group": ["d", "b"]}
    with pytest.raises(ValueError, match="both 'index' and 'order'"):
        join(table.assign(order=[1, 2, 3, 4]), [3, 1])
    found, _ = join(table.assign(order=[1, 2, 3, 4]), [3, 1], id_column="index")
    assert found["group"] == ["d", "b"]


def test_a_path_and_a_table_have_the_same_missing_words(join, form):
    sheet = sheet_of(id=SAMPLES, rin=["7.5", "?", "8.0"], sex=["F", "missing", "n.a."])
    assert join(form(sheet))[0] == {"rin": ["7.5", "", "8"], "sex": ["F", "", ""]}


def test_one_vast_row_is_refused_before_the_others_are_padded(join):
    with pytest.raises(ValueError, match="line 1 has 5,001 cells"):
        join("id" + ",x" * 5000 + "\n" + "s1,a\n" * 300)
