"""From a row's totals to its decision values, probabilities and label."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..methods import DECISION, LABELS, PROBABILITIES

LOG2_E = 1.4426950408889634
LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10


def exp_below_zero(z: NDArray[np.float64]) -> NDArray[np.float64]:
    """``exp(z)`` for ``z <= 0``, to 1e-14, never 0. Unlike libm's, it is the same everywhere.

    Rounding ``z`` to a multiple of 2**-47 makes it monotonic, which thresholds rely on.
    """
    z = (np.maximum(z, -700.0) - 32.0) + 32.0
    power = np.rint(z * LOG2_E)
    rest = (z - power * LN2_HIGH) - power * LN2_LOW
    square = rest * rest
    even = odd = np.zeros_like(rest)
    for degree in range(12, -1, -2):
        even = even * square + 1 / math.factorial(degree)
        odd = odd * square + 1 / math.factorial(degree + 1)
    return np.ldexp(even + odd * rest, power.astype(np.int32))


def sigmoids(totals: NDArray[np.float64], scale: float) -> tuple[NDArray, NDArray]:
    """The probabilities of no and of yes. Yes is the greater exactly where the total is over 0."""
    odds = exp_below_zero(-np.abs(totals) * scale)
    greater = 1 / (1 + odds)
    lesser = odds * greater
    yes = totals > 0
    return (
        np.where(yes, np.minimum(lesser, 0.5 - 2**-53), greater),
        np.where(yes, np.maximum(greater, 0.5 + 2**-53), lesser),
    )


class Rule:
    """A ``Link`` for a model of ``n_outputs`` totals and ``n_classes`` classes."""

    def __init__(self, link: Any, n_outputs: int, n_classes: int) -> None:
        self.link = link
        self.n_outputs = n_outputs
        self.present = np.ones(n_classes, bool)
        self.present[list(link.absent)] = False

    def apply(self, totals: NDArray[np.float64], method: int, out: NDArray[Any]) -> None:
        """Fill ``out`` from ``totals`` of shape (rows, outputs)."""
        answer = {
            DECISION: self._decision,
            PROBABILITIES: self._probabilities,
            LABELS: self._labels,
        }.get(method, np.asarray)
        with np.errstate(over="ignore", under="ignore"):
            out[...] = answer(totals).reshape(out.shape)

    def _labels(self, totals: NDArray[np.float64]) -> NDArray[Any]:
        if self.link.kind == "softmax":
            return np.where(self.present, totals, -np.inf).argmax(axis=1)
        if self.link.kind == "multilabel":
            return (totals > self.link.cut) & self.present
        if self.present.sum() == 1:
            return np.full(len(totals), self.present.argmax())
        return totals > self.link.cut

    def _decision(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        scores = totals / self.link.divisor
        return self._break_ties(scores, totals) if self.link.kind == "softmax" else scores

    def _probabilities(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.link.kind == "softmax":
            best = np.where(self.present, totals, -np.inf).max(axis=1, keepdims=True)
            odds = exp_below_zero(np.minimum(totals - best, 0) * self.link.scale) * self.present
            return self._break_ties(odds * (1 / odds.cumsum(axis=1)[:, -1:]), totals)
        if self.link.kind == "multilabel":
            return sigmoids(totals, self.link.scale)[1] * self.present
        if self.present.sum() == 1:
            return np.tile(self.present.astype(np.float64), (len(totals), 1))
        return np.hstack(sigmoids(totals, self.link.scale))

    def _break_ties(self, scores: NDArray[np.float64], totals: NDArray[np.float64]) -> NDArray:
        """Put the first greatest score at the label, where rounding or an absent class moved it."""
        label = self._labels(totals)[:, None]
        best = np.take_along_axis(scores, label, axis=1)
        earlier = np.arange(self.n_outputs) < label
        return np.minimum(scores, np.where(earlier, np.nextafter(best, -np.inf), best))
