"""From rows to the leaves that they reach, their totals and their answers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..methods import LABELS, PROBABILITIES
from .link import Rule
from .median import medians


def column_reader(matrix: Any, start: int, stop: int) -> Callable[[NDArray, NDArray], NDArray]:
    """Return a function from rows (counted from ``start``) and features to their values."""
    if isinstance(matrix, np.ndarray):
        return lambda rows, features: matrix[start + rows, features]
    bounds = matrix.indptr[start : stop + 1]
    stored = slice(bounds[0], bounds[-1])
    width = matrix.shape[1]
    cells = np.repeat(np.arange(stop - start), np.diff(bounds)) * width + matrix.indices[stored]
    cells = np.append(cells, (stop - start) * width)
    data = np.append(matrix.data[stored], matrix.data.dtype.type(0))

    def read(rows: NDArray, features: NDArray) -> NDArray:
        wanted = rows * width + features
        found = np.searchsorted(cells, wanted)
        return np.where(cells[found] == wanted, data[found], 0)

    return read


class Trees:
    """A checked ``Forest``. A matrix is a float array, or a ``SparseMatrix`` by row."""

    def __init__(self, forest: Any, n_categories: NDArray[np.int32], median: bool) -> None:
        self.forest = forest
        self.n_categories = n_categories
        self.median = median

    def leaves(self, matrix: Any, start: int, first_tree: int, out: NDArray[np.int32]) -> None:
        """Set ``out[r, t]`` to the row of ``values`` for row ``start + r``, tree ``first + t``."""
        forest = self.forest
        n_rows, n_trees = out.shape
        read = column_reader(matrix, start, start + n_rows)
        nodes = np.tile(forest.tree_start[first_tree : first_tree + n_trees], n_rows)
        walking = np.flatnonzero(forest.feature[nodes] >= 0)
        while walking.size:
            at = nodes[walking]
            left = self.goes_left(at, read(walking // n_trees, forest.feature[at]))
            nodes[walking] = at = forest.child[at] + ~left
            walking = walking[forest.feature[at] >= 0]
        out[...] = forest.child[nodes].reshape(out.shape)

    def goes_left(self, nodes: NDArray[np.int32], x: NDArray[Any]) -> NDArray[np.bool_]:
        forest = self.forest
        left, missing = x <= forest.threshold[nodes], np.isnan(x)
        if forest.category_bits.size:
            subset = forest.category_start[nodes] >= 0
            missing |= subset & ~((x >= 0) & (x < self.n_categories[forest.feature[nodes]]))
            subset &= ~missing
            code = x[subset].astype(np.int64)
            word = forest.category_bits[forest.category_start[nodes[subset]] + code // 32]
            left[subset] = word >> code % 32 & 1
        left[missing] = forest.missing_left[nodes[missing]]
        return left

    def totals(self, matrix: Any, start: int, n_rows: int) -> NDArray[np.float64]:
        values, weights = self.forest.values, self.forest.tree_weight
        totals = np.empty((n_rows, values.shape[1]))
        step = max(1, 2**17 // (len(weights) * values.shape[1]))
        for first in range(0, n_rows, step):
            part = totals[first : first + step]
            leaves = np.empty((len(part), len(weights)), np.int32)
            self.leaves(matrix, start + first, 0, leaves)
            if self.median:
                part[:, 0] = medians(values[leaves, 0], weights)
            else:
                part[...] = values[leaves].sum(axis=1)
        return totals


class Predictor:
    """Trees with their rule. ``labels`` are the objects that ``predict_one`` returns."""

    def __init__(self, trees: Trees, rule: Rule, labels: tuple[Any, ...], schema: Any) -> None:
        self.trees, self.rule, self.labels = trees, rule, labels
        self.encode_row = schema.encode_row

    def fill(self, matrix: Any, start: int, method: int, out: NDArray[Any]) -> None:
        """Write the answers for ``len(out)`` rows from ``start`` on."""
        self.rule.apply(self.trees.totals(matrix, start, len(out)), method, out)

    def predict_one(self, row: Any) -> Any:
        matrix = np.array([self.encode_row(row)])
        if self.trees.median:
            return self.trees.totals(matrix, 0, 1).item()
        several = self.rule.link.kind == "multilabel"
        out = np.empty((1, self.rule.n_outputs if several else 1), np.int64)
        self.fill(matrix, 0, LABELS, out)
        return out[0] if several else self.labels[out.item()]

    def predict_proba_one(self, row: Any) -> NDArray[Any]:
        out = np.empty((1, len(self.labels)))
        self.fill(np.array([self.encode_row(row)]), 0, PROBABILITIES, out)
        return out[0]
