"""A regressor's error after each round."""

import numpy as np
from numpy.typing import NDArray

from .median import RunningMedian


def add_squared_errors(
    ranks: NDArray[np.int32],
    values: NDArray[np.float64],
    vote_weights: NDArray[np.int64],
    alphas: NDArray[np.int64],
    targets: NDArray[np.float64],
    weights: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    """``ranks[row, round]`` is a place in ``values``."""
    running = RunningMedian(len(ranks), len(alphas))
    for turn, alpha in enumerate(alphas.tolist()):
        medians = running.add(values[ranks[:, turn]], alpha)
        sums[turn] += np.sum(weights * np.square(medians - targets))
