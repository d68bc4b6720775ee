"""The sample sheet's columns as ways to colour the samples."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Whole numbers with no more levels than this are codes, such as batches, and not a scale.
_MOST_CODES = 8
_MISSING = {"", "na", "n/a", "#n/a", "nan"}
# Leading zeros mark an id, such as 01005.
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?")


def colouring(name: str, cells: "pd.Series[Any]", scores: NDArray[np.float64]) -> dict[str, Any]:
    """A column as its distinct `levels` and each sample's code among them, -1 if it is missing.

    A numeric column also has the `numbers` that its levels stand for.
    """
    codes, distinct = pd.factorize(cells)
    texts = [str(cell).strip() for cell in distinct]
    present = {text for text in texts if text.lower() not in _MISSING}
    numeric = all(_NUMBER.fullmatch(text) for text in present)
    levels = sorted(sorted(present), key=float if numeric else _natural_order)

    position = {level: index for index, level in enumerate(levels)}
    # The last entry serves the code -1, which factorize gives to None and NaN.
    codes = np.array([*(position.get(text, -1) for text in texts), -1])[codes]
    numbers = np.array(levels, dtype=np.float64) if numeric else None
    if numbers is not None and not _is_scale(numbers):
        numbers = None
    return {
        "name": name,
        "levels": levels,
        "codes": codes.tolist(),
        "numbers": None if numbers is None else numbers.tolist(),
        "explains": _explained_shares(scores[codes >= 0], codes[codes >= 0], numbers),
    }


def _natural_order(text: str) -> list[str]:
    """Puts "day 2" before "day 10"."""
    return [
        part.rjust(20, "0") if part.isdigit() else part.lower() for part in re.split(r"(\d+)", text)
    ]


def _is_scale(numbers: NDArray[np.float64]) -> bool:
    distinct = np.unique(numbers)
    return len(distinct) > (2 if np.any(distinct % 1) else _MOST_CODES)


def _explained_shares(
    scores: NDArray[np.float64], codes: NDArray[np.intp], numbers: NDArray[np.float64] | None
) -> list[float] | None:
    """Adjusted R² of each component on the column: on its groups, or on a line if it is numeric.

    Without the adjustment, a column with nearly a level a sample would explain everything.
    """
    sizes = np.bincount(codes)
    parameters = len(sizes) if numbers is None else 2
    if not 2 <= parameters < len(codes):
        return None
    centred = scores - scores.mean(axis=0)
    if numbers is None:
        explained = np.array([np.sum(np.bincount(codes, pc) ** 2 / sizes) for pc in centred.T])
    else:
        deviations = numbers[codes] - numbers[codes].mean()
        explained = (deviations @ centred) ** 2 / (deviations @ deviations)
    total = np.sum(centred**2, axis=0)
    share = np.divide(explained, total, out=np.zeros_like(total), where=total > 0)
    adjusted = 1 - (1 - share) * (len(codes) - 1) / (len(codes) - parameters)
    return [round(float(share), 3) for share in np.clip(adjusted, 0, 1)]
