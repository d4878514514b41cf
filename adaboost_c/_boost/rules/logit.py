"""LogitBoost (Friedman, Hastie and Tibshirani 2000, algorithms 3 and 6), one tree a round."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ..._kernels.buffers import Criterion
from ..._tree.part import Part
from ..._tree.rows import Rows
from .base import Floats, Problem, Rule, missed_share


class Logit(Rule):
    """Each leaf takes a Newton step on the log loss. Per output, the channels are the Hessian
    and the gradient's negative and positive sums."""

    name = "logit"
    criterion = Criterion.SQUARES
    limit = 1e6  # only so that a side of no Hessian has a finite gain

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.log_odds_scale = 2.0 if self.is_binary else 1.0
        self.first_loss = math.log(self.n_classes)

    def start(self, part: Part) -> None:
        classes = np.arange(self.n_classes)
        channel_of = np.repeat(3 * np.arange(self.n_outputs), 2) + np.zeros((len(classes), 1), int)
        channel_of[:, 1::2] += 1 + (classes[:, None] == classes[-self.n_outputs :])
        part.arrange(part.target, channel_of.astype(np.int32))
        n_rows = len(part.source)
        part.notes["shares"] = np.ones((n_rows, self.n_classes))
        part.notes["weights"] = self.first_weights(part)
        part.values = np.empty((n_rows, 2 * self.n_outputs))
        self._advance(part, np.ones((1, self.n_classes)), np.zeros(n_rows, np.int32))

    def outputs(self, stats: Floats) -> NDArray[Any]:
        steps = (stats[:, 2::3] - stats[:, 1::3]) / np.maximum(stats[:, ::3], 1e-300)
        # Unclipped, a leaf of confidently wrong rows takes a huge step and the fit diverges.
        return np.minimum(np.maximum((1 - 1 / self.n_classes) * steps, -1), 1)

    def judge(self, rows: Rows, outputs: NDArray[Any]) -> float:
        stats = rows.leaf_stats()
        return missed_share((stats[:, 1:] if self.is_binary else stats[:, 2::3]).copy(), outputs)

    def update(self, rows: Rows, outputs: NDArray[Any], alpha: float) -> None:
        steps = outputs * (np.array([-alpha, alpha]) if self.is_binary else alpha)
        growth = np.exp(np.maximum(steps - steps.max(axis=1, keepdims=True), -300))
        self.loss = sum(rows.each(self._advance, growth))

    def _advance(self, part: Part, growth: Floats, leaves: Any = None) -> float:
        if leaves is None:
            leaves = part.leaves()
            part.reweighter.expect(growth.min(axis=1))
        part.set_values(part.values)
        arrays = part.notes["shares"], leaves, part.layout.group, part.notes["weights"], part.values
        return sum(part.team.map_arrays(_kernels.logistic.advance, arrays, growth))
