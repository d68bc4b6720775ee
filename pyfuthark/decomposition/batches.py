"""The samples' batches and the covariates to keep, as the terms that `fut/batches.fut` fits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.arrays import Doubles, Integers
from pyfuthark.support.wording import listed, quoted

NO_DESIGN = {
    "count": 0,
    **dict.fromkeys(["batch", "members", "ends"], np.zeros(0, np.int64)),
    "terms": np.zeros((0, 0)),
}


@dataclass(frozen=True, eq=False)
class Batches:
    name: str
    levels: tuple[str, ...]
    codes: Integers
    """Each sample's position in `levels`."""
    kept: tuple[str, ...] = ()
    covariates: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The `kept` columns: floats for a scale, or codes of groups. A model has only their names."""

    def design(self) -> Mapping[str, Any]:
        """The record of `fut/batches.fut`. Batches that cannot be told from `kept` are refused."""
        columns = np.column_stack([self.codes, *self.covariates.values()])
        members = np.lexsort(columns.T)
        ends = 1 + np.flatnonzero(np.diff(columns[members], axis=0, append=np.inf).any(axis=1))
        cells = members[ends - 1]
        last = len(self.levels) - 1
        own = self.codes[cells, np.newaxis]
        contrasts = (own == np.arange(last)) - (own == last).astype(np.float64)
        kept = {name: _terms(values)[cells] for name, values in self.covariates.items()}
        if kept and _determine(list(kept.values()), contrasts):
            alone = [name for name, terms in kept.items() if _determine([terms], contrasts)]
            raise ValueError(
                f"cannot remove {quoted(self.name)} and keep {listed(alone or kept)}, since that "
                "determines the batches, or some of them: nothing can tell their effects apart"
            )
        terms = np.column_stack([np.ones(len(cells)), *kept.values(), contrasts])
        parts = {"batch": self.codes, "members": members, "ends": ends, "terms": terms}
        return {"count": len(self.levels), **parts}


def refuse_batch_in_blocks(*given: object) -> None:
    if any(argument is not None for argument in given):
        raise ValueError(
            "batch (--batch) needs the matrix in memory, and cannot be used with a Dask array"
        )


def _terms(values: NDArray[Any]) -> Doubles:
    """A column for each group but the first, or a scale brought near 0 and 1 to keep its digits."""
    if values.dtype.kind != "f":
        return np.asarray(values[:, np.newaxis] == np.unique(values)[1:], np.float64)
    shifted = values / 2 - np.median(values) / 2
    return np.asarray(shifted / (np.abs(shifted).max() or 1))[:, np.newaxis]


def _determine(kept: list[Doubles], contrasts: Doubles) -> bool:
    others = np.column_stack([np.ones(len(contrasts)), *kept])
    rank, with_batches = (
        int(np.linalg.matrix_rank(terms, tol=1e-6))
        for terms in (others, np.hstack([others, contrasts]))
    )
    return with_batches < rank + int(contrasts.shape[1])
