"""Lining up the features of new samples with those of a model."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.arrays import Integers
from pyfuthark.decomposition.labels import spelled
from pyfuthark.errors import notice
from pyfuthark.support.wording import counted, listed, quoted

if TYPE_CHECKING:
    import pandas as pd

ABSENT = -1

# Only in these accessions is ".2" a version. In AC004556.1 or HLA.2 it tells genes apart.
_ACCESSION = re.compile(
    r"(ENS[A-Z]*\d{11}|(?:A[CP]|N[CGMPRTW]|X[MPR]|[WY]P)_\d{6,})(?:\.\d+)?(_PAR_Y)?"
)


def match_features(
    fitted: "pd.Index[Any]", given: "pd.Index[Any]", needed: Integers, *, fill: bool = False
) -> Integers:
    """For each `needed` position in `fitted`, the position of the same id in `given`.

    With `fill`, up to half of the needed features may be `ABSENT`.
    """
    import pandas as pd

    fitted_ids, given_ids = _as_array(fitted), _as_array(given)
    if np.array_equal(fitted_ids, given_ids):
        return needed
    # From here on, an id is its place in `names`.
    codes, names = pd.factorize(np.concatenate([fitted_ids, given_ids]))
    ours, theirs = codes[: len(fitted)], codes[len(fitted) :]
    same_as = _other_versions(names, ours, theirs)
    renamed = np.flatnonzero(same_as != np.arange(len(names)))
    theirs = same_as[theirs]
    n_ours, n_theirs, n_needed = (
        np.bincount(ids, minlength=len(names)) for ids in (ours, theirs, ours[needed])
    )
    is_needed = n_needed > 0
    _check_absent(names[is_needed & (n_theirs == 0)].tolist(), int(is_needed.sum()), fill)

    is_matched = is_needed & (n_theirs > 0)
    if len(uneven := names[is_matched & (n_theirs != n_ours)]):
        raise ValueError(
            "these feature ids occur a different number of times in the new data and in the "
            f"model, so they cannot be matched: {listed(uneven)}"
        )
    if len(updated := renamed[is_matched[same_as[renamed]]]):
        new, old = names[updated[0]], names[same_as[updated[0]]]
        notice(
            f"matched {counted(len(updated), 'feature')} whose ids differ only by a version "
            f"suffix, such as {quoted(new)} to the model's {quoted(old)}"
        )
    if len(repeated := names[is_matched & (n_ours > 1)]):
        notice(f"repeated feature ids were matched in order of appearance: {listed(repeated)}")
    if len(unknown := names[(n_ours == 0) & (n_theirs > 0)]):
        notice(f"left out {counted(len(unknown), 'feature')} new to the model: {listed(unknown)}")

    source = np.full(len(ours), ABSENT)
    source[_in_order_of_id(ours, is_matched)] = _in_order_of_id(theirs, is_matched)
    return source[needed]


def _as_array(ids: "pd.Index[Any]") -> NDArray[np.object_]:
    is_text = ids.inferred_type == "string" and not ids.hasnans
    return np.asarray(ids if is_text else spelled(ids), dtype=object)


def _in_order_of_id(ids: Integers, is_wanted: NDArray[np.bool_]) -> Integers:
    """The positions of the wanted ids. Those of a repeated one stay in order."""
    positions = np.flatnonzero(is_wanted[ids])
    return positions[np.argsort(ids[positions], kind="stable")]


def _check_absent(absent: list[str], n_needed: int, fill: bool) -> None:
    tolerable = 2 * len(absent) <= n_needed
    if not absent or (fill and tolerable):
        return
    lack = f"the new data lack {len(absent):,} of the {counted(n_needed, 'feature')}"
    if tolerable:
        remedy = ' (missing="mean", or --missing mean, goes on without them)'
    else:
        remedy = ", which is more than half" if fill else ""
    advice = ". Are its samples in rows?" if len(absent) == n_needed else ""
    raise ValueError(f"{lack} that the model needs{remedy}: {listed(absent)}{advice}")


def _other_versions(names: NDArray[np.object_], ours: Integers, theirs: Integers) -> Integers:
    """Each id itself or, for a given one with no equal, the fitted one that it alone can update."""
    same_as = np.arange(len(names))
    old, new = ours[~np.isin(ours, theirs)], theirs[~np.isin(theirs, ours)]
    if len(old) and len(new):
        candidates = _by_accession(names, new)
        for accession, ids in _by_accession(names, old).items():
            if len(ids) == len(candidates.get(accession, ())) == 1:
                same_as[candidates[accession][0]] = ids[0]
    return same_as


def _by_accession(names: NDArray[np.object_], ids: Integers) -> dict[tuple[str, ...], list[int]]:
    groups = defaultdict(list)
    for code, name in zip(ids.tolist(), names[ids], strict=True):
        if accession := _ACCESSION.fullmatch(name):
            groups[accession.groups("")].append(code)
    return groups
