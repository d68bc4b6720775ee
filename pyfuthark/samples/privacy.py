"""Which columns of a sample sheet may identify a person, and so stay out of the outputs."""

import re
from typing import Any

import numpy as np
import pandas as pd

from pyfuthark.samples.covariates import FEW_LEVELS, words_of

_PERSON = "(patient|pat|pt|subject|subj|participant|donor|person|individual|mother|father|owner)s?"
_NUMBER = "(id|identifier|no|nr|num|number|code|key|ref)s?"
# These are matched against a name's words, in lower case and joined by spaces.
_DIRECT = re.compile(
    rf"(sur|fore|first|last|full|given|family|middle|maiden|vor|nach|\b{_PERSON}( s)?) ?name|"
    rf"\b(mrn|ssn|nhs)\b|(hospital|record|chart|insurance|national) ?{_NUMBER}\b|medical ?record"
)
_PERSONAL = re.compile(
    rf"{_DIRECT.pattern}|^names?$|\bname of|(doctor|physician) ?name|\binitials|apellido|^nombre$|"
    rf"^(pr ?e? ?)?nom$|\b{_PERSON}( s)? ?({_NUMBER})?$|(case|admission|personal) ?{_NUMBER}\b|"
    r"birth(?! ?(weight|length|order|mode))|geburts|naissance|nacimiento|\b(born|dob|d o b|yob)\b|"
    r"address|street|post(al)? ?code|\bzip|phone|\btel\b|e ?mail|social ?security|passport|"
    r"\b(note|comment|remark)s?$"  # free text, in which anyone may be named
)
_DESIGN = re.compile(
    r"(.* )?(group|condition|treatment|arm|batch|sex|gender|genotype|tissue|type|time ?point)"
)
# Of the samples that have a value. A half is a value for each pair of samples.
_NEARLY_EVERY_PAIR = 0.4
_LONG = 10_000  # a postcode, or a date as a spreadsheet counts it


def names_people(name: str) -> bool:
    """Whether a column of that name has people's own names or numbers, and not a study's codes."""
    return bool(_DIRECT.search(" ".join(words_of(name))))


def identifying(sheet: pd.DataFrame) -> list[str]:
    return [str(name) for name, cells in sheet.items() if _identifies(str(name), cells)]


def _identifies(name: str, cells: "pd.Series[Any]") -> bool:
    words, values = " ".join(words_of(name)), cells.dropna().to_numpy()
    if len(values) == 0 or _PERSONAL.search(words):
        return len(values) > 0
    distinct = pd.unique(values)
    if len(distinct) < _NEARLY_EVERY_PAIR * len(values):
        return False
    if len(distinct) <= FEW_LEVELS and _DESIGN.fullmatch(words):
        return False  # the groups of a small study
    if cells.dtype == "category":
        return not all(re.fullmatch(r"-?\d{1,4}(\.\d+)?", text) for text in distinct)
    return bool(2 * np.sum((distinct >= _LONG) & (distinct % 1 == 0)) > len(distinct))
