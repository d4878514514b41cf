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
        means = self.centre + (stats[:, 2:] - stats[:, 1:2]) / stats[:, :1]
        return means.clip(self.low / self.unit, self.high / self.unit) * self.unit

    def from_foreign(self, answers: NDArray[Any]) -> NDArray[Any]:
        return answers[:, None]

    def judge(self, rows: Rows, outputs: NDArray[Any]) -> float:
        largest, squares = _join(rows.each(self._measure, outputs[:, 0] / self.unit - self.centre))
        leaf_weights = rows.leaf_stats()[:, 0]
        with np.errstate(over="ignore"):
            self.variances = squares / leaf_weights * self.unit * self.unit
        is_exact = largest <= self.rounding
        return sum(rows.each(self._weigh, np.inf if is_exact else largest)) / leaf_weights.sum()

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
        leaves, notes = part.leaves(), part.notes

        def measure(rows: slice) -> tuple[float, Floats]:
            moved, weights, losses = (notes[name][rows] for name in ("moved", "weights", "losses"))
            squares = np.zeros(len(moved_outputs))
            largest = _kernels.residuals.measure(
                moved_outputs, leaves[rows], moved, weights, losses, squares
            )
            return largest, squares

        # Each run has a sum for every leaf, and a foreign learner has a leaf for every row.
        return _join(part.team.map_rows(measure, len(leaves), max(RUN_ROWS, len(moved_outputs))))

    def _weigh(self, part: Part, largest: float) -> float:
        losses, weights = part.notes["losses"], part.notes["weights"]

        def weigh(rows: slice) -> float:
            shares = losses[rows]
            shares[...] = LOSSES[self.problem.loss](np.divide(shares, largest, out=shares))
            return float((weights[rows] * shares).sum())

        return sum(part.team.map_rows(weigh, len(losses)))

    def _shrink(self, part: Part, alpha: float) -> float:
        """Multiply by beta ** (1 - loss), over its value for the worst row, lest all underflow."""
        losses, weights = part.notes["losses"], part.notes["weights"]
        worst = LOSSES[self.problem.loss](1.0)

        def shrink(rows: slice) -> float:
            _kernels.residuals.shrink(weights[rows], losses[rows], alpha, worst)
            return float(weights[rows].sum())

        return sum(part.team.map_rows(shrink, len(losses)))

    def _normalise(self, part: Part, total: float) -> None:
        moved, weights, values = part.notes["moved"], part.notes["weights"], part.values

        def normalise(rows: slice) -> None:
            _kernels.residuals.normalise(
                weights[rows], moved[rows], total, self.floor, values[rows]
            )

        part.team.map_rows(normalise, len(moved))
        part.set_values(values)
