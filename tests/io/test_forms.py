"""One matrix, as each of the field's programs writes it."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf

SET_ASIDE = {
    "geo_series_matrix.txt": ["GEO's description"],
    "gct_1_2.gct": ["Description"],
    "gct_1_3.gct": ["symbol", "entrez", "batch"],
    "featurecounts.txt": ["Chr", "Start", "End", "Strand", "Length"],
    "htseq_merged.tsv": ["__no_feature", "__alignment_not_unique"],
    "htseq_no_header.tsv": ["__no_feature", "no header"],
    "salmon.merged.gene_counts.tsv": ["gene_name"],
    "excel_dates.csv": ["date", "2-Sep", "duplicate"],
    "duplicate_ids.tsv": ["duplicate", "TP53"],
}


@pytest.mark.parametrize("compressed", [False, True])
def test_every_form_gives_the_clean_matrix(shared, heard, saved, compressed):
    forms = shared / "data" / "forms"
    clean = np.loadtxt(forms / "clean.tsv", skiprows=1, usecols=range(1, 6)).T
    manifest = json.loads((forms / "manifest.json").read_text())
    assert len(manifest) > 20
    for form in manifest:
        name, path = form["file"], forms / form["file"]
        if compressed and path.is_file():
            path = saved(gzip.compress(path.read_bytes()), f"{name}.gz".upper())
        table, notices = heard(pf.read_matrix, path, samples_in_rows="in_rows" in name)
        assert np.array_equal(table, clean), name
        assert list(table.columns) == form["feature_ids"], name
        assert list(table.index) == (form["sample_ids"] or [f"sample_{n}" for n in range(1, 6)])
        assert all(word in notices for word in SET_ASIDE.get(name, [])), name
        assert bool(notices) == (name in SET_ASIDE), name


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gct_truncated.gct", "line 2 promises 12 rows of data, but there are 9"),
        ("geo_empty_table.txt", r"table is empty \(line 9\)"),
        ("ragged_row.tsv", "line 5 .* has 5 cells, but the table has 6"),
        ("text_cell.tsv", "line 5, column 'ctrl_2': '#VALUE!' is not a number"),
    ],
)
def test_invalid_forms_are_refused_with_their_cause(shared, name, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        pf.read_matrix(shared / "data" / "forms" / "invalid" / name)


@pytest.mark.filterwarnings("ignore::pyfuthark.Notice")
def test_real_and_tiny_matrices_are_read_to_the_bit(shared):
    paths = [*shared.glob("data/*/matrix.tsv.gz"), *shared.glob("data/tiny/*/matrix.tsv")]
    assert len(paths) > 10
    for path in paths:
        expected = pd.read_csv(path, sep="\t", index_col=0, float_precision="round_trip").T
        table = pf.read_matrix(path)
        assert np.array_equal(table, expected.to_numpy(float), equal_nan=True), path
        assert list(table.index) == list(expected.index)
