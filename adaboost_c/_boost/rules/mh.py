"""Real AdaBoost.MH (Schapire and Singer 1999)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._kernels.buffers import Criterion
from .base import Floats, Problem
from .signs import SignRule


class MH(SignRule):
    """Each leaf gives half the smoothed log-odds of the signs; splits minimise Z."""

    name = "MH"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.criterion = Criterion.SIGN_ROOTS

    def outputs(self, stats: Floats) -> NDArray[Any]:
        # Stumps get the paper's smoothing. It would silence the many light leaves of a deep tree.
        lessened = min(1, 2 / len(stats)) ** 2
        smoothed = stats + lessened / (self.problem.n_repeats * self.n_outputs)
        return 0.5 * np.log(smoothed[:, 1::2] / smoothed[:, ::2])
