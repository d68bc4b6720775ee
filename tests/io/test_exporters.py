"""Each exporter's header, as its own documentation or source has it."""

import numpy as np
import pytest

import pyfuthark as pf

# The header, a row in which the samples are A and B, and the maker and samples to expect.
TABLES = [
    (
        "Majority.protein.IDs;Score;iBAQ.peptides;iBAQ;iBAQ.a;iBAQ.b;id",
        "ID;30.5;12;99;A;B;0",
        "MaxQuant: a, b",
    ),
    (
        "Protein IDs;Reporter intensity corrected 1 x;Reporter intensity corrected 2 x;"
        "Reporter intensity corrected 1;Reporter intensity 1 x;Reporter intensity count 1 x",
        "ID;A;B;7;2;99",
        "MaxQuant: 1 x, 2 x",
    ),
    (
        "Sequence;Mass;Leading razor protein;Intensity a;Intensity b;Evidence IDs",
        "ID;900.4;P1;A;B;7",
        "MaxQuant: a, b",
    ),
    (
        "Protein.Group;Proteotypic;Stripped.Sequence;Precursor.Charge;Precursor.Id;a.d;b.d",
        "P1;1;AAK;2;ID;A;B",
        "DIA-NN: a.d, b.d",
    ),
    ("Genes;N.Sequences;N.Proteotypic.Sequences;a;b", "ID;3;2;A;B", "DIA-NN: a, b"),
    (
        "Master;Accession;# PSMs;Abundance Ratio: (b) / (a);Abundances (Normalized): F1: Sample;"
        "Abundance: F1: Sample;Abundance: F2: Sample",
        "Master Protein;ID;9;1.5;70;A;B",
        "Proteome Discoverer: F1: Sample, F2: Sample",
    ),
    (
        "Proteins Unique Sequence ID;Accession;Number of PSMs;Abundances Grouped a;"
        "Abundances Grouped b;Abundances Grouped CV in Percent a",
        "-661;ID;9;A;B;12.5",
        "Proteome Discoverer: a, b",
    ),
    (
        "TargetID;MIN_Signal-a;AVG_Signal-a;MIN_Signal-b;AVG_Signal-b",
        "ID;1;A;1;B",
        "GenomeStudio: a, b",
    ),
    (
        "ID_REF;a.AVG_Signal;a.Detection Pval;b.AVG_Signal;b.Detection Pval",
        "ID;A;0.1;B;0.2",
        "GenomeStudio: a.AVG_Signal, b.AVG_Signal",
    ),
    ("CodeClass;Name;Accession;a;b", "Endogenous;ID;NM_1;A;B", "NanoString: a, b"),
    (
        "tracking_id;a_count;a_count_variance;a_status;b_count;b_count_variance;b_status",
        "ID;A;9;OK;B;9;OK",
        "Cufflinks: a, b",
    ),
    (
        "row ID;row m/z;a.mzML Peak RT;a.mzML Peak height;b.mzML Peak RT;b.mzML Peak height;",
        "ID;150.1;2.5;A;2.5;B;",
        "MZmine: a.mzML, b.mzML",
    ),
    (
        "id;area;rt;mz;datafile:a.mzML:area;datafile:a.mzML:height;datafile:b.mzML:area",
        "ID;9;2.5;150.1;A;7;B",
        "MZmine: a.mzML, b.mzML",
    ),
    (
        "Protein IDs;Intensity;Intensity L;Intensity H;Intensity a;Intensity L a;Intensity H a",
        "ID;9;4;5;9;A;B",
        "MaxQuant: L a, H a",
    ),
    (
        "Index;Spectrum Number;MaxPepProb;ReferenceIntensity;a;b;RefInt_pool1;RefDInt_pool1",
        "ID;3;1;20.5;A;B;20.1;20.2",
        "TMT-Integrator: a, b",
    ),
    ("Geneid;Chr;Start;End;Strand;Length;a;b", "ID;1;5;9;+;5;A;B", "featureCounts: a, b"),
]

# Each holds the samples a, with 1.5 and 30, and b, with 0 and 40.5.
WHOLE_FILES = {
    "FragPipe: proteins": (
        "Protein;Protein ID;Protein Length;Combined Spectral Count;a Spectral Count;"
        "b Spectral Count;a Intensity;b Intensity;a MaxLFQ Intensity;b MaxLFQ Intensity\n"
        "sp|P1;P1;90;3;1;2;7;8;1.5;0\nsp|P2;P2;80;4;2;2;7;8;30;40.5\n",
        "P1 P2",
    ),
    "FragPipe: ions": (
        "Peptide Sequence;Modified Sequence;Prev AA;M/Z;Charge;Protein ID;a Spectral Count;"
        "a Intensity;b Intensity\nAK;AK;R;99.1;2;P1;1;1.5;0\nAK;AK;R;66.4;3;P1;1;30;40.5\n",
        "AK/2 AK/3",
    ),
    "DIA-NN: sites": (
        "Protein;Protein.Names;Gene.Names;Residue;Site;Sequence;a;b\n"
        "P1;A_HUMAN;A;S;15;AASK;1.5;0\nP1;A_HUMAN;A;T;70;AATK;30;40.5\n",
        "P1_S15 P1_T70",
    ),
    "MZmine": ("row ID;row m/z;a Peak area;b Peak area\n1;99.1;1.5;0\n2;66.4;30;40.5\n", "1 2"),
    "XCMS": (
        "mzmed;mzmin;mzmax;rtmed;rtmin;rtmax;npeaks;KO;WT;ms_level;a;b\n"
        "FT1;99.1;99;99.2;50;49;51;2;1;0;1;1.5;0\nFT2;66.4;66;67;70;69;71;2;1;1;1;30;40.5\n",
        "FT1 FT2",
    ),
    "MS-DIAL": (
        ";;Class;1;1;NA\n;;File type;Sample;QC;NA\n;;Injection order;1;2;NA\n"
        ";;Batch ID;1;1;Average\n"
        "Alignment ID;Average Rt(min);MS/MS spectrum;a;b;1\n"
        "0;2.5;;1.5;0;0.75\n1;3;9:1;30;40.5;35\n",
        "0 1",
    ),
    "Progenesis": (
        ";;;Normalised abundance;;Raw abundance;\n;;;ctl;trt;ctl;trt\n"
        "Compound;m/z;Retention time (min);a;b;a;b\nc1;99.1;2;1.5;0;7;8\nc2;66.4;3;30;40.5;9;6\n",
        "c1 c2",
    ),
    "Perseus": (
        "a;b;Peptides;Protein IDs\n#!{Type}E;E;N;T\n#!{N:Mass}60.3;64\n#!{C:Arm}x;y;;\n"
        "1.5;0;3;P1\n30;40.5;9;P2\n",
        "P1 P2",
    ),
    "Olink: wide": (
        "NPX data;;;;\nAssay;IL6;IL8;Plate ID;QC Deviation from median\nOlinkID;OID1;OID2;;\n"
        "a;1.5;30;p1;0.1\nb;0;40.5;p1;0.2\n\nLOD;1;2;;\nNormalization;IPC;IPC;;\n",
        "OID1 OID2",
    ),
    "Olink: long": (
        "SampleID;OlinkID;LOD;NPX\na;OID1;1;1.5\nb;OID1;1;0\na;OID2;1;30\nb;OID2;1;40.5\n",
        "OID1 OID2",
    ),
    "NanoString: the RCC collector": (
        "File name;;;a;b\nLane ID;;;1;2\nCode Class;Name;Accession;31;40\n"
        "Endogenous;Ahrr;N1;1.5;0\nEndogenous;Bbs2;N2;30;40.5\n",
        "Ahrr Bbs2",
    ),
    "deepTools": (
        "#'chr';'start';'end';'a';'b'\n19;0;50;1.5;0\n19;50;100;30;40.5\n",
        "19:0-50 19:50-100",
    ),
    "DEXSeq": ("exon;a;b\nG:001;1.5;0\nG:002;30;40.5\n_empty;9;9\n_lowaqual;8;7\n", "G:001 G:002"),
}

MAXQUANT = """\
Protein IDs;Gene names;Intensity a;Intensity b;LFQ intensity a;LFQ intensity b;\
Reverse;Potential contaminant
P1;ALB;10;20;0;21
REV__P2;;30;40;31;41;+
CON__P3;;50;60;51;61;;+
P4;MYC;70;0;71;81;;
""".replace(";", "\t")


@pytest.mark.parametrize(("header", "row", "expected"), TABLES)
def test_an_exporter_s_table_gives_its_samples(read, header, row, expected):
    values = {"11": ("100.5", "200"), "12": ("300", "400.25")}
    rows = [
        ";".join({"ID": id, "A": a, "B": b}.get(cell, cell) for cell in row.split(";"))
        for id, (a, b) in values.items()
    ]
    table, notices = read("\n".join([header, *rows]).replace(";", "\t"))
    maker, _, samples = expected.partition(": ")
    assert f"recognised a table from {maker}" in notices
    assert table.to_dict("split") == {
        "index": samples.split(", "),
        "columns": ["11", "12"],
        "data": [[100.5, 300], [200, 400.25]],
    }


def test_maxquant_s_zeros_flags_and_short_rows(read):
    table, notices = read(MAXQUANT)
    assert np.array_equal(table, [[np.nan, 71], [21, 81]], equal_nan=True)
    assert table.attrs["symbols"] == {"P1": "ALB", "P4": "MYC"}
    assert all(word in notices for word in ("reverse hits: 'REV__P2'", "contaminants: 'CON__P3'"))
    assert read(MAXQUANT, only=["*", "CON__P3"])[0].shape == (2, 3)
    with pytest.raises(ValueError, match="has 6 cells, but the table has 8"):
        read(MAXQUANT[:-4])


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({"measure": "intensity"}, {"a": 10, "b": 20}),
        ({"measure": "LFQ", "exclude": ["a"]}, {"b": 21}),
        ({"only": ["*b"]}, {"b": 21}),
        ({"exclude": ["LFQ intensity a"]}, {"b": 21}),
    ],
)
def test_samples_are_matched_as_written_or_as_read(read, options, first):
    assert read(MAXQUANT, **options)[0]["P1"].to_dict() == first


def test_a_measure_that_the_file_lacks(read):
    with pytest.raises(ValueError, match=r"'iBAQ', .* it has 'LFQ intensity', 'Intensity'"):
        read(MAXQUANT, measure="iBAQ")


def test_maxquant_s_proteins_that_only_a_site_identifies(read):
    text = "Protein IDs,Intensity a,Intensity b,Only identified by site\nP1,1,2,\nP2,3,4,+\n"
    assert list(read(text)[0].columns) == ["P1"]


@pytest.mark.parametrize("kind", ["Positive", "Ligation", "SpikeIn", "Purification", "Binding"])
def test_nanostring_s_controls_are_not_genes(read, kind):
    text = f"Code Class,Name,Accession,a,b\n{kind},POS_A,E1,9,8\nHousekeeping,ACTB,N1,1,2\n"
    table, notices = read(text)
    assert list(table.columns) == ["ACTB"]
    assert "controls: 'POS_A'" in notices


def test_dia_nn_s_long_report_is_read_only_on_request(saved, heard, advised):
    header = "Run,Protein.Group,Precursor.Id,Precursor.Quantity,PG.MaxLFQ\n"
    path = saved(header + "a,P1,AAK2,5.5,12\na,P1,CCK2,7,12\nb,P1,AAK2,1,0\n")
    (offer,) = advised(path, r"Give its pg_matrix\.tsv")
    assert np.array_equal(heard(pf.read_matrix, path, **offer)[0], [[12], [np.nan]], True)


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_an_exporter_s_whole_file(read, name):
    text, features = WHOLE_FILES[name]
    table, notices = read(text.replace(";", "\t"))
    assert name.partition(":")[0] in notices
    assert (list(table.index), list(table.columns)) == (["a", "b"], features.split())
    second = np.nan if "0 is missing" in notices else 0
    assert np.array_equal(table, [[1.5, 30], [second, 40.5]], equal_nan=True)
    assert np.isnan(second) == name.startswith(("FragPipe", "DIA-NN", "MZmine", "MaxQuant"))


def test_tmt_integrators_reference_is_not_a_sample(read):
    header = "Index,NumberPSM,Gene,MaxPepProb,ReferenceIntensity,a,b\n"
    table, notices = read(f"{header}Z1,12,GA,1,20.5,20.1,20.9\nZ2,3,GB,0.99,17.2,17.4,17\n")
    assert table.to_dict("index") == {"a": {"Z1": 20.1, "Z2": 17.4}, "b": {"Z1": 20.9, "Z2": 17}}
    assert "TMT-Integrator" in notices


def test_spectronauts_long_report_is_refused_and_its_pivot_is_read(read):
    with pytest.raises(ValueError, match=r"Spectronaut.* Give a pivot report"):
        read("R.FileName,PG.ProteinGroups,PG.Quantity\na,Z1,5.5\nb,Z1,6.5\n")
    pivot = "PG.ProteinGroups,[1] a.PG.Quantity,[2] b.PG.Quantity\nZ1,5.5,6.5\nZ2,1.5,2\n"
    assert read(pivot)[0].shape == (2, 2)
