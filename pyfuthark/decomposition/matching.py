"""Lining up the features of new samples with those of a model."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyfuthark.errors import notice
from pyfuthark.support.wording import counted, listed, quoted

ABSENT = -1

# Only in these accessions is ".2" a version. In AC004556.1 or HLA.2 it tells genes apart.
_ACCESSION = re.compile(
    r"(ENS[A-Z]*\d{11}|(?:A[CP]|N[CGMPRTW]|X[MPR]|[WY]P)_\d{6,})(?:\.\d+)?(_PAR_Y)?"
)

_Positions = dict[str, list[int]]


def match_features(
    fitted_ids: list[str], given_ids: list[str], needed: Sequence[int], *, fill: bool = False
) -> NDArray[np.int64]:
    """For each `needed` position in `fitted_ids`, the position of the same id in `given_ids`.

    With `fill`, up to half of the needed features may be `ABSENT`.
    """
    if fitted_ids == given_ids:
        return np.array(needed, dtype=np.int64)
    in_fitted, in_given = _positions(fitted_ids), _positions(given_ids)
    versions = _other_versions(in_fitted, in_given)
    for ours, theirs in versions.items():
        in_given[ours] = in_given.pop(theirs)
    names = list(dict.fromkeys(fitted_ids[position] for position in needed))
    _check_absent([name for name in names if name not in in_given], len(names), fill)

    names = [name for name in names if name in in_given]
    if uneven := [name for name in names if len(in_given[name]) != len(in_fitted[name])]:
        raise ValueError(
            "these feature ids occur a different number of times in the new data and in the "
            f"model, so they cannot be matched: {listed(uneven)}"
        )
    if updated := [name for name in names if name in versions]:
        notice(
            f"matched {counted(len(updated), 'feature')} whose ids differ only by a version "
            f"suffix, such as {quoted(versions[updated[0]])} to the model's {quoted(updated[0])}"
        )
    if repeated := [name for name in names if len(in_fitted[name]) > 1]:
        notice(f"repeated feature ids were matched in order of appearance: {listed(repeated)}")
    if unknown := [name for name in in_given if name not in in_fitted]:
        notice(f"left out {counted(len(unknown), 'feature')} new to the model: {listed(unknown)}")

    source: dict[int, int] = {}
    for name in names:
        source.update(zip(in_fitted[name], in_given[name], strict=True))
    return np.array([source.get(position, ABSENT) for position in needed], dtype=np.int64)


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


def _positions(ids: list[str]) -> _Positions:
    positions = defaultdict(list)
    for position, name in enumerate(ids):
        positions[name].append(position)
    return dict(positions)


def _other_versions(in_fitted: _Positions, in_given: _Positions) -> dict[str, str]:
    """The given id for each fitted one that has no equal, if each is the other's only version."""
    ours, theirs = _by_accession(in_fitted, in_given), _by_accession(in_given, in_fitted)
    return {
        names[0]: theirs[accession][0]
        for accession, names in ours.items()
        if len(names) == len(theirs.get(accession, ())) == 1
    }


def _by_accession(ids: _Positions, matched: _Positions) -> dict[tuple[str, ...], list[str]]:
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, positions in ids.items():
        if name not in matched and (accession := _ACCESSION.fullmatch(name)):
            groups[accession.groups("")] += [name] * len(positions)
    return groups
