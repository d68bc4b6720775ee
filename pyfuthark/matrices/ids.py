"""Notices about ids that are kept as they are but deserve a look."""

import re
from collections import Counter

from pyfuthark.errors import notice
from pyfuthark.wording import counted, listed

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|sept|oct|nov|dec|mrz|mär|okt|dez)"
_DATE = re.compile(
    rf"\d\d?[-./ ] ?{_MONTH}([-./ ]\d\d(\d\d)?)?|{_MONTH}[- ]\d\d|"
    r"\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[./]\d\d?[./]\d{4}",
    re.IGNORECASE,
)


def tell_about_ids(samples: list[str], features: list[str]) -> None:
    for noun, ids in (("sample", samples), ("feature", features)):
        counts = Counter(ids)
        if blank := counts.pop("", 0):
            notice(f"kept {counted(blank, noun)} with a blank id")
        if repeated := [name for name, count in counts.items() if count > 1]:
            notice(
                f"kept every copy of {counted(len(repeated), f'duplicate {noun} id')}: "
                f"{listed(repeated)}"
            )
    dates = [name for name in features if _DATE.fullmatch(name)]
    if dates and len(dates) < len(features):
        notice(
            f"kept {counted(len(dates), 'feature id')} that a spreadsheet seems to have turned "
            f"from a gene name into a date: {listed(dates)}"
        )
