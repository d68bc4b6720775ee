"""Notices as the page gives them: they lead to its own sections, and not to files or Python."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from pyfuthark.decomposition.report.study import Study
from pyfuthark.decomposition.report.style import Spec

# Saved models hold their notices as text, in the words of the release that fitted them.
_ABOUT_OUTLIERS = re.compile(r"[\d,]+ of [\d,]+ samples? (is an outlier|are outliers)")
_TABLE = re.compile(r"(?<= )(?:(model\.\w+ \()|the )?(quality|associations)(\.tsv(?(1)\))| table)")
_SECTIONS = {"quality": "fit", "associations": "follows"}


def announcements(study: Study) -> list[Spec]:
    """The `rows` of the outliers among the new samples, and among the fitted ones."""
    found, start = [], 0
    for part in study.parts:
        flags = part.quality["outlier"].to_numpy(dtype=bool, na_value=False)
        rows = (start + np.flatnonzero(flags)).tolist()
        found.append({"rows": rows, "of": len(flags), "new": start > 0})
        start += len(flags)
    return [each for each in reversed(found) if each["rows"]]


def linked(
    notices: Sequence[str], study: Study, titles: Mapping[str, str]
) -> list[list[tuple[str, str | None]]]:
    """Each notice but those that `announcements` replace, as texts and the section each leads to.

    `titles` has the sections that the page has, by id.
    """
    announced = bool(announcements(study))
    return [
        _pieces(notice, titles)
        for notice in notices
        if not (announced and _ABOUT_OUTLIERS.match(notice))
    ]


def _pieces(notice: str, titles: Mapping[str, str]) -> list[tuple[str, str | None]]:
    pieces: list[tuple[str, str | None]] = []
    end = 0
    for table in _TABLE.finditer(notice):
        if (section := _SECTIONS[table[2]]) in titles:
            pieces += [(notice[end : table.start()], None), (titles[section], section)]
            end = table.end()
    return [*pieces, (notice[end:], None)]
