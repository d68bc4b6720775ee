"""What the names of rows and columns suggest. `evidence` says whether the values agree."""

import re
import unicodedata
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.matrix import Mask, mask

_FEATURE = (
    "gene|probe|probeset|feature|transcript|tx|protein|peptide|peak|metabolite|compound|otu|asv|"
    "mirna|cpg|locus|marker|variable|tracking|target"
)
_SAMPLE = "sample|cell|patient|subject|specimen|library|run|geo"
_THING = f"{_FEATURE}|{_SAMPLE}|row"
_DATABASE = "(ensembl|entrez|ncbi)(gene)?|hgnc|hugo|refseq|uniprot|ilmn"
_LABEL = "id|identifier|name|symbol|accession|number|no|barcode"
_SURE_ID = f"({_THING}|{_DATABASE})({_LABEL})s?|{_DATABASE}|id|identifier|idref|unnamed0"

# What a table's first cell may say that its rows are.
OF_SAMPLES = f"({_SAMPLE}|cellline|donor|participant|individual|animal|file)s?({_LABEL}|code)?s?"
OF_FEATURES = f"({_FEATURE}|{_DATABASE}|symbol|idref).*"

# Names that no sample would have.
FEATURE_FACT = (
    "(gene|transcript|tx|exon|exonic|feature|eff|effective)?length(bp|kb)?|"
    "chr|chrom|chromosome(name)?|seqnames?|strand|(gene|tx|chrom)(start|end)(bp)?|"
    "(start|end)pos(ition)?|gc(content|percent)|percentagegenegccontent|"
    "(gene)?(description|biotype)|taxid|gweight|notes?|comments?|"
    "basemean|aveexpr|logcpm|log2?(fc|foldchange)|foldchange|lfcse|"
    rf"(adj)?[pq]val(ue)?|padj|fdr|.*detectionp(val|value)?\d*|{_SURE_ID}"
)
# Names that no feature would have.
SAMPLE_FACT = f"rin|sizefactors?|eweight|lib(rary)?size|{_SURE_ID}"

# Everyday names, which samples and features do have: two time points, or germinal centre cells.
ID = (
    f"{_SURE_ID}|({_THING})s?|{_LABEL}|names|symbols|index|(hybridization|compositeelement)ref|"
    "mz|wavelength"
)
ENDS_IN_ID = "[ _.](?i:ids?)$"  # of the name as written, since a lipid is no id
SELDOM_A_SAMPLE = (
    "(gene|probe|probeset|feature|transcript|locus|otu|asv|row|accession)s?|index|mz|wavelength"
)
PLACE = "start|end|stop|position|width"
MAYBE_FEATURE_FACT = f"{PLACE}|gc|stat|mz|wavelength"
MAYBE_SAMPLE_FACT = (
    "batch|age|sex|gender|group|class|label|cluster|condition|treatment|replicate|"
    f"time|timepoint|dose|{ID}"
)
SYMBOLS = "(gene|hugo|hgnc|mgi)?symbols?|(external|associated)?(gene|feature)(short)?names?"
PROBABILITY = r".*(detection|pval|pvalue)\d*"
SUMMARY = (
    "(grand|sub|row|col|column)?(total|sum|combined|mean|average|avg|median)s?(count|read)?s?|"
    "stdev|stddev|variance"
)
AVERAGE = r"(^|[^A-Za-z])(?i:mean|average|avg|median|sd|stdev|sem)([^A-Za-z]|$)"


def plain(name: str) -> str:
    """Letters and digits alone, so that `Gene ID`, `gene_id` and `Gene.Id` are one name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def is_named(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, plain(name)))


def all_named(pattern: str, names: pa.Array) -> Mask:
    """`is_named` for many at once."""
    words = pc.replace_substring_regex(pc.utf8_lower(names), r"[^\pL\pN]", "")
    return mask(pc.match_substring_regex(words, f"^({pattern})$"))


def names_ids(name: str) -> bool:
    return is_named(ID, name)


def stem(name: str) -> str:
    """The name without what numbers it: `ctrl_1` and `ctrl_2` have one stem, as do `koA`, `koB`."""
    return re.sub(r"\d+|(?<![^\W_])[^\W_]$|(?<=[a-z])[A-Z]$", "", name)


def named_like(usual: list[str]) -> Callable[[str], bool]:
    """A test of whether a name belongs with these, by how it starts, ends or is numbered."""

    def traits(name: str) -> set[tuple[str, str]]:
        shape = re.sub(r"[^\W\d_]+", "a", re.sub(r"\d+", "0", name))
        found = {("stem", stem(name)), ("start", name[:3]), ("end", name[-4:])}
        found |= {("code", str(len(name)))} if re.fullmatch(r"[A-Z\d]{6,}", name) else set()
        return found | {("shape", shape)} if "0" in shape else found

    known = {trait for name in usual for trait in traits(name)}
    are_numbered = 2 * sum(bool(re.search(r"\d", name)) for name in usual) > len(usual)
    return lambda name: bool(traits(name) & known) or (are_numbered and name[-1:].isdigit())
