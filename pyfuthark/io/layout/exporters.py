"""The layout of a table from one of the programs in exporters.toml."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from itertools import product, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyfuthark.errors import notice
from pyfuthark.io.cells.grid import Grid
from pyfuthark.io.choices import Choices, advice
from pyfuthark.io.layout.axes import IDS
from pyfuthark.io.layout.header import find_frame
from pyfuthark.io.layout.measures import choose_measure, sorted_by_template
from pyfuthark.io.layout.parts import Frame, Layout
from pyfuthark.io.layout.plain import find_ids


class Exporter(NamedTuple):
    """Names match in any case and punctuation. In one, * stands for a sample's name."""

    name: str
    signatures: Sequence[str]  # each has patterns that all match the letters of some column's name
    header_line: int = 0  # if the signature is in another line
    has_banner: bool = False  # whether the first line names the measure of the columns under it
    names_row: str = (
        ""  # the first cell of a row above, which has the samples' names if it is there
    )
    wrapping: str = ""  # characters around each name
    opening: str = ""  # knows a file with no header by its name, a line break and its first line
    header: Sequence[str] = ()  # for such a file
    file_name: str = ""  # of the file to read, among all that the program writes for a sample
    samples_in_rows: bool = False
    long: Sequence[str] = ()  # in long form, the columns of the sample, feature and value
    instead: str = ""  # what to give, if the table is not to be read unasked
    ids: Sequence[str] = ()  # the first that the file has; {a}:{b} joins two columns
    measures: Sequence[str] = ()  # the first that it has is read; with no *, it holds one sample
    facts: Sequence[str] = ()  # columns that would otherwise pass for samples
    marks: Sequence[str] = ()  # patterns of a row near the top, and of its cell over any values
    channels: str = ""  # labels within a run: beside "L a" and "H a", both "L" and "a" are totals
    tallies_after: str = ""  # the column that is followed by a count of samples for each group
    flags: Sequence[Sequence[str]] = ()  # rows to set aside: column, its cell, what they are
    zero_is_missing: bool = False
    is_ragged: bool = False  # whether a row may lack its last cells when they are blank


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
EXPORTERS = [Exporter(name, **entry) for name, entry in _TABLE["exporters"].items()]
COUNTERS = {name: maker for maker, names in _TABLE["counters"].items() for name in names}

_TOP_ROWS = 50
_ENOUGH = 4000  # characters at each end of a line


def exporter_layout(grid: Grid, file_name: str, choices: Choices) -> Layout | None:
    top = grid.part(slice(1 if grid.numeric else _TOP_ROWS))
    gap = grid.separator or "\t"
    ends = (f"{text[:_ENOUGH]}\n{text[-_ENOUGH:]}" for text in map(str, top.written()))
    words = [re.sub("[^a-z{'\n]+", "", each.lower().replace(gap, "\n")) for each in ends]
    worded = [at for at, text in enumerate(words) if at < 2 or len(set(text.split())) > 1]
    first = top[0]
    for exporter in EXPORTERS:
        if choices.samples_in_rows not in (None, exporter.samples_in_rows) and not exporter.long:
            continue
        opening = f"{file_name}\n{first.text}"
        if exporter.opening and not choices.header and re.fullmatch(exporter.opening, opening):
            return _layout(Frame([*exporter.header], first.width, grid), exporter, top, choices)
        for signature, at in product(exporter.signatures, worded):
            if all(re.search(f"(?m)^({part})$", words[at]) for part in signature.split()):
                line = exporter.header_line or top[at].line
                names = dict(enumerate(_names(exporter, top[at].cells(), top)))
                fits = not exporter.measures or sorted_by_template(exporter.measures, names)
                if fits and choices.header in (None, line):
                    grid = replace(grid, least_width=len(names) * exporter.is_ragged)
                    return _layout(find_frame(grid, line), exporter, top, choices)
    return None


def _names(exporter: Exporter, header: list[str], top: Grid) -> list[str]:
    for row in top if exporter.names_row else ():
        if row.cells()[0] == exporter.names_row:
            header = [(at and row.cells(at + 1)[at]) or name for at, name in enumerate(header)]
    if exporter.has_banner and top[0].cells()[: len(header)] != header:
        banner = pd.Series(top[0].cells(len(header))).replace("", None).ffill().fillna("")
        return [f"{above} {name}".strip() for above, name in zip(banner, header, strict=False)]
    return [name.strip(exporter.wrapping) for name in header]


def _layout(frame: Frame, exporter: Exporter, top: Grid, choices: Choices) -> Layout:
    if exporter.instead and not choices.long:
        raise ValueError(
            f"it is from {exporter.name}. Give {exporter.instead}. To read it as it is, name its "
            f"columns, as in {advice(long=tuple(exporter.long))}"
        )
    zeros = ", in which 0 is missing" if exporter.zero_is_missing else ""
    notice(f"recognised a table from {exporter.name}{zeros}")
    choices = replace(
        choices,
        long=choices.long or exporter.long or None,
        na_values=[*(choices.na_values or ()), *[0] * exporter.zero_is_missing],
    )
    frame = frame._replace(header=_names(exporter, frame.header or [], top))
    layout = Layout(frame, choices, exporter.name, exporter.samples_in_rows)
    if choices.long:
        return layout
    for names, cell, what in exporter.flags:
        columns = [0] if names == "1" else map(frame.find, names.split("|"))
        layout.flags += [(at, cell, what) for at in columns if at is not None]
    if not layout.take_given_ids() and not _take_ids(layout, exporter.ids):
        find_ids(layout)
    if marks := [row for mark in exporter.marks[:1] for row in top if re.search(mark, row.text)]:
        cells = enumerate(marks[0].cells())
        layout.declare([at for at, cell in cells if re.fullmatch(exporter.marks[1], cell)])
    else:
        layout.set_aside_text()
    if exporter.measures or choices.measure is not None:
        choose_measure(layout, exporter.measures, exporter.facts)
    _set_aside_facts(layout, exporter)
    return layout


def _take_ids(layout: Layout, entries: Sequence[str]) -> bool:
    for entry in entries:
        parts = re.findall(r"([^{}]*)\{(.*?)\}", entry) or [("", entry)]
        found = [(mark, at) for mark, name in parts if (at := layout.frame.find(name)) is not None]
        if len(found) == len(parts):
            layout.id_column, layout.id_parts = found[0][1], found[1:]
            layout.aside |= {at: IDS for _, at in found}
            return True
    return False


def _set_aside_facts(layout: Layout, exporter: Exporter) -> None:
    names, width = {at: layout.names[at] for at in layout.kept}, layout.frame.width
    facts = [at for each in sorted_by_template(exporter.facts, names).values() for at in each]
    if exporter.tallies_after and (last := layout.frame.find(exporter.tallies_after)):
        are_tallies = [np.isin(values, range(width)).all() for values in layout.preview.values]
        facts += takewhile(are_tallies.__getitem__, range(last + 1, width))
    layout.aside |= dict.fromkeys(facts, f"of {exporter.name}'s facts about features")
    if exporter.channels:
        pairs = (re.fullmatch(rf"({exporter.channels})\W(.+)", name) for name in names.values())
        parts = {part for pair in pairs if pair for part in pair.groups()}
        layout.aside |= {at: "of totals" for at, name in names.items() if name in parts}
