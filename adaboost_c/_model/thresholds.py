"""Thresholds that send float64 values the way scikit-learn's float32 trees do."""

import numpy as np
from numpy.typing import NDArray


def float32_boundary(cut: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the greatest float64 ``x`` for which ``float32(x) <= cut``."""
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = cut.astype(np.float32)
        below = np.where(nearest > cut, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        above = np.nextafter(below, np.float32(np.inf))
        halfway = below.astype(np.float64) / 2 + above.astype(np.float64) / 2
        return np.where(halfway.astype(np.float32) <= cut, halfway, np.nextafter(halfway, -np.inf))
