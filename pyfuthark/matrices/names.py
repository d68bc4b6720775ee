"""What the names of rows and columns say about their content."""

import re
import unicodedata

_THING = (
    "gene|probe|probeset|feature|transcript|tx|protein|peptide|peak|metabolite|compound|otu|asv|"
    "mirna|cpg|locus|marker|variable|tracking|target|row|sample|cell|patient|subject|specimen|"
    "library|run|ensembl|ensemblgene|entrez|entrezgene|ncbi|ncbigene|hgnc|hugo|refseq|uniprot|"
    "ilmn|geo"
)
_LABEL = "id|identifier|name|symbol|accession|number|no|barcode"
_ID = re.compile(
    f"({_THING})(s|({_LABEL})s?)?|{_LABEL}|names|symbols|idref|index|unnamed0|hybridizationref|"
    "compositeelementref|mz|wavelength"
)
_SUMMARY = re.compile(
    "(grand|sub|row|col|column)?(total|sum|mean|average|avg|median)s?(count|read)?s?|"
    "stdev|stddev|variance|libsize|librarysize"
)
_FEATURE_FACT = re.compile(
    "(gene|transcript|tx|exon|exonic|feature|eff|effective)?length(bp|kb)?|"
    "chr|chrom|chromosome(name)?|seqnames?|strand|(gene|tx|chrom)(start|end)(bp)?|"
    "(start|end)pos(ition)?|gc(content|percent)|percentagegenegccontent|"
    "(gene)?(description|biotype)|taxid|gweight|notes?|comments?|"
    "basemean|aveexpr|logcpm|log2?(fc|foldchange)|foldchange|lfcse|"
    r"(adj)?[pq]val(ue)?|padj|fdr|.*detectionp(val|value)?\d*"
)
# On their own these may well be samples: two time points, or germinal centre cells.
_FACT_BESIDE_OTHERS = re.compile("start|end|stop|position|width|gc|stat")
_SAMPLE_FACT = re.compile(
    "batch|age|sex|gender|group|class|label|target|cluster|condition|treatment|replicate|"
    "time|timepoint|dose|rin|sizefactors?|eweight"
)
# The counters that htseq-count and STAR put among the genes.
_COUNTER = re.compile(
    "(__|N_)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|"
    "N_(unmapped|multimapping|noFeature)"
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b"))


def tidy(cell: str) -> str:
    """A cell's text without the differences that nobody can see."""
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    visible = _COLOUR_CODE.sub("", cell).translate(_INVISIBLE)
    return unicodedata.normalize("NFC", visible).strip()


def plain(name: str) -> str:
    """Letters and digits alone, so that `Gene ID`, `gene_id` and `Gene.Id` are one name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def names_ids(name: str) -> bool:
    return bool(_ID.fullmatch(plain(name)))


def annotations_among_samples(names: list[str]) -> set[int]:
    """Which of these supposed samples are facts about the features, such as `Length`."""
    words = [plain(name) for name in names]
    patterns = [_FEATURE_FACT, _SUMMARY, _ID]
    if any(map(_FEATURE_FACT.fullmatch, words)):
        patterns.append(_FACT_BESIDE_OTHERS)
    return {
        index
        for index, word in enumerate(words)
        if any(pattern.fullmatch(word) for pattern in patterns)
    }


def annotations_among_features(names: list[str]) -> set[int]:
    """Which of these supposed features are counters, summaries or facts about the samples.

    Genes have all sorts of names, so an everyday word counts only at either end of the list.
    """
    found = {index for index, name in enumerate(names) if _COUNTER.fullmatch(name)}
    patterns = [_SAMPLE_FACT, _SUMMARY, _ID]
    for inwards in (range(len(names)), reversed(range(len(names)))):
        for index in inwards:
            word = plain(names[index])
            if index not in found and not any(pattern.fullmatch(word) for pattern in patterns):
                break
            found.add(index)
    return found
