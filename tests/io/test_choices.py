"""The user has the last word, and what a message advises does settle the matter."""

import anndata
import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.cli.reading_options import READING, reading_options

PLAIN = "gene,Length,a1,a2,b [1]\nbatch,0,1,2,1\ng1,900,5.5,0,7\ng2,800,8,n.d.,9.5\n"
ROWS = "sample,age,sox2,s100,cov_x\ns1,40,5.5,6,7\ns2,50,8,9.5,1\nt1,45,2,3,4\n"


@pytest.mark.parametrize(
    ("options", "samples", "features"),
    [
        ({}, ["a1", "a2", "b [1]"], ["g1", "g2"]),
        ({"only": ["a*"]}, ["a1", "a2"], ["g1", "g2"]),
        ({"only": "b [1]"}, ["b [1]"], ["g1", "g2"]),
        ({"only": ["*"], "exclude": ["a?"]}, ["b [1]"], ["g1", "g2"]),
        ({"only": ["*", "Length"]}, ["Length", "a1", "a2", "b [1]"], ["g1", "g2"]),
        ({"only": ["*", "batch"]}, ["a1", "a2", "b [1]"], ["batch", "g1", "g2"]),
        ({"exclude": ["g1", "a1"]}, ["a2", "b [1]"], ["g2"]),
    ],
)
def test_only_and_exclude(read, options, samples, features):
    table, notices = read(PLAIN, na_values=["N.D."], **options)
    assert (list(table.index), list(table.columns)) == (samples, features)
    assert ("'Length'" in notices) == ("Length" not in samples)


def test_a_fault_in_what_is_left_out_does_not_count(read):
    with pytest.raises(ValueError, match=r"'n\.d\.' is not a number.*--na n\.d\. "):
        read(PLAIN)
    assert read(PLAIN, exclude=["a2"])[0].to_numpy().tolist() == [[5.5, 8], [7, 9.5]]
    assert read(PLAIN, exclude=["g2"])[0].to_numpy().tolist() == [[5.5], [0], [7]]


@pytest.mark.parametrize(
    ("options", "samples", "features"),
    [
        ({"only": ["s*"]}, ["s1", "s2"], ["sox2", "s100", "cov_x"]),
        ({"exclude": ["s*", "cov_*"]}, ["t1"], ["sox2", "s100"]),
        ({"only": ["*", "age"]}, ["s1", "s2", "t1"], ["age", "sox2", "s100", "cov_x"]),
    ],
)
def test_patterns_go_to_the_samples_first_when_they_are_rows(read, options, samples, features):
    table, _ = read(ROWS, samples_in_rows=True, **options)
    assert (list(table.index), list(table.columns)) == (samples, features)


def test_further_missing_values_match_as_numbers_or_as_text(read):
    text = "gene,a,b,c\nn.d.,n.d.,n.d.,0.0\ng2,-999,<0.01,3\ng3,4,<0.01,5\n"
    table, _ = read(text, na_values=[0, "-999", "n.d.", "<0.01"])
    assert list(table.columns) == ["n.d.", "g2", "g3"]
    expected = [[np.nan, np.nan, 4], [np.nan] * 3, [np.nan, 3, 5]]
    assert np.array_equal(table, expected, equal_nan=True)


def test_the_header_is_counted_in_the_file_s_own_lines(read):
    text = "id,x,y,z\n\nmM,0,10,20\ng1,1.5,2.5,3.5\ng2,4,5.5,6.5\n"
    assert list(read(text)[0].index) == ["x", "y", "z"]
    assert list(read(text, header=3)[0].index) == ["0", "10", "20"]
    table, notices = read(text[10:], header=False)
    assert (table.shape, notices) == ((3, 3), "")
    with pytest.raises(ValueError, match=r"could be the header.*--header 1 \(header=1 in Python"):
        read(text[10:])


def test_ids_by_name_by_number_or_not_at_all(read):
    text = "EG,liver,brain,Symbol\n7157,1,2,TP53\n60,3,4,ACTB\n"
    assert list(read(text, id_column="eg")[0].columns) == ["7157", "60"]
    assert list(read(text, id_column=4, exclude=["EG"])[0].columns) == ["TP53", "ACTB"]
    for none in (False, "none"):
        assert list(read(text, id_column=none)[0].index) == ["EG", "liver", "brain"]


def test_a_star_alone_brings_back_nothing(read):
    with pytest.raises(ValueError, match="none of its columns holds data"):
        read("gene,about,Length\ng1,kinase,900\n", only=["*"])


def test_a_column_with_no_name_can_be_left_out(read):
    text = "gene,a,,c\ng1,1,2,3\ng2,4,5,7\n"
    with pytest.raises(ValueError, match="--exclude 'column 3'"):
        read(text)
    assert list(read(text, exclude=["column 3"])[0].index) == ["a", "c"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"only": ["a1", "c*"]}, r"'c\*', given as --only .* matches nothing.*'a1', 'a2'"),
        ({"only": ["g1"]}, "'g1', given as --only .* matches nothing"),
        ({"exclude": ["g?"]}, "given as --exclude .* matches nothing"),
        ({"exclude": ["*"]}, "leaves no sample"),
        ({"only": []}, "only is empty"),
        ({"header": 0}, "from 1"),
        ({"header": True}, "from 1"),
        ({"header": 9}, "line 9 is blank or has no rows below it"),
        ({"id_column": "probe"}, "no column 'probe'.*'gene', 'Length'"),
        ({"measure": "TPM"}, "'TPM', given as --measure .* is not one of its measures"),
        ({"encoding": "klingon"}, "no encoding 'klingon'"),
        ({"long": ["gene", "a1", "x"]}, "no column 'x'.*--long"),
        ({"layer": "counts"}, r"--layer .* not an \.h5ad file"),
    ],
)
def test_an_argument_that_does_not_fit_is_an_error(read, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(PLAIN, na_values=["n.d."], **options)


def test_arrays_take_the_arguments_that_can_apply(tmp_path, heard):
    var = pd.DataFrame({"gene_symbols": ["A", "B"]}, ["e1", "e2"])
    data = anndata.AnnData(np.ones((3, 2)), pd.DataFrame(index=["a1", "a2", "b"]), var)
    data.layers["counts"] = np.array([[0, 1], [2, 3], [4, 5]])
    data.raw = anndata.AnnData(np.full((3, 1), 9.0), var=pd.DataFrame(index=["e9"]))
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    table, notices = heard(pf.read_matrix, path, layer="counts", only=["a*"], na_values=[0])
    assert np.array_equal(table, [[np.nan, 1], [2, 3]], equal_nan=True)
    assert table.attrs["symbols"] == {"e1": "A", "e2": "B"}
    assert notices == "set aside 1 sample as asked: 'b'"
    assert pf.read_matrix(path, layer="raw").to_dict("list") == {"e9": [9, 9, 9]}
    with pytest.raises(ValueError, match="no matrix 'tpm', only 'X', 'raw', 'counts'"):
        pf.read_matrix(path, layer="tpm")
    with pytest.raises(ValueError, match=r"--header .* does not apply"):
        pf.read_matrix(path, header=False)


def test_the_flags_become_the_arguments(heard, saved):
    @click.command()
    @reading_options
    def command(**options):
        assert set(options) == set(READING)
        click.echo(heard(pf.read_matrix, saved(PLAIN), **options)[0].to_csv())

    flags = "--header 1 --id-column gene --only a* --only Length --exclude g1 --na n.d. --na 8"
    assert CliRunner().invoke(command, flags).output.split() == [
        "sample,g2",
        "Length,800.0",
        "a1,",
        "a2,",
    ]
    assert "neither a line number" in CliRunner().invoke(command, "--header 0").output


def test_a_column_is_told_from_its_namesake_by_number(read):
    text = "gene,a,b,a\ng1,1,2,3\ng2,4,5,7\n"
    assert read(text, exclude=["column 4"])[0]["g1"].to_dict() == {"a": 1, "b": 2}
    assert read(text, only=["column 4"])[0]["g1"].to_dict() == {"a": 3}
    with pytest.raises(ValueError, match="matches nothing"):
        read(text, only=["col*"])


def test_text_that_runs_along_rows_is_blamed_on_the_rows(read):
    text = "gene,a,b,c\nvisit,1,2,2b\nsite,gut,skin,gut\ng1,1,2,3\ng2,4,5,7\n"
    with pytest.raises(ValueError, match="--exclude visit --exclude site"):
        read(text)
    assert list(read(text, exclude=["visit", "site"])[0].columns) == ["g1", "g2"]
