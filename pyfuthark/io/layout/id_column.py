"""Which column of a plain table holds the rows' ids."""

import re

from pyfuthark.io.cells.numbers import MISSING
from pyfuthark.io.choices import argument
from pyfuthark.io.layout.evidence import decimals, resemblance
from pyfuthark.io.layout.exporters import COUNTERS
from pyfuthark.io.layout.header import Frame
from pyfuthark.io.layout.names import ENDS_IN_ID, is_named, names_ids
from pyfuthark.io.layout.sample import Sample
from pyfuthark.support.wording import quoted

_MOST_CATEGORIES = 30


def find_id_column(frame: Frame, sample: Sample) -> int | None:
    names = frame.names or [""] * frame.width
    first = next((at for at, column in enumerate(sample.cells) if any(column)), 0)
    name, cells, values = names[first], sample.cells[first], sample.values[first]
    kinds, is_category = len(set(cells)), _is_category(cells)
    if sample.is_textual(first) and (names_ids(name) or not is_category):
        return first
    later = range(first + 1, frame.width)
    named = [at for at in later if names_ids(names[at]) and any(sample.cells[at])]
    worded = [at for at in later if sample.is_textual(at) and all(sample.cells[at])]
    if sample.is_textual(first):  # a category: look for something that tells the rows apart
        varied = [at for at in named + worded if len(set(sample.cells[at])) > 1.5 * kinds]
        varied = [at for at in varied if at in worded or is_named(".*id", names[at])]
        return next(iter(varied), first if 4 * kinds > len(cells) else None)

    # The first column holds numbers: a sample's, if it is named like the others or runs like them.
    stems = [re.sub(r"\d+|(?<![^\W_])[^\W_]$", "", each) for each in names[first:]]
    is_sample = bool(name) and not names_ids(name) and stems[0] in stems[1:]
    if name and not names_ids(name) and not is_sample:
        numeric = sample.numbers > sample.words
        numeric[first] = False
        is_sample = resemblance(sample.values, numeric)[0][first]
    if first + 1 in later and sample.is_textual(first + 1):
        is_index = sample.numbers_the_rows(first) and is_named("|x|unnamed0|index|no|row", name)
        is_level = is_category and not (names_ids(name) or _is_category(sample.cells[first + 1]))
        return first + 1 if is_index or is_sample or is_level else first
    if frame.names and (not name or names_ids(name)):
        return first
    # A sample may be called Patient, so a column of numbers needs a surer name than text does.
    found = [at for at in named if at in worded or is_named(".*(id|gene|probe)", names[at])]
    found = [at for at in found if not _is_category(sample.cells[at])]
    if found := found + [at for at in worded if frame.names and not names[at]]:
        return min(found)
    if re.search(ENDS_IN_ID, name) or cells[-1] in COUNTERS["htseq-count"]:
        return first
    repeats = len(set(cells)) < len(cells) and (not name or set(cells) & {"0", *MISSING})
    if is_sample or repeats or decimals(values):
        return None
    raise ValueError(
        f"the first column{f', {quoted(name)},' if name else ''} holds whole numbers, which could "
        f"be ids or data. Give its name or number if they are ids, and 'none' if not, as "
        f"{argument('id_column', 'NAME')}"
    )


def _is_category(cells: tuple[str, ...]) -> bool:
    return len(cells) >= 4 and len(set(cells)) <= min(_MOST_CATEGORIES, max(2, len(cells) / 3))
