"""Weighted medians: the least vote that, with the lower ones, holds half of the weight."""

import numpy as np
from numpy.typing import NDArray


def medians(votes: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """For votes of shape (rows, trees)."""
    order, rows = votes.argsort(axis=1), np.arange(len(votes))
    middle = (2 * weights[order].cumsum(axis=1) >= weights.sum()).argmax(axis=1)
    return votes[rows, order[rows, middle]]


class Heaps:
    """A heap for each row, greatest first. A vote is a complex number: value, then weight."""

    def __init__(self, n_rows: int, capacity: int) -> None:
        self.votes = np.zeros((capacity + 2, n_rows), np.complex128)
        self.sizes = np.zeros(n_rows, np.intp)

    def push(self, rows: NDArray[np.intp], votes: NDArray[np.complex128]) -> None:
        at = self.sizes[rows]
        self.sizes[rows] += 1
        if at.max(initial=0) + 2 >= len(self.votes):
            self.votes = np.concatenate([self.votes, self.votes])
        while len(rows):
            above = self.votes[(at - 1) // 2, rows]
            rises = (at > 0) & (above.real < votes.real)
            self.votes[at, rows] = np.where(rises, above, votes)
            rows, votes, at = rows[rises], votes[rises], (at[rises] - 1) // 2

    def pop(self, rows: NDArray[np.intp]) -> NDArray[np.complex128]:
        tops = self.votes[0, rows]
        self.sizes[rows] -= 1
        votes, at = self.votes[self.sizes[rows], rows], np.zeros(len(rows), np.intp)
        while len(rows):
            sizes = self.sizes[rows]
            child = np.minimum(2 * at + 1, sizes)
            later = self.votes[child + 1, rows].real > self.votes[child, rows].real
            child += later & (child + 1 < sizes)
            below = self.votes[child, rows]
            sinks = (child < sizes) & (below.real > votes.real)
            self.votes[at, rows] = np.where(sinks, below, votes)
            rows, votes, at = rows[sinks], votes[sinks], child[sinks]
        return tops


class RunningMedian:
    """Each row's median of the votes so far. ``capacity`` is the number of votes to expect."""

    def __init__(self, n_rows: int, capacity: int = 16) -> None:
        # The votes up to the median, and those above it with their values negated.
        self.low, self.high = Heaps(n_rows, capacity // 2), Heaps(n_rows, capacity // 2)
        self.low_weight, self.weight = np.zeros(n_rows), 0.0

    def add(self, values: NDArray[np.float64], weight: float) -> NDArray[np.float64]:
        """Take one more tree's vote for each row, and return the medians."""
        low, high, held = self.low, self.high, self.low_weight
        is_low = (low.sizes == 0) | (values < low.votes[0].real)
        low.push(np.flatnonzero(is_low), values[is_low] + 1j * weight)
        high.push(np.flatnonzero(~is_low), 1j * weight - values[~is_low])
        held += weight * is_low
        self.weight += weight
        while len(rows := np.flatnonzero((2 * held < self.weight) & (high.sizes > 0))):
            held[rows] += high.votes[0, rows].imag
            low.push(rows, -high.pop(rows).conj())
        while len(
            rows := np.flatnonzero(
                (2 * (held - low.votes[0].imag) >= self.weight) & (low.sizes > 1)
            )
        ):
            held[rows] -= low.votes[0, rows].imag
            high.push(rows, -low.pop(rows).conj())
        return low.votes[0].real.copy()
