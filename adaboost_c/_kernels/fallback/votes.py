"""Leaves that vote for one class."""

import numpy as np
from numpy.typing import NDArray

from ..buffers import TOLERANCE


def choose(stats: NDArray[np.float64], votes: NDArray[np.int32]) -> tuple[float, float]:
    """Fill in each leaf's heaviest class, or the first of those that only rounding sets apart."""
    votes[:] = (stats >= stats.max(axis=1, keepdims=True) * (1 - TOLERANCE)).argmax(axis=1)
    return weigh(stats, votes)


def weigh(stats: NDArray[np.float64], votes: NDArray[np.int32]) -> tuple[float, float]:
    """The weight that the votes get right, and the weight that they get wrong."""
    right = votes[:, None] == np.arange(stats.shape[1])
    return float(stats[right].sum()), float(stats[~right].sum())


def spread(
    votes: NDArray[np.int32], if_right: float, if_wrong: float, out: NDArray[np.float64]
) -> None:
    """Fill out[leaf, class] according to whether the leaf votes for the class."""
    out[:] = np.where(votes[:, None] == np.arange(out.shape[1]), if_right, if_wrong)
