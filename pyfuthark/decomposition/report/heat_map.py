"""The associations as the page's heat map, in which what chance explains is faded."""

import math

import numpy as np

from pyfuthark.decomposition.report.study import Study
from pyfuthark.decomposition.report.style import Spec, wrapped

CHANCE = 0.05
_MOST_COMPONENTS = 10


def heat_map(study: Study, n_components: int) -> list[Spec]:
    """A row for each covariate that has a share, with a cell or None for each component."""
    if study.associations is None:
        return []
    shares = study.associations.to_numpy()[:, : min(n_components, _MOST_COMPONENTS)]
    tests = shares * np.nan if study.significance is None else study.significance.to_numpy()
    counts = {} if study.sample_counts is None else study.sample_counts.to_dict()
    return [
        {
            "name": str(name),
            "label": wrapped(str(name), 20),
            "n": counts.get(name),
            "cells": list(map(_cell, row.tolist(), p_values.tolist())),
        }
        for name, row, p_values in zip(study.associations.index, shares, tests, strict=True)
        if not np.isnan(row).all()
    ]


def _cell(share: float, p: float) -> Spec | None:
    if math.isnan(share):
        return None
    share = max(share, 0)
    cell = {"share": share, "percent": f"{share:.0%}", "faded": p > CHANCE}
    if math.isnan(p):
        return cell | {"p": None, "brief": None}
    if p > CHANCE >= round(p, 3):  # rounding must not take it across the line
        return cell | {"p": f"p > {CHANCE}", "brief": f">{CHANCE}"}
    brief = "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"
    return cell | {"p": f"p = {p:.2g}" if p else "p < 0.001", "brief": brief}
