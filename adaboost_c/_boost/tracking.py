"""The growing ensemble's answers on some rows, kept up to date round by round."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._tree.part import Part
from .._tree.rows import Rows
from .rules import Rule
from .scale import best_scale, cases, note_labels


def _start_totals(part: Part, n_outputs: int, total_weight: float) -> None:
    note_labels(part, part.source, total_weight)
    part.notes["totals"] = np.zeros((len(part.source), n_outputs))


def _add_scores(part: Part, scores: NDArray[np.float64]) -> float:
    """Return this part's share of the error rate."""
    part.notes["totals"] += scores.take(part.leaves(), axis=0)
    totals, labels, weights = cases(part)
    votes = totals[:, 0] > 0 if totals.shape[1] == 1 else totals.argmax(axis=1)
    return float((weights * (votes != labels)).sum())


def _largest_deficit(part: Part) -> float:
    totals, labels, _ = cases(part)
    if totals.shape[1] == 1:
        return float((totals[:, 0] * (1 - 2 * labels)).max(initial=0))
    return float((totals.max(axis=1) - totals[np.arange(len(labels)), labels]).max(initial=0))


class ClassTracker:
    def __init__(self, rows: Rows, rule: Rule, n_repeats: float) -> None:
        self.rows, self.rule, self.n_repeats = rows, rule, n_repeats
        rows.each(_start_totals, rule.n_outputs, rows.size()[1])
        self._scale = rule.log_odds_scale

    def add(self, outputs: NDArray[Any], alpha: float) -> float:
        """Count in the member that the rows went through last. Return the error rate."""
        return sum(self.rows.each(_add_scores, self.rule.scores(outputs, alpha)))

    def loss(self) -> float:
        """The log loss at its best scale."""
        own = self.rule.log_odds_scale
        self._scale, loss = best_scale(self.rows, self.n_repeats, own, self._scale)
        return loss

    def largest_deficit(self) -> float:
        """The most by which a wrong class leads the true one."""
        return max(self.rows.each(_largest_deficit))


def _start_medians(part: Part) -> None:
    part.notes["medians"] = _kernels.median.RunningMedian(len(part.source))


def _add_votes(part: Part, votes: Any, alpha: float, unit: float) -> tuple[float, float]:
    medians = part.notes["medians"].add(votes.take(part.leaves()), alpha)
    misses = np.abs(medians / unit - part.target[part.source] / unit)
    return float((part.prior() * misses).sum()), float((part.prior() * misses**2).sum())


class ValueTracker:
    """Errors are in units of ``rule.unit``, so that none overflows."""

    def __init__(self, rows: Rows, rule: Rule, n_repeats: float) -> None:
        self.rows, self.unit, self.weight = rows, rule.unit, rows.size()[1]
        rows.each(_start_medians)

    def add(self, outputs: NDArray[Any], alpha: float) -> float:
        """Count in the member that the rows went through last. Return the mean absolute error."""
        sums = self.rows.each(_add_votes, outputs[:, 0], alpha, self.unit)
        absolute, self._squared = map(sum, zip(*sums, strict=True))
        return absolute / self.weight * self.unit

    def loss(self) -> float:
        """The mean squared error."""
        return self._squared / self.weight
