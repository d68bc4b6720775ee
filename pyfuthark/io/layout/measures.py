"""Columns that repeat for each sample, such as `a_count, a_TPM, b_count, b_TPM`.

A template, such as `* TPM`, names a measure's columns, with * for the sample.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from pyfuthark.errors import notice
from pyfuthark.io.choices import advice, argument
from pyfuthark.io.layout.evidence import decimals, magnitudes, nonzero
from pyfuthark.io.layout.names import FEATURE_FACT, is_named, plain
from pyfuthark.io.layout.parts import Layout
from pyfuthark.io.matrix import Floats
from pyfuthark.support.wording import listed, quoted

Names = dict[int, str]  # by column

_BREAK = re.compile(r"(?<=[^ _.:|-])[ _.:|-]+(?=.)")
_UNIT = re.compile("(tpm|[fr]pkm|cpm|count|lfq|intensity|stderr|stdev)s?$|$")
_REPLICATE = r"(r|rep|replicate)?\d\d?(\D.*)?"


def choose_measure(layout: Layout, known: Sequence[str] = (), facts: Sequence[str] = ()) -> None:
    """Keep the columns of the user's measure, or else of the first of an exporter's."""
    names, measure = {at: layout.names[at] for at in layout.kept}, layout.choices.measure
    found = sorted_by_template([*known, *facts], names)
    offered = [each for each in known if each in found] or _several(names, layout.preview.values)
    template = [*offered, *known][0] if measure is None else _template(measure, offered, names)
    if not (columns := sorted_by_template([template, *offered, *facts], names).get(template)):
        has = f": it has {listed(map(_name, offered), most=12)}" if offered else ""
        given = "" if measure is None else f", given as {argument('measure')},"
        raise ValueError(f"{quoted(_name(template))}{given} is not one of its measures{has}")
    if known and (rest := [_name(each) for each in offered if each != template]):
        notice(f"read {quoted(_name(template))}. {argument('measure')} can choose {listed(rest)}")
    others = [at for at in names if at not in columns]
    layout.aside |= dict.fromkeys(others, f"other than {quoted(_name(template))}")
    layout.is_one_sample = list(columns.values()) == [""]
    layout.is_declared |= template in known or layout.is_one_sample
    # Names are shortened only where there was something to tell them from.
    if not all(is_named(FEATURE_FACT, names[at]) for at in others):
        layout.names = [columns.get(at) or name for at, name in enumerate(layout.names)]


def check_one_measure(layout: Layout) -> None:
    names = {at: layout.names[at] for at in layout.possible_samples() if layout.names[at]}
    if measures := list(map(_name, _several(names, layout.preview.values))):
        if layout.choices.only is None:
            raise ValueError(
                f"its columns repeat as {len(measures)} measures of each sample, whose values "
                f"differ in kind: {listed(measures, most=12)}. Choose one, as in "
                f"{advice(measure=measures[0])}. If all are samples, give {advice(only=['*'])}"
            )
        layout.is_declared = True  # by the user


def sorted_by_template(templates: Sequence[str], names: Names) -> dict[str, Names]:
    """For each template that fits some names, their columns and samples. The longest fit wins."""
    found: dict[str, Names] = defaultdict(dict)
    left = dict(names)
    for template in sorted(templates, key=lambda template: -len(plain(template))):
        parts = re.findall(r"\*|[^\W_]+", template)
        pattern = r"[\W_]+".join("(.+?)" if part == "*" else part for part in parts)
        fits = re.compile(pattern + ("" if template.endswith("*") else r"[\W_]*"), re.I).fullmatch
        for column, name in list(left.items()):
            if match := fits(name):
                found[template][column] = match[1] if match.groups() else ""
                del left[column]
    return dict(found)


def _name(template: str) -> str:
    return re.sub(r"^(datafile)?[ ._:*-]+|[ ._:*-]+$", "", template) or "(unnamed)"


def _template(measure: str, offered: list[str], names: Names) -> str:
    """The template that the user's word stands for: a known one, or else any that fits."""
    word = plain(measure)
    exact = [template for template in offered if plain(_name(template)) == word]
    partial = [template for template in offered if word and word in plain(template)]
    free = sorted_by_template((measure, f"* {measure}", f"{measure} *"), names) if word else {}
    widest = sorted(free, key=lambda template: -len(free[template]))
    return (exact or (partial if len(partial) == 1 else widest) or [measure])[0]


def _several(names: Names, values: Floats) -> list[str]:
    """The measures' templates, if they differ in kind. Those of a factorial design do not."""
    # The widest first. In "a_1 Intensity", the number belongs to the sample.
    found = sorted(_crossings(names), key=lambda each: plain(next(iter(each[1])))[:1].isdigit())
    for samples, measures in sorted(found, key=lambda each: -len(each[0]) * len(each[1])):
        # Samples come in numbered series, and measures do not.
        is_series = len(measures) > 2 and all(re.search(r"\d", each) for each in measures)
        if is_series or 4 * len(measures) * len(samples) < len(names):
            continue
        # Blanks and controls are far smaller than samples, and are numbered as they are.
        sizes_tell = not all(is_named(_REPLICATE, sample) for sample in samples)
        groups = [values[columns] for columns in list(measures.values())[:12]]
        if len({_UNIT.findall(plain(measure))[0] for measure in measures}) > 1 or any(
            _differ(one, other, sizes_tell) for one, other in combinations(groups, 2)
        ):
            return list(measures)
    return []


def _crossings(names: Names) -> Iterator[tuple[tuple[str, ...], dict[str, list[int]]]]:
    """Each way to see some names as all pairs: the samples, and each template's columns."""
    columns: dict[str, dict[str, int]] = defaultdict(dict)
    templates = defaultdict(list)
    for column, name in names.items():
        halves = [(name[: at.start()], name[at.end() :]) for at in _BREAK.finditer(name)]
        ways = [way for a, b in halves for way in ((f"* {b}", a), (f"{a} *", b))]
        for template, sample in [*ways, ("*", name)]:
            columns[template][sample] = column
            templates[sample].append(template)
    for samples in dict.fromkeys(tuple(sorted(own)) for own in columns.values() if len(own) > 1):
        found = [each for each in templates[samples[0]] if columns[each].keys() >= {*samples}]
        if len(set(found)) > 1:
            yield samples, {each: [columns[each][one] for one in samples] for each in found}


def _differ(one: Floats, other: Floats, sizes_tell: bool) -> bool:
    """Whether two measures differ in kind, in the same way for every sample."""
    telling = (nonzero(one) & nonzero(other)).sum(axis=1) >= 5
    if 2 * telling.sum() <= len(telling):
        return False
    one, other = one[telling][:20], other[telling][:20]
    for has in (decimals(both := np.array([one, other])) == 0, (both < 0).mean(axis=2) > 0.1):
        if (has[0] != has[1]).all() and len(set(has[0])) == 1:
            return True
    # A rescaled copy orders the features just as its original does, which two samples never do.
    if all(map(_in_one_order, one, other)) and not _in_one_order(one[0], one[1]):
        return True
    gaps = magnitudes(one) - magnitudes(other)
    return sizes_tell and bool(gaps.min() > 1 or gaps.max() < -1)


def _in_one_order(one: Floats, other: Floats) -> bool:
    both = nonzero(one) & nonzero(other)
    falls = np.diff(other[both][np.lexsort((other[both], one[both]))]) < 0
    return min(len(set(one[both])), len(set(other[both]))) >= 20 and not falls.any()
