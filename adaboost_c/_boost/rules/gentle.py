"""Gentle AdaBoost (Friedman, Hastie and Tibshirani 2000, algorithm 4)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._kernels.buffers import Criterion
from .base import Floats, Problem
from .signs import SignRule


class Gentle(SignRule):
    """Each leaf gives the weighted mean of the signs."""

    name = "gentle"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        # For one output, least squares is Gini, which has the quickest kernel.
        self.criterion = Criterion.GINI if self.is_binary else Criterion.SIGN_SQUARES

    def outputs(self, stats: Floats) -> NDArray[Any]:
        minus, plus = stats[:, ::2], stats[:, 1::2]
        return (plus - minus) / np.maximum(plus + minus, 1e-300)
