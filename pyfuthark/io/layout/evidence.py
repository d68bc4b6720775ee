"""Whether a row or column of numbers is a fact or a summary, by its name and its values.

Here `values` has a row for each name, whichever way the file runs.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.cells.rows import spread
from pyfuthark.io.layout import names as known
from pyfuthark.io.layout.names import is_named, plain
from pyfuthark.io.matrix import Floats, Mask, mask

Reasons = dict[int, str]

_SUMMARIES: list[Callable[..., Any]] = [np.nansum, np.nanmean, np.nanmedian]
_SUMMARIES += [partial(how, ddof=ddof) for how in (np.nanstd, np.nanvar) for ddof in (0, 1)]
_NOT_A_SUMMARY = "whose name is a summary's, but whose values are not"


def among_samples(names: pa.Array, values: Floats) -> tuple[Reasons, Reasons]:
    """Why some supposed samples are to be set aside, and why others are kept in doubt."""
    words = pc.replace_substring_regex(pc.utf8_lower(names), r"[^\pL\pN]", "")

    def named(pattern: str) -> Mask:
        return mask(pc.match_substring_regex(words, f"^({pattern})$"))

    facts = named(known.FEATURE_FACT) | (named(known.PLACE) & named("chr.*|seqnames?").any())
    ids, maybe, summaries = named(known.ID), named(known.MAYBE_FEATURE_FACT), named(known.SUMMARY)
    ids |= mask(pc.match_substring_regex(names, known.ENDS_IN_ID))
    has_numbers = np.isfinite(values).any(axis=1)
    others = has_numbers & ~(facts | maybe | summaries)
    aside = dict.fromkeys(np.flatnonzero(facts).tolist(), "named as a fact about the features")
    doubts: Reasons = {}
    # After each sample may come a p-value, under one name for all.
    codes = words.dictionary_encode().indices.to_numpy()
    copies = np.bincount(codes, others)[codes] * others
    chances = others & (named(known.PROBABILITY) | (copies > 1) & (copies == (copies == 1).sum()))
    are_fractions = ((values < 0) | (values > 1)).mean(axis=1) < 0.1  # but for a row of totals
    if are_fractions[chances].all() and not are_fractions[others & ~chances].all():
        aside |= dict.fromkeys(np.flatnonzero(chances).tolist(), "of probabilities")
        others &= ~chances
    if (ids | maybe).any():
        like, unlike = resemblance(values, others & ~ids)
        # Some names, and any beside a fact, need only values that are not plainly a sample's.
        unlike |= ~like & (named(known.SELDOM_A_SAMPLE) | (maybe & (facts & has_numbers).any()))
        for at in np.flatnonzero((ids | maybe) & ~facts).tolist():
            is_odd = unlike[at] or (ids[at] and not like[at] and _counts_up(values[at]))
            if is_odd and (maybe[at] or decimals(values[at]) == 0):
                aside[at], others[at] = "whose name and values are not a sample's", False
    for at in np.flatnonzero(summaries & has_numbers).tolist():
        if _summarises(values[at], values[others]):
            aside[at] = "that summarises the others"
        else:
            doubts[at] = _NOT_A_SUMMARY
    return aside | _unnamed_total(values, others), doubts


def among_features(names: pa.Array, values: Floats, others: Mask) -> tuple[Reasons, Reasons]:
    """The same for features. Genes have all sorts of names, so only the list's ends count."""
    suspects: dict[int, str] = {}
    positions, everyday = np.flatnonzero(others), f"{known.MAYBE_SAMPLE_FACT}|{known.SUMMARY}"
    for inwards in (positions, positions[::-1]):
        for at in map(int, inwards):
            if not is_named(f"{known.SAMPLE_FACT}|{everyday}", name := names[at].as_py()):
                break
            suspects[at] = plain(name)
    others = others.copy()
    others[list(suspects)] = False
    aside: Reasons = {}
    doubts: Reasons = {}
    rest = values[:, spread(values.shape[1], 50)][others] if suspects else values
    for at, word in suspects.items():
        own = values[at, spread(values.shape[1], 50)]
        seen = own[np.isfinite(own)]
        is_small = ((seen >= 0) & (seen <= max(120, values.shape[1]))).all()
        if is_named(known.SUMMARY, word):
            # A total is often of more features than the table kept.
            is_more = is_named(".*(total|sum).*", word) and (own >= np.nansum(rest, axis=0)).all()
            if (is_more and len(rest) > 1) or _summarises(own, rest):
                aside[at] = "that summarises the others"
            else:
                doubts[at] = _NOT_A_SUMMARY
        elif (
            is_named(known.SAMPLE_FACT, word)
            or (is_small and (decimals(seen) == 0 or decimals(seen) != decimals(rest[:1000])))
            or 2 * len(set(seen)) <= len(seen)
            or not (rest >= seen.min()).any()
        ):
            aside[at] = "named as a fact about the samples, with values to match"
        else:
            doubts[at] = "whose name may be a fact's, but whose values are like a feature's"
    return aside | _unnamed_total(values, others), doubts


def out_of_place(names: list[str], kept: Mask, is_text: Mask) -> Mask:
    """The kept columns that stand where annotation does, whatever their values.

    Text parts them from the longest run of numbers, or they alone head it without a digit.
    """
    runs = np.cumsum(is_text)
    run = np.flatnonzero(kept & (runs == np.bincount(runs, kept).argmax()))
    numbered = np.array([any(map(str.isdigit, names[at])) for at in run], dtype=bool)
    if numbered.sum() >= 6 and numbered[numbered.argmax() :].all():
        run = run[numbered]
    return kept & ~np.isin(np.arange(len(kept)), run) & (len(run) > 2)


def resemblance(values: Floats, reference: Mask) -> tuple[Mask, Mask]:
    """Which rows are like the largest group of `reference` that agree, and which plainly unlike.

    Samples of one study order the features much alike, and are of about one magnitude.
    """
    values = values[:, spread(values.shape[1], max(20, 500_000 // len(values)))]
    count, nothing = values.shape[1], np.zeros(len(values), dtype=bool)
    if count < 8 or reference.sum() < 2:
        return nothing, nothing.copy()
    ranks = pd.DataFrame(values).rank(axis=1, na_option="top").to_numpy() - (count + 1) / 2
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    some = np.flatnonzero(reference)[spread(int(reference.sum()), 100)]
    pairs = np.einsum("ik,jk->ij", ranks[some], ranks[some])  # not BLAS, which starts threads
    hub = np.where(pairs > 0.6, pairs, 0).sum(axis=1).argmax()
    group = some[pairs[hub] > 0.6]
    sizes = magnitudes(values)
    peers = np.nan_to_num(sizes[group if len(group) > 1 else some])
    gaps = abs(sizes - np.median(peers))
    is_far = gaps > max(2, 8 * np.median(abs(peers - np.median(peers))))
    if len(group) < 2:
        return nothing, is_far & (len(some) > 2)
    fits = np.einsum("ik,jk->ij", ranks, ranks[group]).mean(axis=1)
    fits[group] = (fits[group] * len(group) - 1) / (len(group) - 1)  # each without itself
    fits = fits.clip(-0.99, 0.99)
    usual = np.median(fits[group])
    # Five standard errors of Fisher's z, so that chance does not do it among many samples.
    is_sure = (np.arctanh(usual) - np.arctanh(fits)) * np.sqrt(count - 3) > 5
    is_apart = is_sure & (fits < usual / 2) & (np.isfinite(values).mean(axis=1) > 0.5)
    is_many = is_apart.sum() > 10
    if usual < (0.85 if is_many else 0.7) or (is_many and is_apart.sum() > len(group)):
        is_apart = nothing  # samples that share little, as microbiomes do
    return (fits > 0.75 * usual) & ~is_far, is_apart | is_far


def magnitudes(values: Floats) -> Floats:
    """The mean decimal logarithm of each row's values, zeros apart, or NaN."""
    sizes = np.log10(abs(values), out=np.zeros(values.shape), where=(seen := nonzero(values)))
    counts = seen.sum(axis=1)
    return np.where(counts >= 5, sizes.sum(axis=1) / np.maximum(counts, 1), np.nan)


def _summarises(own: Floats, others: Floats) -> bool:
    """Whether nearly all of `own` is some summary of `others`, to the digits that it has."""
    seen = np.isfinite(own)
    unit = 10.0 ** -decimals(own)
    with warnings.catch_warnings(action="ignore"):  # about infinities and empty slices
        for how in _SUMMARIES if len(others) > 1 else ():
            truth = how(others, axis=0)
            close = np.isclose(own, truth, rtol=1e-3, atol=0.51 * unit)
            telling = seen & (nonzero(own) | (abs(truth) > unit))
            if telling.any() and close[telling].mean() >= 0.8:
                return True
    return False


def _unnamed_total(values: Floats, among: Mask) -> Reasons:
    """The last row if it is exactly the sum of four or more, whatever language its label is in."""
    last = len(among) - 1 - int(among[::-1].argmax())
    if among.sum() < 5 or values.shape[1] < 2 or not values[last].all():
        return {}
    for part in (values[:, :1], values):  # one column nearly always settles it
        addends = part[:last][among[:last]]
        with np.errstate(invalid="ignore", over="ignore"):
            if not np.allclose(addends.sum(axis=0), part[last], rtol=1e-9, atol=0):
                return {}
    return {last: "that summarises the others"} if addends.any(axis=1).sum() >= 4 else {}


def nonzero(values: Floats) -> Mask:
    return np.isfinite(values) & np.not_equal(values, 0)


def _counts_up(values: Floats) -> bool:
    """Whether the values rise evenly, as rows' numbers do in an evenly spaced sample."""
    steps = np.diff(values)
    return len(steps) > 1 and bool(0 < steps.min() <= steps.max() <= steps.min() + 1)


def decimals(values: Floats) -> int:
    """How many decimal places the values need, counting to six."""
    seen = values[abs(values) < 1e15]
    return next((places for places in range(6) if (seen == seen.round(places)).all()), 6)
