"""AdaBoost.R2 (Drucker 1997)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._kernels.buffers import Criterion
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
        found = rows.each(self._measure, outputs[:, 0] / self.unit - self.centre)
        largest, leaf_weights = max(size for size, _ in found), rows.leaf_stats()[:, 0]
        with np.errstate(over="ignore"):
            self.variances = sum(sums for _, sums in found) / leaf_weights * self.unit * self.unit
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

    def _measure(self, part: Part, moved_outputs: Floats) -> tuple[float, NDArray[Any]]:
        leaves, notes, squares = part.leaves(), part.notes, np.empty(len(part.source))

        def measure(rows: slice) -> float:
            misses = moved_outputs.take(leaves[rows]) - notes["moved"][rows]
            residuals = np.abs(misses, out=notes["losses"][rows])
            np.multiply(notes["weights"][rows], residuals**2, out=squares[rows])
            return float(residuals.max(initial=0))

        largest = max(part.team.map_rows(measure, len(leaves)))
        return largest, np.bincount(leaves, squares, len(moved_outputs))

    def _weigh(self, part: Part, largest: float) -> float:
        losses, weights = part.notes["losses"], part.notes["weights"]

        def weigh(rows: slice) -> float:
            losses[rows] = LOSSES[self.problem.loss](losses[rows] / largest)
            return float((weights[rows] * losses[rows]).sum())

        return sum(part.team.map_rows(weigh, len(losses)))

    def _shrink(self, part: Part, alpha: float) -> float:
        """Multiply by beta ** (1 - loss), over its value for the worst row, lest all underflow."""
        losses, weights = part.notes["losses"], part.notes["weights"]

        def shrink(rows: slice) -> float:
            exponents = alpha * (losses[rows] - LOSSES[self.problem.loss](1.0))
            weights[rows] *= np.exp(np.maximum(exponents, -200) if alpha > 200 else exponents)
            return float(weights[rows].sum())

        return sum(part.team.map_rows(shrink, len(losses)))

    def _normalise(self, part: Part, total: float) -> None:
        moved, weights, values = part.notes["moved"], part.notes["weights"], part.values

        def normalise(rows: slice) -> None:
            values[rows, 0] = np.maximum(weights[rows] / total, self.floor, out=weights[rows])
            np.multiply(weights[rows], np.abs(moved[rows]), out=values[rows, 1])

        part.team.map_rows(normalise, len(moved))
        part.set_values(values)
