"""Drawing rows by weight: which row each of some sorted numbers hits."""

import numpy as np
from numpy.typing import NDArray


def join_gaps(gaps: NDArray[np.float64], start: float, draws: NDArray[np.float64]) -> None:
    """Fill ``draws`` with ``start`` plus the running sums of one more gaps, over their total."""
    sums = gaps.cumsum()
    draws[:] = start + sums[:-1] * (1 / sums[-1])


def count_hits(
    weights: NDArray[np.float64],
    start: float,
    scale: float,
    draws: NDArray[np.float64],
    unit: float,
    counts: NDArray[np.float64],
    factors: NDArray[np.float64],
) -> None:
    """Count the sorted draws in each row's bucket, which ends at (start + weights so far) * scale.

    A row's factor takes its weight to ``unit`` times its count.
    """
    ends = np.append(start, start + weights.cumsum()) * scale
    counts[:] = np.diff(np.searchsorted(draws, ends))
    factors[:] = counts * unit / np.maximum(weights, 1e-300)


def scale_rows(
    values: NDArray[np.float64],
    factors: NDArray[np.float64],
    out: NDArray[np.float64],
    chosen: NDArray[np.uint8],
) -> None:
    """Multiply each row of ``values`` by its factor, and say whether that is above 0."""
    out[:], chosen[:] = values * factors[:, None], factors > 0
