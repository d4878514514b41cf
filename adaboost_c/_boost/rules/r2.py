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
        super().begin(rows)

    def start(self, part: Part) -> None:
        with np.errstate(over="ignore"):  # only in rows of no weight
            moved = part.target / self.unit - self.centre
        part.arrange(moved > 0, np.array([[0, 1], [0, 2]], np.int32))
        part.notes["moved"] = moved[part.source]
        part.values = np.empty((len(part.source), 2))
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
        is_exact = largest <= EXACT + 4 * np.spacing(abs(self.centre))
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
        leaves = part.leaves()
        residuals = part.notes["losses"] = np.abs(moved_outputs.take(leaves) - part.notes["moved"])
        squares = np.bincount(leaves, part.notes["weights"] * residuals**2, len(moved_outputs))
        return float(residuals.max(initial=0)), squares

    def _weigh(self, part: Part, largest: float) -> float:
        losses = part.notes["losses"] = LOSSES[self.problem.loss](part.notes["losses"] / largest)
        return float((part.notes["weights"] * losses).sum())

    def _shrink(self, part: Part, alpha: float) -> float:
        """Multiply by beta ** (1 - loss), over its value for the worst row, lest all underflow."""
        exponents = alpha * (part.notes["losses"] - LOSSES[self.problem.loss](1.0))
        part.notes["weights"] *= np.exp(np.maximum(exponents, -200) if alpha > 200 else exponents)
        return float(part.notes["weights"].sum())

    def _normalise(self, part: Part, total: float) -> None:
        weights = part.notes["weights"] = np.maximum(part.notes["weights"] / total, self.floor)
        part.values[:, 0] = weights
        np.multiply(weights, np.abs(part.notes["moved"]), out=part.values[:, 1])
        part.set_values(part.values)
