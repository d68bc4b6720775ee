"""The part that each column plays: by the user's word, else the exporter's, else by evidence."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from pyfuthark.io.cells.numbers import NumberFormat, are_values
from pyfuthark.io.choices import Choices, Picks, argument
from pyfuthark.io.layout import evidence
from pyfuthark.io.layout.evidence import Reasons
from pyfuthark.io.layout.exporters import Exporter, channel_totals, recognise, sorted_by_template
from pyfuthark.io.layout.header import Frame
from pyfuthark.io.layout.id_column import find_id_column
from pyfuthark.io.layout.measures import several_measures
from pyfuthark.io.layout.names import FEATURE_FACT, SYMBOLS, is_named, plain
from pyfuthark.io.layout.sample import Sample, sample_of
from pyfuthark.io.layout.verdicts import EMPTY, TEXT, Verdicts
from pyfuthark.io.matrix import mask, texts
from pyfuthark.support.wording import listed, quoted

_OUT_OF_PLACE = "that may be annotation, by place or by name"


class Layout(NamedTuple):
    frame: Frame
    sample: Sample
    exporter: Exporter | None
    id_column: int | None
    symbol_column: int | None
    values: dict[int, str]  # the columns of values in rising order, and their ids
    is_one_sample: bool  # whether the header names measures alone, and the file's name the sample


def find_layout(frame: Frame, choices: Choices, picks: Picks, notes: list[str]) -> Layout:
    sample, names = sample_of(frame), frame.names or [""] * frame.width
    is_known = frame.declared is not None or choices.samples_in_rows
    exporter = None if is_known else recognise(names)
    id_column = _id_column(frame, sample, exporter, choices, notes)
    verdicts = Verdicts(_without_numbers(frame, sample, id_column, choices))
    ids = {at: name for at, name in enumerate(names) if at not in verdicts.aside}
    ids = _of_one_measure(ids, sample, exporter, choices, verdicts, notes)
    is_one_sample = len(ids) == 1 and all(names[at] and not name for at, name in ids.items())
    if frame.names is None:
        noun = "feature" if choices.samples_in_rows else "sample"
        ids = {at: f"{noun}_{number}" for number, at in enumerate(ids, start=1)}
    elif frame.declared is None and not is_one_sample:
        _weigh_evidence(names, ids, sample, choices, verdicts)
    as_read = [ids.get(at) or name for at, name in enumerate(names)]
    _apply_picks(frame, as_read, id_column, picks, verdicts)
    kept = verdicts.kept(frame.width)
    values = {at: as_read[at] for at in np.flatnonzero(kept).tolist()}
    if unnamed := [at + 1 for at, name in values.items() if not name]:
        raise ValueError(
            f"column {unnamed[0]} holds numbers but has no name in the header. If the header is "
            f"another line, give {argument('header', 'N')}. If not, name the column, or give "
            + argument("exclude", f"'column {unnamed[0]}'")
        )
    suspects = np.zeros_like(kept)
    if frame.names and frame.declared is None and not (exporter or choices.measure):
        is_text = np.zeros_like(kept)
        is_text[[at for at, why in verdicts.aside.items() if why == TEXT or at == id_column]] = True
        suspects = evidence.out_of_place(names, kept, is_text)
        if not choices.samples_in_rows:
            _check_one_measure(values, sample, id_column, choices, notes)
    if not choices.samples_in_rows:
        suspects &= ~verdicts.doubt_the_unlike(sample.values, kept)
    verdicts.add({}, dict.fromkeys(np.flatnonzero(suspects).tolist(), _OUT_OF_PLACE))
    # The ids, a margin and a trailing separator are not worth a word.
    verdicts.aside = {
        at: why
        for at, why in verdicts.aside.items()
        if at != id_column and (names[at] or why != EMPTY)
    }
    said = verdicts.notes("column", dict(enumerate(_labels(names))), not is_one_sample)
    if not values:
        raise ValueError(f"none of its columns holds data: {'; '.join(said) or 'it has only ids'}")
    notes += said
    symbols = None if choices.samples_in_rows else _symbol_column(names, sample, id_column)
    return Layout(frame, sample, exporter, id_column, symbols, values, is_one_sample)


def find_column(names: list[str], name: str) -> int | None:
    """The first column of that name, as written or else in any case and punctuation."""
    if name in names:
        return names.index(name)
    words = list(map(plain, names))
    return words.index(plain(name)) if plain(name) and plain(name) in words else None


def _labels(names: list[str]) -> list[str]:
    return [name or f"column {at + 1}" for at, name in enumerate(names)]


def _id_column(
    frame: Frame, sample: Sample, exporter: Exporter | None, choices: Choices, notes: list[str]
) -> int | None:
    names, given = frame.names or [], choices.id_column
    if given is not None:
        if (named := find_column(names, str(given))) is not None:
            return named
        if given is False or str(given).lower() == "none":
            return None
        if str(given).isdecimal() and 1 <= int(given) <= frame.width:
            return int(given) - 1
        raise ValueError(
            f"it has no column {quoted(given)}. Give a number from 1 to {frame.width}"
            f"{f', or one of {listed(names, most=12)},' if names else ''} as "
            f"{argument('id_column')}"
        )
    if frame.declared is not None:
        return 0
    known = (find_column(names, name) for name in (exporter.ids if exporter else ()))
    if found := [at for at in known if at is not None]:
        return found[0]
    column = find_id_column(frame, sample)
    remedy = f"Name the ids' column with {argument('id_column')}"
    first = next((at for at, cells in enumerate(sample.cells) if any(cells)), 0)
    label = quoted(_labels(names or [""] * frame.width)[first])
    if column is None:
        role = "is only a category" if sample.is_textual(first) else "is data"
        notes.append(f"found no column of ids, so the rows are numbered: {label} {role}. {remedy}")
    elif column != first and sample.is_textual(first):
        chosen = quoted(names[column]) if names else f"column {column + 1}"
        notes.append(f"took the ids from {chosen}, since {label} is only a category. {remedy}")
    return column


def _without_numbers(
    frame: Frame, sample: Sample, id_column: int | None, choices: Choices
) -> Reasons:
    """The columns that cannot be data. Text in any other is a fault, found later."""
    aside: Reasons = {} if id_column is None else {id_column: "of ids"}
    is_leading, unseen = True, []
    for at, (numbers, words) in enumerate(zip(sample.numbers, sample.words, strict=True)):
        if at == id_column:
            continue
        # Left of the data, a number among names is a name. Elsewhere it shows a faulty sample.
        is_text = words and (not numbers or (is_leading and 4 * numbers < words))
        if frame.declared is not None and at not in frame.declared:
            aside[at] = TEXT if is_text else "that the file declares to be annotation"
        elif frame.declared is None and is_text:
            aside[at] = TEXT
        elif not numbers and not words:
            unseen.append(at)
        elif is_leading and at + 1 == id_column and sample.numbers_the_rows(at):
            aside[at] = "that numbers the rows"
        else:
            is_leading = False
    if unseen:
        style = NumberFormat(missing=choices.missing_words)
        _, faults, columns = frame.body.read(frame.width, unseen, unseen, style)
        for index, (at, cells) in enumerate(zip(unseen, columns, strict=True)):
            # A column of NA is a sample that failed, but tools write - and . for "does not apply".
            if mask(pc.is_in(cells, texts(["", "-", "--", "."]))).all():
                aside[at] = EMPTY
            elif faults is not None and faults[:, index].any() and not are_values(cells).any():
                aside[at] = TEXT
    return aside


def _of_one_measure(
    names: dict[int, str],
    sample: Sample,
    exporter: Exporter | None,
    choices: Choices,
    verdicts: Verdicts,
    notes: list[str],
) -> dict[int, str]:
    """The columns of the measure that was asked for, or of the exporter's default, as ids."""
    templates, facts = (exporter.measures, exporter.facts) if exporter else ((), ())
    found = sorted_by_template(templates + facts, names)
    if exporter and not templates and choices.measure is None:
        notes.append(f"recognised a table from {exporter.name}")
        for columns in found.values():
            verdicts.aside |= dict.fromkeys(columns, f"of {exporter.name}'s facts about features")
        return {at: name for at, name in names.items() if at not in verdicts.aside}
    offered = [template for template in templates if template in found]
    if choices.measure is not None:
        offered += several_measures(names, sample.values) if not offered else []
        template = _template(choices.measure, offered, names)
        columns = sorted_by_template((template, *offered, *facts), names).get(template, {})
        if not columns:
            has = f": it has {listed(map(_measure_name, offered), most=12)}" if offered else ""
            raise ValueError(
                f"{quoted(choices.measure)}, given as {argument('measure')}, is not one of its "
                f"measures{has}"
            )
    elif offered:
        template, columns = offered[0], found[offered[0]]
    else:
        return names
    others = [at for at in names if at not in columns]
    reason = f"other than {quoted(_measure_name(template))}"
    verdicts.aside |= dict.fromkeys(others, reason)
    verdicts.aside |= dict.fromkeys(channel_totals(template, columns), "of totals over experiments")
    if exporter:
        note = (
            f"recognised a table from {exporter.name}, and read {quoted(_measure_name(template))}"
        )
        note += ", in which 0 is missing" if exporter.missing else ""
        rest = [_measure_name(each) for each in offered if each != template]
        notes.append(f"{note}. {argument('measure')} can choose {listed(rest)}" if rest else note)
    # Names are shortened only where there was something to tell them from.
    if "*" in template and all(is_named(FEATURE_FACT, names[at]) for at in others):
        return {at: names[at] for at in columns}
    return columns


def _template(measure: str, offered: list[str], names: dict[int, str]) -> str:
    """The template that the user's word stands for: a known one, or else any that fits."""
    word = plain(measure)
    exact = [template for template in offered if plain(_measure_name(template)) == word]
    partial = [template for template in offered if word and word in plain(template)]
    free = sorted_by_template((measure, f"* {measure}", f"{measure} *"), names) if word else {}
    widest = sorted(free, key=lambda template: -len(free[template]))
    return (exact or (partial if len(partial) == 1 else widest) or [measure])[0]


def _measure_name(template: str) -> str:
    return re.sub(r"^(datafile)?[ ._:*-]+|[ ._:*-]+$", "", template) or "(unnamed)"


def _weigh_evidence(
    names: list[str], ids: dict[int, str], sample: Sample, choices: Choices, verdicts: Verdicts
) -> None:
    if choices.samples_in_rows:
        kept = verdicts.kept(len(names))
        found = evidence.among_features(texts(names), sample.values, kept)
    else:
        # Columns of text take part by name, as Chr does in telling what Start is.
        words = [
            ids.get(at, name if sample.is_textual(at) else "") for at, name in enumerate(names)
        ]
        values = np.where(verdicts.kept(len(names))[:, None], sample.values, np.nan)
        found = evidence.among_samples(texts(words), values)
    verdicts.add(*found)


def _apply_picks(
    frame: Frame, as_read: list[str], id_column: int | None, picks: Picks, verdicts: Verdicts
) -> None:
    choices, kept = picks.choices, verdicts.kept(frame.width)
    if choices.only is None and choices.exclude is None:
        return
    ids, written = texts(_labels(as_read)), texts(_labels(frame.names or [""] * frame.width))
    if not choices.samples_in_rows:
        # Only its number tells a column from another of the same name.
        given, numbers = {*(choices.only or ()), *(choices.exclude or ())}, _labels([""] * len(ids))
        places = texts([place if place in given else "" for place in numbers])
        chosen = picks.samples(kept, ids, written, places)
    else:
        if id_column is not None:  # the samples have first call on the patterns
            samples = frame.body.read(frame.width, [], [id_column], NumberFormat()).strings[0]
            picks.samples(np.ones(len(samples), dtype=bool), samples)
        chosen = picks.features(kept, ids, in_header=True)
    if id_column is not None:
        chosen[id_column] = False
    verdicts.overrule(chosen)


def _check_one_measure(
    names: dict[int, str], sample: Sample, id_column: int | None, choices: Choices, notes: list[str]
) -> None:
    if measures := several_measures(names, sample.values):
        text = (
            f"its columns repeat as {len(measures)} measures of each sample, whose values differ "
            f"in kind: {listed(map(_measure_name, measures), most=12)}. Choose one with "
            f"{argument('measure')}"
        )
        if id_column is not None and 2 * len(set(sample.cells[id_column])) < len(sample.lines):
            text = f"most of its ids repeat: if it is in long form, pivot it. If not, {text}"
        if choices.only is None:
            raise ValueError(
                f"{text}, or drop some with --exclude. If every column is a sample, give "
                + argument("only", "'*'")
            )
        notes.append(text)


def _symbol_column(names: list[str], sample: Sample, id_column: int | None) -> int | None:
    if id_column is None:
        return None
    worded = [at for at in np.flatnonzero(sample.words).tolist() if names[at] != names[id_column]]
    worded = [at for at in worded if sample.is_textual(at)]
    sure = [at for at in worded if is_named(SYMBOLS, names[at])]
    likely = [at for at in worded if is_named("genes?|name|description", names[at])]
    likely = [at for at in likely if not any(" " in cell for cell in sample.cells[at])]
    return next(iter(sure + likely), None)
