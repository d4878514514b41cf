"""What gentle AdaBoost and AdaBoost.MH share: a -1 or +1 problem per class, on one tree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._tree.part import Part
from ..._tree.rows import Rows
from .base import ExponentialRule, Floats, missed_share


class SignRule(ExponentialRule):
    """Channels 2k and 2k + 1 weigh the rows whose sign for output k is -1 and +1."""

    log_odds_scale = 2.0

    def start(self, part: Part) -> None:
        if self.is_binary:
            super().start(part)
            return
        outputs = np.arange(self.n_outputs, dtype=np.int32)
        if self.problem.multilabel:
            channels = np.arange(2 * self.n_outputs, dtype=np.int32)
            part.arrange(np.zeros(len(part.target)), channels[None])
            filled = part.target[part.source].repeat(2, axis=1) == channels % 2
        else:
            part.arrange(part.target, 2 * outputs + (outputs[:, None] == outputs))
            filled = np.ones(self.n_outputs)
        part.set_values(self.first_weights(part)[:, None] / self.n_outputs * filled)

    def judge(self, rows: Rows, outputs: NDArray[Any]) -> float:
        return missed_share(rows.leaf_stats().reshape(-1, 2), outputs.reshape(-1, 1))

    def update(self, rows: Rows, outputs: NDArray[Any], alpha: float) -> None:
        exponents: Floats = outputs[:, :, None] * np.array([alpha, -alpha])
        self.reweight(rows, exponents.reshape(len(outputs), -1))
