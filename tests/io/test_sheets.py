"""Sample sheets are joined on id, and every mismatch is named."""

import anndata
import numpy as np
import pandas as pd
import pytest

from pyfuthark.io.sheets import find_column, read_sample_sheet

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
def join(heard, saved):
    def read(content, samples=SAMPLES):
        sheet, notices = heard(read_sample_sheet, saved(content, "sheet.csv"), samples)
        assert list(sheet.index) == samples
        return sheet.to_dict("list"), notices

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
    assert f"such as '{ours}' as '{theirs}'" in notices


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


def test_short_rows_and_repeated_names(join):
    columns, _ = join("id,x,x\ns1,a,b\ns2,c\ns3,d,e\n")
    assert columns == {"x": ["a", "c", "d"], "x_3": ["b", "", "e"]}


def test_labels_that_look_like_typos_are_kept_apart_and_named(join):
    columns, notices = join(CLEAN.replace("s2,drug", "s2,Drug"))
    assert columns["group"] == ["control", "Drug", "drug"]
    assert "'Drug', 'drug'" in notices


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,group\na,x\nb,y\n", "none of its columns has any of the matrix's samples.*'s1'"),
        (CLEAN + "s1,drug,1\n", "lines 3 and 5 say different things about the sample 's1'"),
        (CLEAN.replace("control", "a,b"), "line 3 .* has 4 cells, but the sheet has 3"),
        ("id,s1,s2,s3\ngroup,a,b,c\n", "a column for each sample"),
        ("", "it is empty"),
    ],
)
def test_a_sheet_that_cannot_be_joined(join, content, cause):
    with pytest.raises(ValueError, match=rf"sheet\.csv: .*{cause}"):
        join(content)


def test_the_matrix_s_own_workbook_can_hold_the_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame(np.eye(3), columns=SAMPLES).to_excel(book, sheet_name="counts")
        pd.DataFrame(EXPECTED, index=SAMPLES)[::-1].to_excel(book, sheet_name="design")
    assert read_sample_sheet(tmp_path / "book.xlsx", SAMPLES).to_dict("list") == EXPECTED


def test_an_h5ad_is_its_own_sheet(tmp_path):
    facts = pd.DataFrame({"kind": pd.Categorical(["B", None, "T"]), "n": [1, 2, 3]}, SAMPLES)
    anndata.AnnData(np.eye(3), obs=facts).write_h5ad(tmp_path / "cells.h5ad")
    sheet = read_sample_sheet(tmp_path / "cells.h5ad", SAMPLES)
    assert sheet.to_dict("list") == {"kind": ["B", "", "T"], "n": ["1", "2", "3"]}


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
    sheet = pd.DataFrame(columns=["Cell Type", "dose"])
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


def test_further_ids_get_rows_only_where_the_sheet_has_them(heard, saved):
    sheet, notices = heard(read_sample_sheet, saved(CLEAN), ["s2"], also=["s3", "s9", "s2", "s1"])
    assert sheet["group"].to_dict() == {"s2": "drug", "s3": "drug", "s1": "control"}
    assert not notices
