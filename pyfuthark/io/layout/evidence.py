"""Whether a supposed sample or feature is data, by its name, its place and its values.

Here `values` has a row for each of an axis's names, whichever way the file runs.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pyfuthark.io.layout import names as known
from pyfuthark.io.layout.axes import IDS, TEXT, Axis
from pyfuthark.io.layout.names import all_named, is_named, named_like, stem
from pyfuthark.io.matrix import Floats, Mask, Positions, mask, spread

_SUMMARIES: list[Callable[..., Any]] = [np.nansum, np.nanmean, np.nanmedian]
_SUMMARIES += [partial(how, ddof=ddof) for how in (np.nanstd, np.nanvar) for ddof in (0, 1)]
_APART = "the name or the place is unusual, and the values are of another kind"
_LONGEST_ANNOTATION = 100  # rows or columns of it, at one end of the features
_MOST_TO_SOLVE = 96  # samples, among which to look for means


def weigh_samples(axis: Axis, values: Floats, is_declared: bool) -> None:
    def named(pattern: str) -> Mask:
        return all_named(pattern, axis.names) & (not is_declared)

    def has(pattern: str) -> Mask:
        return mask(pc.match_substring_regex(axis.names, pattern))

    facts = named(known.FEATURE_FACT) | (named(known.PLACE) & named("chr.*|seqnames?").any())
    axis.set_aside(facts, "named as a fact about the features")
    axis.set_aside(_probabilities(axis, values) & (not is_declared), "of probabilities")
    kept, has_digit = axis.kept, has(r"\d")
    # Annotation can outnumber the samples and agree with itself, but it is seldom numbered.
    like, unlike = resemblance(values, kept & has_digit if (kept & has_digit).sum() > 2 else kept)
    unusual = np.flatnonzero(unlike).tolist()
    axis.remarks |= dict.fromkeys(unusual, "whose values are plainly unlike the other samples'")
    if is_declared or not kept.any():
        return
    run, parted = _main_run(axis, kept + 10 * (like & kept))
    middle = _middle(run[like[run]] if like[run].any() else run)
    is_coarse, is_signed, by_spread = _differences(values, values[middle])
    is_whole = decimals(values) == 0
    by_type = is_signed | (is_coarse & is_whole)
    unnumbered = ~has_digit & has_digit[middle].all() & like.any() & (len(run) > 6)
    is_large = len(run) > 2 and values.shape[1] >= 8
    odd = unlike | (is_large & by_type) | ~like & (parted | unnumbered | (is_large & by_spread))
    # An everyday name, such as Patient or GC, decides nothing unless the values bear it out.
    ids = (named(known.ID) | has(known.ENDS_IN_ID)) & is_whole
    borne_out = odd | (~like & named(known.SELDOM_A_SAMPLE))
    axis.set_aside((ids | named(known.MAYBE_FEATURE_FACT)) & borne_out, "of annotation")
    summaries = np.flatnonzero(named(known.SUMMARY) & axis.kept).tolist()
    _set_aside_summaries(axis, values, summaries, of_more=False)
    usual, suspects = np.flatnonzero(axis.kept & ~odd), np.flatnonzero(axis.kept & odd).tolist()
    belongs = named_like(axis.named(usual[spread(len(usual), 1000 if suspects else 0)]))
    for at, name in zip(suspects, axis.named(suspects), strict=True) if len(usual) else ():
        is_amid = usual[0] < at < usual[-1] and has_digit[at] == (has_digit[usual].mean() > 0.5)
        if not belongs(name) and (parted[at] or not is_amid):
            axis.doubts[at] = _APART
    # A mean is known by its values, or by a name such as mean_ctrl.
    rest = np.flatnonzero(axis.kept)
    means = rest[(has(known.AVERAGE) & ~named(known.SUMMARY))[rest]]
    found = _means_of_some(axis, values, usual) + means.tolist() * (2 * len(means) <= len(rest))
    axis.doubts |= dict.fromkeys(found, "that seems to be a mean or sum of some others")


def weigh_features(axis: Axis, values: Floats, is_declared: bool) -> None:
    """Genes have all sorts of names, so only the ends of their list are looked at."""
    kept, suspects = np.flatnonzero(axis.kept), dict[int, str]()
    everyday = f"{known.SAMPLE_FACT}|{known.MAYBE_SAMPLE_FACT}|{known.SUMMARY}"
    for inwards in (kept, kept[::-1]):
        names = ((int(at), axis.names[at].as_py()) for at in inwards)
        suspects |= dict(takewhile(lambda each: is_named(everyday, each[1]), names))
    summaries = [at for at, name in suspects.items() if is_named(known.SUMMARY, name)]
    rest = values[np.setdiff1d(kept[spread(len(kept), 1000)], list(suspects))].ravel()
    for at in sorted(suspects.keys() - summaries):
        seen = values[at, np.isfinite(values[at])]
        is_small = ((seen >= 0) & (seen <= max(120, values.shape[1]))).all()
        if (
            is_named(known.SAMPLE_FACT, suspects[at])
            or (is_small and (decimals(seen) == 0 or decimals(seen) != decimals(rest)))
            or 2 * len(set(seen)) <= len(seen)
            or not (rest >= seen.min()).any()
        ):
            axis.aside[at] = "named as a fact about the samples, with values to match"
        else:
            axis.remarks[at] = "whose name may be a fact's, but whose values are like a feature's"
    _set_aside_summaries(axis, values, summaries, of_more=True)
    if not is_declared and axis.kept.sum() >= 8:
        _doubt_traits(axis, values)


def _doubt_traits(axis: Axis, values: Floats) -> None:
    """Facts about the samples under any name, such as a tumour's grade above the genes."""
    run, parted = _main_run(axis, axis.kept)
    names, usual = axis.named(_middle(run)), values[_middle(run)]
    belongs = named_like(names)
    # A name may have a space where the usual ones have none, or no digit where they all have one.
    signs = [sign for sign in (" ", r"^\D*$") if not any(re.search(sign, name) for name in names)]
    found = np.flatnonzero(parted).tolist() if 2 * parted.sum() < len(run) else []
    found = [at for at, name in zip(found, axis.named(found), strict=True) if not belongs(name)]
    most = min(_LONGEST_ANNOTATION, len(run) // 2)
    for end in (run[:most], run[::-1][:most]):
        strange = np.array([not belongs(name) for name in axis.named(end)], bool)
        is_coarse, is_signed, by_spread = _differences(values[end], usual)
        levels = 1 + (np.diff(np.sort(values[end])) > 0).sum(axis=1)
        is_alien = mask(pc.match_substring_regex(axis.names.take(end), "|".join(signs) or "^$"))
        # Where a program prints so many significant digits, large values have fewer decimals.
        is_coded = (decimals(values[end]) == 0) & ~(values[end] > 200).any(axis=1)
        odd = is_signed | (is_coarse & is_coded)
        odd |= is_alien & (is_coarse | by_spread | (3 * levels <= values.shape[1]))
        odd &= levels > 1
        block = end[: np.append(strange & (odd | is_alien), False).argmin()].tolist()
        if odd[: len(block)].any() and len(block) < most:
            found += block
        elif axis.noun == "column":
            axis.remarks = dict.fromkeys(block, "named unlike the other features") | axis.remarks
    axis.doubts |= dict.fromkeys(found, _APART)


def _main_run(axis: Axis, weights: Any) -> tuple[Positions, Mask]:
    """The weightiest stretch of numbers with no text in it, and those that text parts from it."""
    is_text = np.zeros(len(weights), bool)
    is_text[[at for at, why in axis.aside.items() if why in (TEXT, IDS)]] = True
    runs = np.cumsum(is_text)
    in_run = axis.kept & (runs == np.bincount(runs, weights).argmax())
    return np.flatnonzero(in_run), axis.kept & ~in_run & (in_run.sum() > 2)


def _middle(run: Positions) -> Positions:
    half = run[len(run) // 4 : len(run) - len(run) // 4]
    return half[spread(len(half), 200)]


def _differences(values: Floats, usual: Floats) -> tuple[Mask, Mask, Mask]:
    """The rows with fewer decimals than any usual one, those that alone are negative, and those
    that vary ten times more or less than any."""
    counts, usual = nonzero(values).sum(axis=1), usual[nonzero(usual).any(axis=1)]
    is_coarse = (min(decimals(usual), default=0) - decimals(values)) * counts >= 4
    is_signed = ((values < 0).mean(axis=1) > 0.2) & ~(usual < 0).any()
    own, spreads = np.nanstd(values, axis=1), np.nanstd(usual, axis=1)
    is_apart = (10 * own < min(spreads, default=0)) | (own > 10 * max(spreads, default=np.inf))
    return is_coarse, is_signed, is_apart & (counts > 0)


def _probabilities(axis: Axis, values: Floats) -> Mask:
    """After each sample may come a p-value, named so or under one name for all."""
    kept = axis.kept & np.isfinite(values).any(axis=1)
    codes = axis.names.dictionary_encode().indices.to_numpy()
    copies = np.bincount(codes, kept)[codes] * kept
    found = all_named(known.PROBABILITY, axis.names) & kept
    found |= (copies > 1) & (copies == (copies == 1).sum())
    are_fractions = ((values < 0) | (values > 1)).mean(axis=1) < 0.1  # but for a row of totals
    return found & (are_fractions[found].all() and not are_fractions[kept & ~found].all())


def _set_aside_summaries(axis: Axis, values: Floats, named: list[int], of_more: bool) -> None:
    """If `of_more`, a total may be of more than the table kept."""
    others = axis.kept
    others[named] = False
    for at, name in zip(named, axis.named(named), strict=True):
        is_more = of_more and is_named(".*(total|sum).*", name) and others.sum() > 1
        is_more = is_more and (values[at] >= np.nansum(values[others], axis=0)).all()
        if is_more or _summary_share(values[at], values[others]) >= 0.8:
            axis.aside[at] = "that summarises the others"
        else:
            axis.remarks[at] = "whose name is a summary's, but whose values are not"
    # The last is a total in any language if it is exactly the sum of four or more.
    last = len(others) - 1 - int(others[::-1].argmax())
    others[last] = False
    if values.shape[1] > 1 and values[last].all():
        is_sum = np.allclose(values.sum(axis=0, where=others[:, None]), values[last], 1e-9, 0)
        if is_sum and values[others].any(axis=1).sum() >= 4:
            axis.aside[last] = "that summarises the others"


def _summary_share(own: Floats, others: Floats) -> float:
    """How much of `own` is one kind of summary of `others`, to the digits that it has."""
    unit, best = 10.0 ** -decimals(own), 0.0
    for how in _SUMMARIES if len(others) > 1 else ():
        truth = how(others, axis=0)
        close = np.isclose(own, truth, rtol=1e-3, atol=0.51 * unit)
        telling = np.isfinite(own) & (nonzero(own) | (abs(truth) > unit))
        best = max(best, close[telling].mean() if telling.any() else 0)
    return best


def _means_of_some(axis: Axis, values: Floats, among: Positions) -> list[int]:
    """Those that are the mean or the sum of some others, and are not named as they are."""
    rows = values[among][:, (abs(values[among]) < 1e100).all(axis=0)]
    if not 2 < len(rows) <= min(_MOST_TO_SOLVE, rows.shape[1] - 12) or not rows.any():
        return []
    products, found = np.einsum("ik,jk->ij", rows, rows), []
    stems = np.array(list(map(stem, axis.named(among))))
    inverse = np.linalg.inv(products + (1e-13 * products.trace() + 1e-300) * np.eye(len(rows)))
    # Each row of the inverse has the weights with which the others best add up to that one.
    for at, weights in enumerate(np.eye(len(rows)) - inverse / inverse.diagonal()[:, None]):
        parts = np.flatnonzero(weights > 0.7 * weights.max())
        if len(parts) > 1 and abs(np.delete(weights, parts)).max() < 0.3 * weights.max():
            # A sample is the sum of another and their difference, so a sum needs a name of its own.
            is_apart = stems[at] not in (
                np.delete(stems, at) if weights.max() > 0.75 else stems[parts]
            )
            shares = [_summary_share(rows[each], rows[parts]) for each in (at, parts[0])]
            found += [int(among[at])] if shares[0] >= 0.9 > 2 * shares[1] and is_apart else []
    return found


def resemblance(values: Floats, reference: Mask) -> tuple[Mask, Mask]:
    """Which rows are like the largest group of `reference` that agree, and which plainly unlike.

    Samples of one study order the features much alike, and are of about one magnitude.
    """
    count, nothing = values.shape[1], np.zeros(len(values), dtype=bool)
    if count < 8 or reference.sum() < 2:
        return nothing, nothing
    ranks = pd.DataFrame(values).rank(axis=1, na_option="top").to_numpy() - (count + 1) / 2
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    some = np.flatnonzero(reference)[spread(int(reference.sum()), 100)]
    pairs = np.einsum("ik,jk->ij", ranks[some], ranks[some])  # not BLAS, which starts threads
    group = some[pairs[np.where(pairs > 0.6, pairs, 0).sum(axis=1).argmax()] > 0.6]
    sizes = magnitudes(values)
    peers = np.nan_to_num(sizes[group if len(group) > 1 else some])
    is_far = abs(sizes - np.median(peers)) > max(2, 8 * np.median(abs(peers - np.median(peers))))
    if len(group) < 2:
        return nothing, is_far & (len(some) > 2)
    fits = np.einsum("ik,k->i", ranks, ranks[group].mean(axis=0))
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


def nonzero(values: Floats) -> Mask:
    return np.isfinite(values) & np.not_equal(values, 0)


def decimals(values: Floats) -> Any:
    """How many decimal places the values, or each row of them, need, counting to six."""
    seen = np.where(abs(values) < 1e15, values, 0)
    return sum((seen != seen.round(places)).any(axis=-1) for places in range(6))
