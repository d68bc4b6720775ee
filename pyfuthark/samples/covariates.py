"""A sample sheet's columns as categories or as scales."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfuthark.errors import notice
from pyfuthark.io.cells import MISSING
from pyfuthark.io.cells.numbers import as_numbers, is_number
from pyfuthark.io.layout.names import plain
from pyfuthark.samples.sheets import texts_of
from pyfuthark.support.wording import counted, listed, quoted

FEW_LEVELS = 8

# Among words these are labels too: no treatment, or the negative of a marker.
_LABELS_TOO = {"none", "-", "--"}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_BATCH = re.compile(r"(.*batch|plate|lane|flowcell)(e?s|id|no|nr|num|number)?")
# These name a group only as the last word: donor and rna_donor, but not donor_weight.
_GROUP = re.compile(
    "(run|chip|slide|array|well|pool|plex|channel|kit|lot|operator|instrument|machine|scanner|"
    "site|cent(er|re)|lab|study|cohort|experiment|block|group|cluster|class|type|rep|replicate|"
    "donor|patient|subject|individual|family|animal|mouse|litter|cage)(id|no|nr|num|number)?|"
    "id|barcode|code"
)
_NUMBERING = {"no", "nr", "num", "number", "index"}
_QUANTITY = {"per", "at", "in", "of", "size", "count", "order", "time", "age", "reads", "depth"}


class Cells(NamedTuple):
    """A column as text, with blanks for missing values and with decimal points."""

    texts: list[str]
    order: list[str] | None = None  # of its categories, if it came as categories


def cells_of(name: str, texts: list[str], dtype: object, separator: str | None = None) -> Cells:
    distinct = set(texts)
    blanks = {text for text in distinct if text.lower() in MISSING}
    points = set(filter(_NUMBER.fullmatch, distinct))
    numbers = [*points, *filter(is_number, distinct - points)]
    has_numbers = 2 * len(numbers) > len(distinct) - len(blanks)
    tidy = {text: "" for text in blanks if has_numbers or text.lower() not in _LABELS_TOO}
    # One blank makes pandas read whole numbers as floats, yet batch 1.0 is batch 1.
    tidy |= {text: text[:-2] or "0" for text in points if text.endswith(".0")}
    if has_numbers and (separator == ";" or len(numbers) > len(points)):
        try:
            for text, value in zip(numbers, as_numbers(numbers, separator).tolist(), strict=True):
                if math.isfinite(value) and not text.isdecimal():
                    tidy[text] = repr(value).removesuffix(".0")
        except ValueError:
            notice(
                f"left the sample sheet's column {quoted(name)} as it is, since its numbers do not "
                "show which is the decimal mark. Write them with points, and no other marks"
            )
    order = None
    if isinstance(dtype, pd.CategoricalDtype):
        order = [tidy.get(level, level) for level in texts_of(dtype.categories)]
    return Cells([tidy.get(text, text) for text in texts] if tidy else texts, order)


def covariates(
    given: Mapping[str, Cells],
    n_samples: int,
    kept: pd.DataFrame | None = None,
    categorical: Iterable[str] = (),
    numeric: Iterable[str] = (),
) -> pd.DataFrame:
    """Each column as float64, for a scale, or as a Categorical of text.

    `kept` is such a table of the first samples, and fills their blanks. Its columns stay of their
    kind, and their categories stay first, so that they keep their colours.
    """
    old = {} if kept is None else dict(kept.reindex(pd.RangeIndex(n_samples)).items())
    names = dict.fromkeys([*given, *map(str, old)])
    groups, scales = find_columns(names, categorical), find_columns(names, numeric)
    if both := sorted(groups & scales):
        raise ValueError(f"a column cannot be both categorical and numeric: {listed(both)}")
    typed: dict[str, Any] = {}
    for name in names:
        as_scale = True if name in scales else False if name in groups else None
        if name not in old:
            typed[name] = typed_column(name, given[name], as_scale)
        elif name not in given and as_scale is None:
            typed[name] = old[name]
        else:
            texts, order = cells_of(name, texts_of(old[name]), old[name].dtype)
            new = given[name].texts if name in given else texts
            cells = Cells([text or kept for text, kept in zip(new, texts, strict=True)], order)
            typed[name] = typed_column(name, cells, order is None if as_scale is None else as_scale)
    return pd.DataFrame(typed, index=pd.RangeIndex(n_samples))


def find_column(columns: Collection[str], name: object) -> str:
    """The column of that name, in any letter case."""
    if str(name) in columns:
        return str(name)
    alike = [column for column in columns if plain(column) == plain(str(name))]
    if len(alike) != 1:
        has = listed(filter(None, columns), most=40) or "nothing but ids"
        raise ValueError(f"the sample sheet has no column {quoted(name)}: it has {has}")
    return alike[0]


def find_columns(columns: Collection[str], names: Iterable[object]) -> set[str]:
    return {find_column(columns, name) for name in ([names] if isinstance(names, str) else names)}


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def names_batches(name: str) -> bool:
    words = words_of(name)
    return any(map(_BATCH.fullmatch, [*words, "".join(words)]))


def typed_column(name: str, cells: Cells, as_scale: bool | None) -> Any:
    texts, order = cells
    counts = Counter(filter(None, texts))
    parsed = ((text, float(text)) for text in counts if _NUMBER.fullmatch(text))
    numbers = {text: number for text, number in parsed if math.isfinite(number)}
    if as_scale is None:
        as_scale = order is None and _is_scale(name, counts, numbers)
    if not as_scale:
        rest = sorted(counts, key=float if len(numbers) == len(counts) else _natural_order)
        levels = dict.fromkeys(text for text in [*(order or ()), *rest] if text in counts)
        _tell_about_near_twins(name, rest)
        categories = pd.Index(list(levels), dtype=object)
        return pd.Categorical.from_codes(categories.get_indexer(pd.Index(texts)), categories)
    if words := [text for text in counts if text not in numbers]:
        if not numbers:
            raise ValueError(f"the column {quoted(name)} cannot be numeric: it has {listed(words)}")
        lost = counted(sum(counts[word] for word in words), "cell")
        what = f"the sample sheet's column {quoted(name)} is a scale, so its text is missing"
        notice(f"{what} ({lost})", private=listed(words))
    return np.array([numbers.get(text, np.nan) for text in texts])


def _is_scale(name: str, counts: Counter[str], numbers: dict[str, float]) -> bool:
    is_mostly_numbers = 2 * sum(counts[text] for text in numbers) > counts.total()
    # Many different numbers are a scale even if most cells say <LOD.
    if not is_mostly_numbers and len(numbers) <= max(FEW_LEVELS, len(counts) / 2):
        return False
    if not all(number.is_integer() for number in numbers.values()):
        return True
    are_few = len(numbers) <= FEW_LEVELS and all(counts[text] > 1 for text in numbers)
    are_padded = any(len(text) > 1 and text[0] == "0" for text in numbers)  # as ids are: 01005
    return not (are_few or are_padded or _names_groups(name))


def _names_groups(name: str) -> bool:
    words = words_of(name)
    if _QUANTITY.intersection(words):
        return False
    last = [word for word in words if word not in _NUMBERING][-1:]
    return names_batches(name) or any(map(_GROUP.fullmatch, last))


def _natural_order(text: str) -> tuple[str, str]:
    """Puts "day 2" before "day 10"."""
    return _DIGITS.sub(lambda number: number[0].zfill(20), text.lower()), text


def _tell_about_near_twins(column: str, labels: list[str]) -> None:
    """Labels are never merged, since Aa and AA are two genotypes, but a typo should be seen."""
    keys = [unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in labels]
    counts = Counter(keys)
    if twins := [label for label, key in zip(labels, keys, strict=True) if counts[key] > 1]:
        notice(
            f"the sample sheet's column {quoted(column)} has labels that are nearly the same, "
            "and are kept apart",
            private=listed(twins),
        )
