"""Every criterion's gain for candidate splits of one node."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..buffers import MIXED, ROOT_SMOOTHING, SLOPES, TOLERANCE, USEFUL, Criterion, SplitRule

Sums = NDArray[np.float64]


class Target:
    """A node to split. Sums have a plane per channel that it has, then one of rows if needed."""

    def __init__(self, rule: SplitRule, stats: Sums, n_rows: int, flat: bool, root: Sums) -> None:
        self.rule, self.criterion = rule, rule.criterion
        self.by_class = rule.criterion <= Criterion.ERROR
        self.planes = np.flatnonzero((stats > 0) | (not self.by_class))
        self.n_channels = len(self.planes)
        if rule.counts_rows:
            self.planes = np.append(self.planes, len(stats))
        self.total = np.append(stats, n_rows)[self.planes]
        total = self.total[: self.n_channels]
        self.weight = scale = float(self.weight_of(total))
        self.least_side = TOLERANCE * self.weight
        self.min_weight = (
            rule.least_share * root[:: 3 if rule.criterion == Criterion.SQUARES else 1].sum()
        )
        self.is_open = n_rows >= 2 * rule.min_rows and self.weight > 2 * self.min_weight
        if not self.is_open:
            return
        self.parent_score = float(self.score(total))
        if self.by_class:
            impurity = np.sum(total * (1 - total / self.weight))
        elif self.criterion == Criterion.SQUARES:
            scale = float(self._squares(total[::3], total[1::3] + total[2::3]))
            impurity = np.sum(4 * total[1::3] * total[2::3] / self._at_least(total[::3]))
        else:
            impurity = np.sum(
                4 * total[::2] * total[1::2] / self._at_least(total[::2] + total[1::2])
            )
        self.tolerance = TOLERANCE * scale * SLOPES.get(self.criterion, 1)
        flat = flat and self.criterion != Criterion.ERROR and impurity > MIXED * scale
        self.least_gain = -self.tolerance if flat else USEFUL * self.tolerance
        self.is_open = scale > 0 and (
            self.criterion == Criterion.SQUARES or bool(impurity > self.tolerance)
        )

    def weight_of(self, sums: Sums) -> Any:
        weights = sums[: self.n_channels : 3 if self.criterion == Criterion.SQUARES else 1]
        return weights[0] + weights[1] if len(weights) == 2 else weights.sum(axis=0)

    def score(self, side: Sums) -> Any:
        if self.criterion == Criterion.GINI:
            return np.square(side).sum(axis=0) / self._at_least(side.sum(axis=0))
        if self.criterion == Criterion.ENTROPY:
            return self._times_log(side).sum(axis=0) - self._times_log(side.sum(axis=0))
        if self.criterion == Criterion.ERROR:
            return side.max(axis=0)
        if self.criterion == Criterion.SQUARES:
            return self._squares(side[::3], side[2::3] - side[1::3])
        minus, plus = side[::2], side[1::2]
        if self.criterion == Criterion.SIGN_SQUARES:
            return (np.square(plus - minus) / self._at_least(plus + minus)).sum(axis=0)
        pad = ROOT_SMOOTHING * (plus + minus)
        return -2 * np.sqrt(np.maximum((minus + pad) * (plus + pad), 0)).sum(axis=0)

    def gains(self, left: Sums, missing_left: Any = 0.0) -> Sums:
        """The gains for left sides of shape (planes, features, splits); -inf where invalid."""
        sums, total = left[: self.n_channels], self.total[: self.n_channels, None, None]
        left_weight = self.weight_of(left)
        right_weight = self.weight - left_weight
        invalid = (left_weight <= self.least_side + missing_left) | (
            right_weight <= self.least_side
        )
        if self.criterion == Criterion.GINI and self.n_channels == 2:
            shares = total / self.weight
            gains = np.square(sums[1] * shares[0] - sums[0] * shares[1])
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                gains /= left_weight * right_weight
            gains *= 2 * self.weight
        else:
            gains = self.score(sums) + self.score(total - sums) - self.parent_score
        if self.min_weight:
            invalid |= np.minimum(left_weight, right_weight) < self.min_weight
        if self.rule.counts_rows:
            invalid |= np.minimum(left[-1], self.total[-1] - left[-1]) < self.rule.min_rows
        gains[invalid] = -np.inf
        return gains

    def is_heavier(self, left: Sums) -> bool:
        return bool(self.weight_of(left) > self.weight / 2 + self.least_side)

    def _at_least(self, weight: Any) -> Any:
        return np.maximum(weight, self.least_side)

    def _times_log(self, weight: Any) -> Any:
        return weight * np.log(np.maximum(weight / self.weight, 1e-100))

    def _squares(self, weight: Sums, total: Sums) -> Any:
        value = np.clip(total / self._at_least(weight), -self.rule.limit, self.rule.limit)
        return (value * (2 * total - value * weight)).sum(axis=0)
