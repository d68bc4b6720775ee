"""Which samples get a box plot, when there is no room for all."""

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.report.columns import stacked_arrays
from pyfuthark.decomposition.report.study import Study
from pyfuthark.decomposition.report.style import Spec

MOST_BOXES = 200
# Of each of a box's five numbers and of its height, this many of the lowest and of the highest.
_EXTREMES = 5
_MOST_OUTLIERS = 40


def box_plots(study: Study) -> Spec | None:
    """The `rows` to draw, and their five numbers `before` and `after` normalisation."""
    before = stacked_arrays(study, [part.before for part in study.parts], 5)
    after = stacked_arrays(study, [part.after for part in study.parts], 5)
    rows = _rows_to_draw(study, before)
    if len(rows) == 0:
        return None
    normalised = None if study.parts[-1].after is None else after[rows].tolist()
    return {"rows": rows.tolist(), "before": before[rows].tolist(), "after": normalised}


def _rows_to_draw(study: Study, before: NDArray[np.float64]) -> NDArray[np.intp]:
    """The extreme samples and the outliers, then the new samples, then any, evenly spaced."""
    known = np.flatnonzero(np.isfinite(before).all(axis=1))
    if len(known) <= MOST_BOXES:
        return known
    # A projection is about its new samples: the fitted ones are only there to compare with.
    subject = known[known >= study.n_samples - len(study.parts[-1].scores)]
    measures = np.column_stack([before[subject], before[subject, 3] - before[subject, 1]])
    order = np.argsort(measures, axis=0, kind="stable")
    extremes = subject[np.concatenate([order[:_EXTREMES], order[-_EXTREMES:]])]
    rows = np.union1d(extremes, np.intersect1d(study.outliers, subject)[:_MOST_OUTLIERS])
    for wanted in (subject, known):
        rest = np.setdiff1d(wanted, rows)
        places = np.linspace(0, len(rest) - 1, min(len(rest), MOST_BOXES - len(rows)))
        rows = np.union1d(rows, rest[places.round().astype(np.intp)])
    return rows
