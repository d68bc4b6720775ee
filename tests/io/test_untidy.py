"""Files as people save and edit them give what the clean file gives."""

import bz2
import gzip
import lzma
import re

import numpy as np
import pytest

import pyfuthark as pf

CLEAN = """\
gene,a1,a2,b1
TP53,120.5,98,143
GAPDH,15230,12011.25,18764
MYC,450,0,-512
XIST,0,3,733
CD19,12,7,4
"""
HEADER, *BODY = CLEAN.splitlines()
VALUES = [[120.5, 15230, 450, 0, 12], [98, 12011.25, 0, 3, 7], [143, 18764, -512, 733, 4]]
TABS = CLEAN.replace(",", "\t")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def lines(*rows):
    return "\n".join(rows) + "\n"


def with_column(name, cells, at):
    rows = [row.split(",") for row in (HEADER, *BODY)]
    for row, cell in zip(rows, [name, *cells], strict=True):
        row.insert(at, str(cell))
    return lines(*map(",".join, rows))


def grouped(text, mark):
    return re.sub(r"(\d\d)(\d{3})", rf"\1{mark}\2", text)


QUIET = {
    "tabs": TABS,
    "semicolons and decimal commas": EUROPEAN,
    "tabs and decimal commas": TABS.replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "aligned with spaces": "  " + CLEAN.replace(",", "    "),
    "pipes": CLEAN.replace(",", "|"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "UTF-8 with a BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": TABS.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
    "blank rows": lines("", HEADER, "  ", *BODY[:2], ",,,", *BODY[2:], "", ",,,"),
    "stray spaces": CLEAN.replace(",", " , "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "spaces around quotes": re.sub(r"[^,\n]+", r' "\g<0>" ', CLEAN),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": lines(HEADER, *(f"{row}," for row in BODY)),
    "a trailing separator in the header": lines(f"{HEADER},", *BODY),
    "starting in column B": lines(*(f",{row}" for row in (HEADER, *BODY))),
    "an empty column": with_column("", [""] * 5, 2),
    "a header one cell short": lines("a1,a2,b1", *BODY),
    "a short header and trailing separators": lines("a1,a2,b1,", *(f"{row}," for row in BODY)),
    "a commented header": "#" + CLEAN,
    "ids last": lines(*(re.sub("(.*?),(.*)", r"\2,\1", row) for row in (HEADER, *BODY))),
    "exponents and signs": CLEAN.replace("15230", "+1.523E+04").replace("-", "\N{MINUS SIGN}"),
    "thousands commas": grouped(TABS, ","),
    "thousands points": grouped(EUROPEAN, "."),
    "thousands spaces": grouped(EUROPEAN, "\N{NO-BREAK SPACE}"),
    "thousands apostrophes": grouped(CLEAN, "'"),
}

ANNOUNCED = {
    "a title": (lines("Liver study, 2024", "", HEADER, *BODY), "Liver study"),
    "a padded title": (lines("Liver study,,,", ",,,", HEADER, *BODY), "Liver study"),
    "export details": (lines("Samples:,3,,", "Date:,2024-01-05,,", HEADER, *BODY), "Samples:"),
    "a hint for Excel": ("sep=;\n" + EUROPEAN, "sep="),
    "groups above the header": (lines(",ctrl,ctrl,drug", HEADER, *BODY), "ctrl"),
    "units": (lines(HEADER, ",TPM,TPM,TPM", *BODY), "TPM"),
    "dashes for units": (lines(HEADER, ",-,-,-", *BODY), "line 2"),
    "a batch row": (lines(HEADER, "Batch,1,2,1", *BODY), "Batch"),
    "a repeated header": (lines(HEADER, *BODY[:2], HEADER, *BODY[2:]), "line 4"),
    "a comment": (lines(HEADER, *BODY[:2], "# checked to here", *BODY[2:]), "checked"),
    "a section heading": (lines(HEADER, *BODY[:2], "Other genes,,,", *BODY[2:]), "Other genes"),
    "a footer": (lines(HEADER, *BODY, "", "Exported by the core", "Rows:,5"), "Exported"),
    "a padded footer": (lines(HEADER, *BODY, "Source,the core,,"), "Source"),
    "summary rows": (
        lines(HEADER, *BODY, "Grand Total,15812.5,12119.25,19132", "MEAN,3162.5,2423.85,3826.4"),
        "Grand Total",
    ),
    "a total in German": (lines(HEADER, *BODY, "Summe,15812.5,12119.25,19132"), "Summe"),
    "STAR's counters": (lines(HEADER, "N_unmapped,9,9,9", "N_noFeature,8,8,8", *BODY), "N_unm"),
    "a total column": (with_column("Total", np.sum(VALUES, axis=0), 4), "Total"),
    "gene lengths": (with_column("Gene Length", range(5), 4), "Gene Length"),
    "Entrez ids": (with_column("ENTREZ_GENE_ID", range(5), 1), "ENTREZ"),
    "chromosomes": (with_column("chr", [1, 2, "X", 4, 5], 1), "chr"),
    "p-values": (with_column("a1.Detection Pval", [0.1] * 5, 2), "Detection"),
    "calls": (with_column("call", "PPAMP", 2), "call"),
    "one remark": (with_column("Seen by", ["", "", "me", "", ""], 4), "Seen by"),
    "row numbers": (with_column("", range(1, 6), 0), "column 1"),
    "a second table's ids": (with_column("gene", [r.split(",")[0] for r in BODY], 3), "gene"),
    "prose": (with_column("about", ['"a, b"', '5" end', '"two\nlines"', '"open', "c"], 1), "about"),
    "Markdown": (
        lines(*(f"| {row.replace(',', ' | ')} |" for row in (HEADER, "---,---,---,---", *BODY))),
        "---",
    ),
}


def assert_clean(table):
    assert list(table.index) == ["a1", "a2", "b1"]
    assert list(table.columns) == ["TP53", "GAPDH", "MYC", "XIST", "CD19"]
    assert table.to_numpy().tolist() == VALUES
    assert set(table.dtypes) == {np.dtype("float64")}


@pytest.mark.parametrize("name", QUIET)
def test_another_way_of_writing_changes_nothing(read, name):
    table, notices = read(QUIET[name])
    assert_clean(table)
    assert not notices


@pytest.mark.parametrize("name", ANNOUNCED)
def test_what_is_not_data_is_set_aside_and_named(read, name):
    text, word = ANNOUNCED[name]
    table, notices = read(text)
    assert_clean(table)
    assert "set aside" in notices
    assert word in notices


@pytest.mark.parametrize("spelling", ["", " ", "NA", "na", "NaN", "N/A", "#N/A", "null", "-", "."])
@pytest.mark.parametrize("text", [CLEAN, EUROPEAN])
def test_missing_values(read, text, spelling):
    table, _ = read(text.replace("98", spelling).replace("733", spelling))
    expected = np.where(np.isin(VALUES, [98, 733]), np.nan, VALUES)
    assert np.array_equal(table, expected, equal_nan=True)


@pytest.mark.parametrize("gap", ["", "NA"])
def test_rows_of_gaps_at_either_end_are_data(read, gap):
    gaps = f"{gap},{gap},{gap}"
    table, _ = read(lines(HEADER, f"first,{gaps}", f"second,{gap},1,{gap}", *BODY, f"last,{gaps}"))
    assert list(table.columns[[0, 1, -1]]) == ["first", "second", "last"]
    assert table.isna().sum().tolist() == [3, 2, 0, 0, 0, 0, 0, 3]


@pytest.mark.parametrize("gene", ["Total", "IDS", "time", "#N/A", "NA", "007", "1e5", "gene"])
def test_a_gene_with_an_odd_name_is_data(read, gene):
    table, _ = read(CLEAN.replace("MYC", gene))
    assert table[gene].tolist() == [450, 0, -512]


@pytest.mark.parametrize("samples", ["Start,Middle,End", "GC,B,T", "1,2,3", "01,02,x", "NA,b,c"])
@pytest.mark.parametrize("corner", ["gene,", "Probe Set ID,", ","])
def test_samples_with_odd_names_are_data(read, corner, samples):
    table, _ = read(lines(corner + samples, *BODY))
    assert list(table.index) == samples.split(",")
    assert table.to_numpy().tolist() == VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_survive(read, encoding):
    table, notices = read(CLEAN.replace("a1", "contrôle_5µM").encode(encoding))
    assert table.index[0] == "contrôle_5µM"
    assert ("--encoding" in notices) == (encoding == "cp1252")


@pytest.mark.parametrize(("encoding", "name"), [("windows-1251", "опыт"), ("shift_jis", "対照")])
def test_any_other_encoding_can_be_named(read, encoding, name):
    table, notices = read(CLEAN.replace("a1", name).encode(encoding), encoding=encoding)
    assert (table.index[0], notices) == (name, "")


@pytest.mark.parametrize("name", ["\N{GREEK CAPITAL LETTER DELTA}F508", "TNF\u03b1", "对照"])
def test_utf8_is_never_taken_for_another_encoding(read, name):
    assert read(CLEAN.replace("a1", name))[0].index[0] == name


@pytest.mark.parametrize("content", [CLEAN, lzma.compress(CLEAN.encode())])
def test_the_content_and_not_the_name_says_how_a_file_is_compressed(saved, content):
    assert_clean(pf.read_matrix(saved(content, "matrix.csv.gz")))


def test_utf16_with_no_mark_is_asked_about(saved, advised):
    path = saved(CLEAN.encode("utf-16-le"))
    assert_clean(pf.read_matrix(path, **advised(path)[0]))


def test_ids_lose_only_what_cannot_be_seen(read):
    table, _ = read(CLEAN.replace("a1", "e\u0301\u200b").replace("MYC", "MYC\0"))
    assert (table.index[0], table.columns[2]) == ("é", "MYC")


def test_samples_in_rows_keep_their_genes_and_lose_their_covariates(read):
    text = "sample,group,batch,GC,IDS,MAX,age\ns1,x,1,5,6,7,40\ns2,y,2,8,9,1,50\nMean,,1,6,7,4,45\n"
    table, notices = read(text, samples_in_rows=True)
    assert table.to_dict("split") == {
        "index": ["s1", "s2"],
        "columns": ["GC", "IDS", "MAX"],
        "data": [[5, 6, 7], [8, 9, 1]],
    }
    assert all(word in notices for word in ("group", "batch", "age", "Mean"))


def test_bare_numbers_get_numbered_ids(read):
    table, notices = read("# from savetxt\n1.5 2.5\n3.5 4.5\n5.5 0.5\n")
    assert table.loc["sample_2"].to_dict() == {"feature_1": 2.5, "feature_2": 4.5, "feature_3": 0.5}
    assert "no header" in notices
    assert "no column of ids" in notices


def test_a_last_gene_that_is_named_like_a_plural_is_data(read):
    assert read(CLEAN.replace("CD19", "IDS"))[0].columns[-1] == "IDS"


def test_a_first_column_named_like_the_samples_is_a_sample(read):
    table, _ = read("s1,s2,s3\n1,2,3\n4,5,9\n")
    assert table.to_numpy().tolist() == [[1, 4], [2, 5], [3, 9]]


def test_duplicate_and_blank_ids_are_kept_and_named(read):
    table, notices = read(CLEAN.replace("a2", "a1").replace("MYC", "").replace("XIST", "2-Sep"))
    assert table.to_numpy().tolist() == VALUES
    assert all(word in notices for word in ("duplicate sample id: 'a1'", "blank id", "'2-Sep'"))
