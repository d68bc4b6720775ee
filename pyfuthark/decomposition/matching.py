"""Lining up the features of new samples with those of a model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from pyfuthark.errors import notice
from pyfuthark.wording import counted, listed


def match_features(
    fitted: Iterable[object], given: Iterable[object], needed: Sequence[int]
) -> NDArray[np.int64]:
    """For each `needed` position in `fitted`, the position of the same id in `given`.

    Ids are compared as text, since that is how files and saved models hold them.
    """
    fitted_ids, given_ids = [str(name) for name in fitted], [str(name) for name in given]
    if fitted_ids == given_ids:
        return np.array(needed, dtype=np.int64)
    in_fitted, in_given = _positions(fitted_ids), _positions(given_ids)
    names = list(dict.fromkeys(fitted_ids[position] for position in needed))

    if absent := [name for name in names if name not in in_given]:
        advice = ". Are its samples in rows?" if len(absent) == len(names) else ""
        raise ValueError(
            f"the new data lack {len(absent):,} of the {counted(len(names), 'feature')} that the "
            f"model needs: {listed(absent)}{advice}"
        )
    if uneven := [name for name in names if len(in_given[name]) != len(in_fitted[name])]:
        raise ValueError(
            "these feature ids occur a different number of times in the new data and in the "
            f"model, so they cannot be matched: {listed(uneven)}"
        )
    if repeated := [name for name in names if len(in_fitted[name]) > 1]:
        notice(f"repeated feature ids were matched in order of appearance: {listed(repeated)}")
    if unknown := [name for name in in_given if name not in in_fitted]:
        notice(f"left out {counted(len(unknown), 'feature')} new to the model: {listed(unknown)}")

    source: dict[int, int] = {}
    for name in names:
        source.update(zip(in_fitted[name], in_given[name], strict=True))
    return np.array([source[position] for position in needed], dtype=np.int64)


def _positions(ids: list[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(ids):
        positions[name].append(position)
    return positions
