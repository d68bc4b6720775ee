"""What only a sample sheet can show: columns that say the same, and groups that were made alike."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pyfuthark.decomposition.arrays import Integers
from pyfuthark.decomposition.associations import associations
from pyfuthark.decomposition.fitted import Fit
from pyfuthark.samples.covariates import names_batches
from pyfuthark.support.wording import listed, quoted

_MOST_NOTICES = 3
_ERASED_R2 = 0.7
_ERASED_P = 0.01
_ERASED_SHARE = 0.5  # of the variance that is left


def about_sheet(fit: Fit, sheet: pd.DataFrame) -> list[str]:
    """Of the fitted samples' typed sheet. They name columns, and never their values."""
    groups = {
        str(name): cells
        for name, cells in sheet.select_dtypes("category").items()
        if 2 <= cells.nunique() <= cells.count() / 2
    }
    removed = fit.batches and fit.batches.name
    batches = [name for name in groups if name == removed or names_batches(name)]
    confounding = list(_about_confounding(groups, batches))[:_MOST_NOTICES]
    others = {name: cells for name, cells in groups.items() if name not in batches}
    return [*confounding, *_about_erased(fit, others)]


def _about_confounding(groups: dict[str, "pd.Series[str]"], batches: list[str]) -> Iterator[str]:
    codes = {name: pd.factorize(cells)[0] for name, cells in groups.items()}
    alike = defaultdict(list)
    for name, own in codes.items():
        alike[own.tobytes()].append(name)
    for names in sorted(alike.values(), key=lambda names: set(batches).isdisjoint(names)):
        if len(names) > 1:
            yield (
                f"the columns {listed(names)} determine each other, so nothing can tell which of "
                "them a component follows"
            )
    # That a donor determines the sex is no fault, but a batch should hold every group.
    for batch in batches[:_MOST_NOTICES]:
        others = (names[0] for names in alike.values() if batch not in names)
        settled = [n for n in others if n not in batches and _settles(codes[batch], codes[n])]
        if settled:
            yield (
                f"the column {quoted(batch)} determines {listed(settled)}, so a difference between "
                "those groups may be one between batches, and removing the batches would remove it"
            )


def _settles(finer: Integers, coarser: Integers) -> bool:
    known = (finer >= 0) & (coarser >= 0)
    finer, coarser = finer[known], coarser[known]
    seen = np.zeros(finer.max(initial=0) + 1, coarser.dtype)
    seen[finer] = coarser
    repeats = 2 * len(set(finer)) <= len(finer)
    return bool(repeats and len(set(coarser)) > 1 and (seen[finer] == coarser).all())


def _about_erased(fit: Fit, groups: dict[str, "pd.Series[str]"]) -> Iterator[str]:
    """Normalisation moved each sample's quartiles. Groups are erased if the moves follow them."""
    if not (groups and fit.settings.quantile and fit.measures.are_known):
        return
    with np.errstate(all="ignore"):
        moves = np.nan_to_num(fit.measures.before[:, 1:4] - fit.measures.after[:, 1:4])
        spread = 1 if fit.deviations is None else np.mean(np.square(fit.deviations))
        left = spread * fit.total_variance / len(fit.used)
        shares, p_values, _ = associations(pd.DataFrame(moves), groups)
        real = shares.where((shares >= _ERASED_R2) & (p_values <= _ERASED_P), 0)
        erased = (real * moves.var(axis=0, ddof=1)).mean(axis=1)
    if names := erased.index[erased > _ERASED_SHARE * left].tolist():
        yield (
            f"the groups of {listed(names)} differ in their whole distributions, and normalisation "
            "has erased that. If it is biology, and not depth or loading, give quantile=False "
            "(--no-quantile)"
        )
