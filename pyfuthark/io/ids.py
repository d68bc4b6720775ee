"""Notices about ids that are kept as they are but deserve a look."""

import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import notice
from pyfuthark.io.choices import argument
from pyfuthark.support.wording import counted, listed

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|sept|oct|nov|dec|mrz|mär|okt|dez)"
_DATE = (
    rf"\d\d?[-./ ] ?{_MONTH}([-./ ]\d\d(\d\d)?)?|{_MONTH}[- ]\d\d|"
    r"\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[./]\d\d?[./]\d{4}"
)
_MOSTLY_COPIES = (
    f". If the table is in long form, pivot it. For other ids, give {argument('id_column')}"
)


def tell_about_ids(samples: pa.Array, features: pa.Array) -> None:
    for noun, ids in (("sample", samples), ("feature", features)):
        if blank := pc.equal(ids, "").true_count:
            notice(f"kept {counted(blank, noun)} with a blank id")
        names, counts = ids.value_counts().flatten()
        is_repeated = pc.and_(pc.greater(counts, 1), pc.not_equal(names, ""))
        if repeated := names.filter(is_repeated).to_pylist():
            is_most = noun == "feature" and 2 * len(names) < len(ids)
            notice(
                f"kept every copy of {counted(len(repeated), f'duplicate {noun} id')}: "
                f"{listed(repeated)}{_MOSTLY_COPIES if is_most else ''}"
            )
    dates = features.filter(pc.match_substring_regex(features, f"(?i)^({_DATE})$")).to_pylist()
    if dates and len(dates) < len(features):
        notice(
            f"kept {counted(len(dates), 'feature id')} that a spreadsheet seems to have turned "
            f"from a gene name into a date: {listed(dates)}"
        )
