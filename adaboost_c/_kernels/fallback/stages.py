"""A regressor's error after each round."""

import numpy as np
from numpy.typing import NDArray

from .median import RunningMedian


def add_squared_errors(
    ranks: NDArray[np.int32],
    values: NDArray[np.float64],
    rounds: NDArray[np.int32],
    alphas: NDArray[np.float64],
    targets: NDArray[np.float64],
    weights: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    """A row of ``ranks`` names its votes, as places in ``values`` and ``rounds``."""
    votes = np.empty(ranks.shape[::-1])
    votes[rounds[ranks], np.arange(len(ranks))[:, None]] = values[ranks]
    running = RunningMedian(len(ranks), len(alphas))
    for turn, alpha in enumerate(alphas):
        sums[turn] += np.sum(weights * np.square(running.add(votes[turn], alpha) - targets))
