"""Weighted medians: the least vote that, with the lower ones, holds half of the weight."""

import numpy as np
from numpy.typing import NDArray


def medians(votes: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """For votes of shape (rows, trees)."""
    order, rows = votes.argsort(axis=1), np.arange(len(votes))
    middle = (2 * weights[order].cumsum(axis=1) >= weights.sum()).argmax(axis=1)
    return votes[rows, order[rows, middle]]


class RunningMedian:
    """Each row's median of the votes so far. ``capacity`` is the number of votes to expect."""

    def __init__(self, n_rows: int, capacity: int = 16) -> None:
        self.votes: list[NDArray[np.float64]] = []
        self.weights: list[float] = []

    def add(self, votes: NDArray[np.float64], weight: float) -> NDArray[np.float64]:
        """Take one more tree's vote for each row, and return the medians."""
        self.votes.append(votes.copy())
        self.weights.append(weight)
        return medians(np.column_stack(self.votes), np.array(self.weights))
