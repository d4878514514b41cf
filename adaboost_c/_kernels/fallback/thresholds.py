"""Thresholds that send float64 values the way scikit-learn's float32 trees do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def float32_boundary(cuts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the greatest float64 ``x`` for which ``float32(x) <= cut``."""
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = cuts.astype(np.float32)
        below = np.where(nearest > cuts, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        above = np.nextafter(below, np.float32(np.inf))
        halfway = below.astype(np.float64) / 2 + above.astype(np.float64) / 2
        return np.where(halfway.astype(np.float32) <= cuts, halfway, np.nextafter(halfway, -np.inf))


def place(nodes: NDArray[Any]) -> None:
    """Give each split a threshold with ``lower <= threshold < upper``; infinity if upper is NaN.

    scikit-learn's cut comes first, so that a test value which lies on it goes the same way.
    """
    splits = np.flatnonzero(nodes["left"])
    lower, upper = nodes["lower"][splits], nodes["upper"][splits]
    threshold = np.where(np.isnan(upper), np.inf, lower)
    with np.errstate(over="ignore", invalid="ignore"):
        cuts = np.add(lower.astype(np.float32), upper.astype(np.float32), dtype=np.float64) / 2
        for better in (lower / 2 + upper / 2, float32_boundary(cuts)):
            np.copyto(threshold, better, where=(lower <= better) & (better < upper))
    nodes["threshold"][splits] = threshold
