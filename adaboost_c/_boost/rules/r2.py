"""AdaBoost.R2 (Drucker 1997)."""

import math
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ..._kernels.buffers import Criterion
from ..._threads import RUN_ROWS
from ..._tree.part import Part
from ..._tree.rows import Rows
from .base import CHANCE_MARGIN, Floats, Rule

LOSSES: dict[str, Any] = {
    "linear": lambda share: share,
    "square": np.square,
    "exponential": lambda share: -np.expm1(-share),
}
#: A residual under this share of the targets' range is a leaf mean's rounding.
EXACT = 1e-13


def _target_range(part: Part) -> tuple[float, float]:
    present = part.target if part.weight is None else part.target[part.weight > 0]
    return present.min(initial=np.inf), present.max(initial=-np.inf)


def _measure_run(
    leaves: NDArray[np.int32], targets: Floats, weights: Floats, residuals: Floats, outputs: Floats
) -> tuple[float, Floats]:
    squares = np.zeros(len(outputs))
    largest = _kernels.residuals.measure(leaves, targets, weights, residuals, outputs, squares)
    return largest, squares


def _weigh_run(weights: Floats, residuals: Floats, largest: float, loss: Any) -> float:
    """Turn the residuals into losses, and return their weighted sum."""
    residuals[...] = loss(np.divide(residuals, largest, out=residuals))
    return _kernels.residuals.weigh(weights, residuals)


def _join(found: list[tuple[float, Floats]]) -> tuple[float, Floats]:
    """The largest residual of several runs of rows, and their squares summed by leaf."""
    sizes, squares = zip(*found, strict=True)
    return max(sizes), reduce(np.add, squares)


class R2(Rule):
    """Each leaf gives the mean target. Trees see targets moved to about 0 and scaled into [-1, 1],
    so that no offset costs them digits and no square overflows."""

    name = "R2"
    foreign_method = "predict"
    floor = float(np.finfo(np.float64).eps)  # as in scikit-learn
    criterion = Criterion.SQUARES
    limit = 4.0  # at float64's end, the unit can be only a quarter of the range

    def begin(self, rows: Rows) -> None:
        lows, highs = zip(*rows.each(_target_range), strict=True)
        self.low, self.high = float(min(lows)), float(max(highs))
        # A power of two, so that scaling is exact.
        self.unit = math.ldexp(1, min(1023, math.frexp(self.high / 2 - self.low / 2)[1] + 1))
        sample = np.sort(rows.sample("target", 2048)) / self.unit
        trimmed = len(sample) // 100
        inner = sample[trimmed : len(sample) - trimmed]
        self.centre = float(inner[0] + np.mean(inner - inner[0]))
        self.rounding = EXACT + 4 * float(np.spacing(abs(self.centre)))
        super().begin(rows)

    def start(self, part: Part) -> None:
        with np.errstate(over="ignore"):  # only in rows of no weight
            moved = part.target / self.unit - self.centre
        part.arrange(moved > 0, np.array([[0, 1], [0, 2]], np.int32))
        part.notes["moved"] = moved[part.source]
        part.values = np.empty((len(part.source), 2))
        part.notes["losses"] = np.empty(len(part.source))
        part.notes["weights"] = self.first_weights(part)
        self._normalise(part, 1.0)

    def outputs(self, stats: Floats) -> NDArray[Any]:
        low, high = self.low / self.unit, self.high / self.unit
        means = self.centre + (stats[:, 2] - stats[:, 1]) / stats[:, 0]
        return (np.minimum(np.maximum(means, low), high) * self.unit)[:, None]

    def from_foreign(self, answers: NDArray[Any]) -> NDArray[Any]:
        return answers[:, None]

    def judge(self, rows: Rows, outputs: NDArray[Any]) -> float:
        largest, squares = _join(rows.each(self._measure, outputs[:, 0] / self.unit - self.centre))
        leaf_weights = rows.leaf_stats()[:, 0]
        with np.errstate(over="ignore"):
            self.variances = squares / leaf_weights * self.unit * self.unit
        is_exact = largest <= self.rounding
        missed = sum(rows.each(self._weigh, np.inf if is_exact else largest))
        return missed / float(np.add.reduce(leaf_weights))

    def is_useful(self, error: float, outputs: NDArray[Any]) -> bool:
        return error < 0.5 - CHANCE_MARGIN

    def alpha(self, error: float) -> float:
        return self.learning_rate * math.log((1 - error) / error) if 0 < error < 0.5 else 1.0

    def is_final(self, error: float, index: int) -> bool:
        return error == 0

    def update(self, rows: Rows, outputs: NDArray[Any], alpha: float) -> None:
        rows.each(self._normalise, sum(rows.each(self._shrink, alpha)))

    def scores(self, outputs: NDArray[Any], alpha: Any) -> Floats:
        return outputs

    def row_weights(self, part: Part) -> Floats:
        return part.notes["weights"]

    def _measure(self, part: Part, moved_outputs: Floats) -> tuple[float, Floats]:
        arrays = part.leaves(), part.notes["moved"], part.notes["weights"], part.notes["losses"]
        # Each run has a sum for every leaf, and a foreign learner has a leaf for every row.
        step = max(RUN_ROWS, len(moved_outputs))
        return _join(part.team.map_arrays(_measure_run, arrays, moved_outputs, step=step))

    def _weigh(self, part: Part, largest: float) -> float:
        arrays = part.notes["weights"], part.notes["losses"]
        return sum(part.team.map_arrays(_weigh_run, arrays, largest, LOSSES[self.problem.loss]))

    def _shrink(self, part: Part, alpha: float) -> float:
        """Multiply by beta ** (1 - loss), over its value for the worst row, lest all underflow."""
        arrays = part.notes["weights"], part.notes["losses"]
        worst = LOSSES[self.problem.loss](1.0)
        return sum(part.team.map_arrays(_kernels.residuals.shrink, arrays, alpha, worst))

    def _normalise(self, part: Part, total: float) -> None:
        arrays = part.notes["weights"], part.notes["moved"], part.values
        part.team.map_arrays(_kernels.residuals.normalise, arrays, total, self.floor)
        part.set_values(part.values)
