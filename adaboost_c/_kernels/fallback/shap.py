"""Exact path-dependent tree SHAP, a leaf at a time. The compiled twin gives the formula."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .predict import Trees


class Explainer:
    def __init__(self, plan: Any, max_rows: int) -> None:
        self.plan = plan
        self.trees = Trees(plan.forest, plan.n_categories, False)

    def add_contributions(self, columns: NDArray[np.float64], out: NDArray[np.float64]) -> None:
        """Add to ``out`` (features, outputs, rows) for the rows in ``columns`` (features, rows)."""
        forest = self.plan.forest
        # A path maps each of its features to (one, zero).
        pending: list[tuple[int, dict[int, Any]]] = [(root, {}) for root in forest.tree_start[:-1]]
        while pending:
            node, path = pending.pop()
            feature, child = forest.feature[node], forest.child[node]
            if feature >= 0:
                left = self.trees.goes_left(np.full(columns.shape[1], node), columns[feature])
                one, zero = path.get(feature, (True, 1.0))
                for below, passes in (child, left), (child + 1, ~left):
                    step = one & passes, zero * self.plan.share[below]
                    pending.append((below, path | {feature: step}))
            elif path:
                out[list(path)] += self._credit(path)[:, None] * forest.values[child][:, None]

    def _credit(self, path: dict[int, Any]) -> NDArray[np.float64]:
        """Each feature's part of a leaf value of 1, with shape (features, rows)."""
        one, zero = (np.array(part, float) for part in zip(*path.values(), strict=True))
        t = self.plan.point[:, None, None]
        factors = one * t + zero[:, None] * (1 - t)
        product = factors.prod(axis=1, keepdims=True)
        others = np.divide(product, factors, out=np.zeros_like(factors), where=factors > 0)
        return (one - zero[:, None]) * np.tensordot(self.plan.point_weight, others, 1)
