"""Drawing rows by weight: which row each of some sorted numbers hits."""

import numpy as np
from numpy.typing import NDArray


def count_hits(
    weights: NDArray[np.float64],
    start: float,
    scale: float,
    draws: NDArray[np.float64],
    counts: NDArray[np.float64],
) -> None:
    """Count the draws in each row's bucket, which ends at (start + the weights so far) * scale."""
    ends = np.append(start, start + weights.cumsum()) * scale
    counts[:] = np.diff(np.searchsorted(draws, ends, side="right"))
