"""A file for each sample."""

import gzip

import pytest

import pyfuthark as pf
from pyfuthark.io import joining

STAR = "N_unmapped 5 5 5\nN_multimapping 2 2 2\nN_noFeature 3 90 4\nN_ambiguous 1 0 1\n"
# Each program's file name, its first lines, and a row.
MAKES = {
    "htseq-count": ("{}.htseq.counts.txt.gz", "__no_feature 7\n", "{id} {n}"),
    "featureCounts": (
        "{}_featureCounts.txt",
        "# Program:featureCounts\nGeneid Chr Start End Strand Length x.bam\n",
        "{id} 1 5 9 + 5 {n}",
    ),
    "salmon": ("{}/quant.sf", "Name Length EffectiveLength TPM NumReads\n", "{id} 9 7.5 0.5 {n}"),
    "kallisto": (
        "{}/out/abundance.tsv",
        "target_id length eff_length est_counts tpm\n",
        "{id} 9 7.5 {n} 0.5",
    ),
    "RSEM": (
        "{}.genes.results",
        "gene_id transcript_id(s) length effective_length expected_count TPM FPKM\n",
        "{id} t1,t2 9 7.5 {n} 0.5 0.25",
    ),
    "STAR": ("{}_ReadsPerGene.out.tab", STAR, "{id} 999 1 {n}"),
}
COUNTS = {"ko.1": {"g1": 100, "g2": 200}, "wt_1": {"g2": 400, "g1": 300}}


@pytest.fixture
def folder(tmp_path):
    def save(make, counts=COUNTS, row=None):
        name, top, usual = MAKES[make]
        for sample, genes in counts.items():
            rows = ((row or usual).format(id=id, n=n) + "\n" for id, n in genes.items())
            text = (top + "".join(rows)).replace(" ", "\t").encode()
            path = tmp_path / name.format(sample)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
        return tmp_path

    return save


@pytest.mark.parametrize("make", MAKES)
def test_a_folder_or_its_files_are_joined_on_id(folder, heard, saved, make):
    files = sorted(file for file in folder(make).rglob("*") if file.is_file())
    saved("Counted on 3 May\n", "README.txt")
    saved("sample,dose\nko.1,5\nwt_1,0\n", "samples.csv")
    saved("Status\tx.bam\nAssigned\t5\n", "ko.1_featureCounts.txt.summary")
    table, notices = heard(pf.read_matrix, folder(make))
    assert table.to_dict("index") == COUNTS
    assert make in notices
    backwards, _ = heard(pf.read_matrix, files[::-1])
    assert backwards.equals(table.iloc[::-1, ::-1])


@pytest.mark.parametrize("make", ["salmon", "kallisto", "RSEM", "STAR"])
def test_one_sample_s_measures_are_never_samples(folder, heard, make):
    file = folder(make) / MAKES[make][0].format("wt_1")
    with pytest.raises(ValueError, match=f"one sample from {make}.* Give the folder"):
        pf.read_matrix(file)
    table, _ = heard(pf.read_matrix, file, measure="forward" if make == "STAR" else "TPM")
    assert table.to_numpy().tolist() == [[1, 1] if make == "STAR" else [0.5, 0.5]]


def test_htseq_s_ids_may_be_numbers(heard, saved):
    files = [saved(f"7157\t{n}\n60\t4\n2597\t8\n__no_feature\t9\n", f"s{n}.txt") for n in (1, 2)]
    assert heard(pf.read_matrix, files)[0]["7157"].to_dict() == {"s1": 1, "s2": 2}


def test_a_sample_s_folder_without_its_file_is_named(folder, heard):
    (folder("salmon") / "failed").mkdir()
    assert "1 folder with no quant.sf: 'failed'" in heard(pf.read_matrix, folder("salmon"))[1]


def test_pasted_quantifications_give_their_counts(read):
    text = "Name,TPM,NumReads,Name,TPM,NumReads\nt1,0.5,7,t1,0.25,9\n"
    assert read(text)[0].to_numpy().tolist() == [[7], [9]]


def test_rsem_s_isoforms_go_by_transcript(heard, saved):
    text = "transcript_id\tgene_id\tlength\texpected_count\tTPM\nt1\tg\t9\t5\t1\nt2\tg\t9\t6\t1\n"
    table, _ = heard(pf.read_matrix, [saved(text, "a.isoforms.results")])
    assert table.to_dict("index") == {"a": {"t1": 5, "t2": 6}}


def test_three_samples_pasted_from_star_are_three_samples(read):
    assert read("N_unmapped\t5\t9\t7\ng1\t10\t30\t20\ng2\t9\t2\t4\n")[0].shape == (3, 2)


@pytest.mark.parametrize(
    ("row", "kind"), [("{id} 999 {n} 1", "forward"), ("{id} {n} 50 52", "unstranded")]
)
def test_star_s_strand_is_worked_out_and_announced(folder, heard, row, kind):
    table, notices = heard(pf.read_matrix, folder("STAR", row=row))
    assert table.to_dict("index") == COUNTS
    assert f"took the libraries for '{kind}'" in notices


def test_a_strand_that_is_unclear_is_asked_for(folder, heard):
    folder("STAR")
    mixed = folder("STAR", {"x": {"g1": 5, "g2": 6}}, row="{id} 999 70 {n}")
    with pytest.raises(ValueError, match=r"strand is unclear.*x_ReadsPerGene.*--measure"):
        pf.read_matrix(mixed)
    assert heard(pf.read_matrix, mixed, measure="reverse")[0]["g1"].tolist() == [100, 300, 5]


def test_files_that_disagree_are_named_and_can_be_left_out(folder, heard):
    path = folder("salmon", COUNTS | {"x": {"g1": 1, "g3": 2}, "y": {"g1": 1}})
    cause = r"x/quant\.sf differs from .*lacks 1 id \('g2'\) and adds 1 id \('g3'\).*y/quant\.sf"
    with pytest.raises(ValueError, match=cause):
        pf.read_matrix(path)
    table, _ = heard(pf.read_matrix, path, exclude=["[xy]", "g2"])
    assert table.to_dict("list") == {"g1": [100, 300]}
    with pytest.raises(ValueError, match=r"'z', given as --only.* matches nothing$"):
        pf.read_matrix(path, only=["z"])


def test_what_cannot_be_joined(folder, saved):
    path = folder("salmon")
    one, matrix = path / "wt_1" / "quant.sf", saved("id,a,b\ng1,1,2\ng2,3,4\n", "m.csv")
    for given, cause in [
        ([one, matrix], r"m\.csv: it has 2 columns of numbers, 'a', 'b', but should hold one"),
        ([one, saved("g1,5\ng2,6\n", "h.txt")], "not from one program"),
        ([one, saved("", "failed.sf")], r"failed\.sf: it is empty"),
        ([one, one], "of one sample"),
        ([], "list of files is empty"),
        (folder("STAR"), "several makes"),
    ]:
        with pytest.raises(ValueError, match=cause):
            pf.read_matrix(given)


@pytest.mark.parametrize("make", ["htseq-count", "featureCounts", "salmon"])
def test_files_alike_have_their_layout_worked_out_once(folder, heard, monkeypatch, make):
    counts, seen, find = (
        {f"s{n}": {"g1": n, "g2": 9 + n} for n in range(5)},
        [],
        joining.find_layout,
    )
    monkeypatch.setattr(joining, "find_layout", lambda *given: seen.append(given) or find(*given))
    assert heard(pf.read_matrix, folder(make, counts))[0].to_dict("index") == counts
    assert len(seen) == 1


def test_a_file_with_its_columns_in_another_order_is_not_taken_for_its_neighbour(saved, heard):
    files = [
        saved("Name,TPM,NumReads\nt1,1,7\n", "a.sf"),
        saved("Name,NumReads,TPM\nt1,9,2\n", "b.sf"),
    ]
    assert heard(pf.read_matrix, files)[0]["t1"].tolist() == [7, 9]
