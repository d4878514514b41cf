"""Sums over a tree's leaves."""

import math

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


def weigh_scores(stats: NDArray[np.float64], scores: NDArray[np.float64]) -> tuple[float, float]:
    """The same, if each leaf votes for its first greatest score. One stands for (0, score)."""
    votes = scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(axis=1)
    return weigh(stats, votes.astype(np.int32))


def spread(
    votes: NDArray[np.int32], if_right: float, if_wrong: float, out: NDArray[np.float64]
) -> None:
    """Fill out[leaf, class] according to whether the leaf votes for the class."""
    out[:] = np.where(votes[:, None] == np.arange(out.shape[1]), if_right, if_wrong)


def exponentiate(stats: NDArray[np.float64], exponents: NDArray[np.float64]) -> float:
    """Replace exponents by factors in proportion to their exp, that make the stats sum to 1."""
    top = exponents.max(where=stats > 0, initial=-np.inf)
    factors = np.exp(np.minimum(exponents - top, 0))
    total = np.vdot(stats, factors)
    exponents[:] = factors / total
    return float(top + math.log(total / stats.sum()))
