"""Which columns of a sample sheet may identify a person, and so stay out of the outputs."""

import re
from typing import Any

import numpy as np
import pandas as pd

from pyfuthark.samples.covariates import FEW_LEVELS, words_of

_PERSON = "(patient|pat|pt|subject|subj|participant|donor|person|individual|mother|father|owner)s?"
_NUMBER = "(id|identifier|no|nr|num|number|code|key|ref)s?"
# These two are matched against the name's words, in lower case and joined by spaces.
_PERSONAL = re.compile(
    rf"birth(?! ?(weight|length|order|mode))|\b(born|dob|d o b|yob|mrn|ssn|nhs|zip|tel)\b|"
    rf"(sur|fore|first|last|full|given|family|middle|maiden|doctor|physician) ?name|^names?$|"
    rf"\b{_PERSON}( s)? ?(name|{_NUMBER}$|$)|\bname of|\binitials|"
    rf"(hospital|record|chart|case|admission|insurance|national|personal) ?{_NUMBER}\b|"
    r"medical ?record|social ?security|passport|address|street|post(al)? ?code|zipcode|phone|"
    r"\b(note|comment|remark)s?$|"  # free text, in which anyone may be named
    r"e ?mail|geburts|(vor|nach)name|naissance|nacimiento|apellido|^(pr ?e? ?)?nom$|^nombre$"
)
_DESIGN = re.compile(
    r"(.* )?(group|condition|treatment|arm|batch|sex|gender|genotype|tissue|type|time ?point)"
)
# Of the samples that have a value. A half is a value for each pair of samples.
_NEARLY_EVERY_PAIR = 0.4
_LONG = 10_000  # a postcode, or a date as a spreadsheet counts it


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
