"""SAMME.R (Zhu, Rosset, Zou and Hastie 2006), which is Real AdaBoost for two classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._tree.rows import Rows
from .base import ExponentialRule, Floats, Problem, missed_share

#: The share of a leaf's weight that is added to each class when classes are many. Without it,
#: a class that a leaf lacks gets a score so low that later rounds can't undo it.
SPREAD = 0.3


class SammeR(ExponentialRule):
    """Each leaf scores the classes by the logarithms of their smoothed shares."""

    name = "SAMME.R"
    foreign_method = "predict_proba"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.log_odds_scale = 1 / (self.n_classes - 1)

    def outputs(self, stats: Floats) -> NDArray[Any]:
        k = self.n_classes
        added = 1 / self.problem.n_repeats + SPREAD * (k - 2) / k * stats.sum(axis=1, keepdims=True)
        logs = np.log(stats + added)
        if self.is_binary:
            return logs[:, 1:] - logs[:, :1]
        return (k - 1) * (logs - logs.mean(axis=1, keepdims=True))

    def from_foreign(self, answers: NDArray[Any]) -> NDArray[Any]:
        return self.outputs(answers)

    def judge(self, rows: Rows, outputs: NDArray[Any]) -> float:
        return missed_share(rows.leaf_stats(), outputs)

    def update(self, rows: Rows, outputs: NDArray[Any], alpha: float) -> None:
        signs = np.array([0.5, -0.5]) if self.is_binary else -1 / (self.n_classes - 1)
        self.reweight(rows, outputs * (alpha * signs))
