"""The programs whose tables are known by their header."""

import re
from typing import NamedTuple

from pyfuthark.io.cells.rows import Rows
from pyfuthark.io.layout.names import plain

STRANDS = ("unstranded", "forward", "reverse")

_UNCOUNTED = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
# Rows that stand among the genes, also in tables that were merged since.
COUNTERS = {
    "htseq-count": [prefix + name for prefix in ("__", "") for name in _UNCOUNTED],
    "STAR": ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"],
}


class Exporter(NamedTuple):
    """Names match in any case and punctuation. In one, * stands for a sample's name."""

    name: str
    signature: str  # patterns, each of which matches the letters and digits of some column's name
    ids: tuple[str, ...] = ()  # the first of these that the file has
    # The first of these that the file has is the default. A file whose measures have no * holds
    # one sample. With none listed, every column of numbers but the facts is a sample.
    measures: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()  # columns that would otherwise pass for samples
    missing: tuple[float, ...] = ()
    flags: tuple[tuple[str, str, str], ...] = ()  # rows to set aside: column, its cell, a noun
    is_ragged: bool = False  # whether a row may lack its last cells when they are blank
    instead: str = ""  # what to give, if the table is not a matrix


_MAXQUANT = Exporter(
    "MaxQuant",
    "(majority)?proteinids",
    ids=("Protein IDs", "Majority protein IDs"),
    measures=(
        "LFQ intensity *",
        "Reporter intensity corrected *",
        "Reporter intensity *",
        "Ratio H/L normalized *",
        "Intensity *",
        "iBAQ *",
    ),
    facts=("iBAQ peptides", "Reporter intensity count *"),
    missing=(0,),
    is_ragged=True,
    flags=(
        ("Protein IDs", "(REV|CON)__.*", "reverse hit or contaminant"),
        ("Reverse", r"\+", "reverse hit"),
        ("Decoy", r"\+", "reverse hit"),
        ("Potential contaminant", r"\+", "contaminant"),
        ("Contaminant", r"\+", "contaminant"),
    ),
)
_DIA_NN = Exporter(
    "DIA-NN",
    "proteingroup|genes firstproteindescription|nproteotypicsequences",
    ids=("Protein.Group", "Genes"),
    facts=("N.Sequences", "N.Proteotypic.Sequences", "Proteotypic", "Precursor.Charge"),
    is_ragged=True,
)

# The first that fits is taken.
EXPORTERS = (
    _MAXQUANT,
    _MAXQUANT._replace(signature="sequence leadingrazorprotein", ids=("Sequence",)),
    Exporter(
        "DIA-NN",
        "run precursorid precursorquantity",
        instead="its pg_matrix.tsv: this is its main report, with a row for each run and precursor",
    ),
    _DIA_NN._replace(signature="precursorid strippedsequence", ids=("Precursor.Id",)),
    _DIA_NN,
    Exporter(
        "Spectronaut",
        "rfilename (pg|pep|eg|fg).*quantity.*",
        instead="a pivot report, with a column for each run: this one is in long form",
    ),
    Exporter(
        "TMT-Integrator",
        "index maxpepprob referenceintensity",
        ids=("Index",),
        facts=("NumberPSM", "Start", "End", "MaxPepProb", "ReferenceIntensity"),
    ),
    Exporter(
        "Proteome Discoverer",
        "accession (numberof)?(psms|uniquepeptides)|master|mw(in)?kda",
        ids=("Accession",),
        measures=(
            "Abundance: *",
            "Abundances (Normalized): *",
            "Abundances (Scaled): *",
            "Abundances (Grouped): *",
        ),
        facts=(
            "Abundance Ratio *",
            "Abundances (Grouped) CV *",
            "Abundances (Grouped) Count *",
            "Abundances (Grouped) Standard Error *",
        ),
    ),
    Exporter(
        "GenomeStudio",
        ".*avg(signal|beta).*",
        measures=("*.AVG_Beta", "*.AVG_Signal", "AVG_Signal-*", "AVG_Signal"),
    ),
    Exporter(
        "NanoString",
        "codeclass|classname (probe|gene)?name accession.*",
        ids=("Name", "Probe Name", "Gene Name"),
        flags=(
            ("Code Class", "Positive|Negative", "control probe"),
            ("Class Name", "Positive|Negative", "control probe"),
        ),
    ),
    Exporter(
        "Cufflinks",
        "trackingid classcode|.*status",
        ids=("tracking_id",),
        measures=("*_FPKM", "*_count", "FPKM"),
    ),
    Exporter(
        "MZmine", "rowmz", ids=("row ID", "row m/z"), measures=("* Peak area", "* Peak height")
    ),
    Exporter("MZmine", "id mz rt", ids=("id",), measures=("datafile:*:area", "datafile:*:height")),
    Exporter(
        "featureCounts",
        "geneid chr start end strand length",
        ids=("Geneid",),
        facts=("Chr", "Start", "End", "Strand", "Length"),
    ),
    Exporter("salmon", "name tpm numreads", ids=("Name",), measures=("NumReads", "TPM")),
    Exporter(
        "kallisto", "estcounts tpm", ids=("target_id", "gene_id"), measures=("est_counts", "tpm")
    ),
    Exporter(
        "RSEM",
        "geneid expectedcount tpm",
        ids=("allele_id", "transcript_id", "gene_id"),
        measures=("expected_count", "TPM", "FPKM"),
    ),
    Exporter("STAR", " ".join(STRANDS), measures=STRANDS),
    Exporter(
        "the GDC's STAR workflow",
        "unstranded strandedfirst strandedsecond",
        measures=("unstranded", "stranded_first", "stranded_second", "tpm_unstranded"),
    ),
)


def recognise(names: list[str]) -> Exporter | None:
    words = re.sub("[^a-z0-9\n]+", "", "\n".join(names).lower())
    for exporter in EXPORTERS:
        patterns = (f"(?m)^({pattern})$" for pattern in exporter.signature.split())
        if all(re.search(pattern, words) for pattern in patterns) and (
            not exporter.measures or sorted_by_template(exporter.measures, dict(enumerate(names)))
        ):
            if exporter.instead:
                raise ValueError(f"it is from {exporter.name}. Give {exporter.instead}")
            return exporter
    return None


def channel_totals(template: str, samples: dict[int, str]) -> list[int]:
    """Beside TMT channel 1 of each experiment, as "1 a" and "1 b", MaxQuant may put their sum."""
    channels = {match[0] for name in samples.values() if (match := re.match(r"\d+(?=\W)", name))}
    is_tmt = template.startswith("Reporter intensity")
    return [column for column, name in samples.items() if is_tmt and name in channels]


def star_header(rows: Rows, file_name: str) -> list[str] | None:
    """Names for the columns of STAR's gene counts, which have no header."""
    label, *counts = rows[0].cells()
    is_named = "readspergene" in file_name.lower() and all(map(str.isdecimal, counts))
    # Three samples side by side would differ in their unmapped reads.
    if len(counts) == 3 and (len(set(counts)) == 1 if label == "N_unmapped" else is_named):
        return ["gene", *STRANDS]
    return None


def sorted_by_template(
    templates: tuple[str, ...], names: dict[int, str]
) -> dict[str, dict[int, str]]:
    """For each template that fits some names, their columns and samples. The longest fit wins."""
    found: dict[str, dict[int, str]] = {template: {} for template in templates}
    left = dict(names)
    for template in sorted(templates, key=lambda template: -len(plain(template))):
        parts = re.findall(r"\*|[^\W_]+", template)
        pattern = r"[\W_]+".join("(.+?)" if part == "*" else part for part in parts)
        pattern += "" if template.endswith("*") else r"[\W_]*"
        fits = re.compile(pattern, re.IGNORECASE).fullmatch
        for column, name in list(left.items()):
            if match := fits(name):
                found[template][column] = match[1] if match.groups() else ""
                del left[column]
    return {template: columns for template, columns in found.items() if columns}
