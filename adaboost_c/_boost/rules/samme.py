"""SAMME (Zhu, Zou, Rosset and Hastie 2009), which is AdaBoost.M1 for two classes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ..._tree.rows import Rows
from .base import CHANCE_MARGIN, ExponentialRule, Floats, Problem


class Samme(ExponentialRule):
    """Each leaf votes for one class."""

    name = "SAMME"
    foreign_method = "predict"
    floor = float(np.finfo(np.float64).eps)  # as in scikit-learn

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.log_odds_scale = 1 - 1 / self.n_classes
        self._log_others = math.log(self.n_classes - 1)
        votes = _kernels.votes
        self._choose, self._weigh, self._spread = votes.choose, votes.weigh, votes.spread
        #: The statistics whose right and wrong weights are known already.
        self._weighed: Floats | None = None

    def outputs(self, stats: Floats) -> NDArray[Any]:
        votes = np.empty(len(stats), np.int32)
        self._weighed, self._weights = stats, self._choose(stats, votes)
        return votes

    def judge(self, rows: Rows, outputs: NDArray[Any]) -> float:
        if (stats := rows.leaf_stats()) is not self._weighed:
            self._weights = self._weigh(stats, outputs)
        right, wrong = self._weights
        return wrong / (right + wrong)

    def is_useful(self, error: float, outputs: NDArray[Any]) -> bool:
        return error < 1 - 1 / self.n_classes - CHANCE_MARGIN

    def alpha(self, error: float) -> float:
        if error == 0:
            return 1.0
        return self.learning_rate * (math.log((1 - error) / error) + self._log_others)

    def is_final(self, error: float, index: int) -> bool:
        return error == 0

    def update(self, rows: Rows, outputs: NDArray[Any], alpha: float) -> None:
        # Right rows shrink, rather than wrong ones growing, so that no alpha overflows.
        right, wrong = self._weights
        shrink = math.exp(-alpha) if wrong else 1.0
        total = right * shrink + wrong
        growth = alpha / self.n_classes - (0 if wrong else alpha)
        self.grow_loss(growth + math.log(total / (right + wrong)))
        factors = np.empty((len(outputs), self.n_classes))
        self._spread(outputs, shrink / total, 1 / total, factors)
        rows.reweight(factors, self.floor)

    def scores(self, outputs: NDArray[Any], alpha: Any) -> Floats:
        if self.is_binary:
            return (4.0 * outputs[:, None] - 2) * alpha
        scores = np.empty((len(outputs), self.n_classes))
        self._spread(outputs.astype(np.int32, copy=False), 1, -1 / (self.n_classes - 1), scores)
        scores *= alpha
        return scores
