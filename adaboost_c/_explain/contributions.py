"""SHAP values of the decision function."""

from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.matrix import Matrix, SparseMatrix
from .._model.forest import Forest
from .._model.model import Model
from .._model.splits import leaves_by_tree
from .._threads import Team, count_threads
from .decision import decision_shape, require_sum

BLOCK_ROWS = 128
#: Very deep trees with many classes get smaller blocks, to keep a thread's scratch this size.
SCRATCH_VALUES = 1 << 22
#: Rows times nodes that make a thread worth starting.
WORK_PER_THREAD = 2_000_000


@dataclass(frozen=True)
class Plan:
    """What the kernel needs beyond the rows."""

    #: The columns that some split tests. ``forest`` numbers its features by their place here.
    used: NDArray[np.int32]
    n_categories: NDArray[np.int32]
    forest: Forest
    #: Each node's part of its parent's cover.
    share: NDArray[np.float64]
    #: (trees, outputs) Least leaf value. Taking it off changes no contribution, and leaves a vote
    #: with one nonzero output, so that the kernel skips the others.
    floor: NDArray[np.float64]
    point: NDArray[np.float64]
    point_weight: NDArray[np.float64]
    depth: int
    base_total: NDArray[np.float64]
    #: By back end, an idle kernel for single rows. A call takes it out while using it.
    idle: dict[str, Any] = field(default_factory=dict)


# A service explains one row at a time, and shouldn't pay for the plan on each call.
_plans: WeakKeyDictionary[Forest, Plan] = WeakKeyDictionary()


def make_plan(forest: Forest, n_categories: NDArray[np.int32]) -> Plan:
    is_split = forest.feature >= 0
    share, reach = np.ones((2, len(is_split)))
    nodes, depth = forest.tree_start[:-1], 0
    while len(parents := nodes[is_split[nodes]]):
        nodes = forest.child[parents] + np.array([[0], [1]])
        cover = forest.cover[nodes] / 2
        both = cover.sum(axis=0)
        share[nodes] = np.divide(cover, both, out=np.full(cover.shape, 0.5), where=both > 0)
        reach[nodes] = reach[parents] * share[nodes]
        nodes, depth = nodes.ravel(), depth + 1

    values, first_leaf = leaves_by_tree(forest)
    used = np.unique(forest.feature[is_split])
    renumbered = np.where(is_split, np.searchsorted(used, forest.feature), -1).astype(np.int32)
    point, weight = np.polynomial.legendre.leggauss(max(1, (min(depth, len(used)) + 1) // 2))
    return Plan(
        used=used,
        n_categories=n_categories[used],
        forest=replace(forest, feature=renumbered),
        share=share,
        floor=np.minimum.reduceat(values, first_leaf),
        point=(point + 1) / 2,
        point_weight=weight / 2,
        depth=depth,
        base_total=(reach[~is_split, None] * values).sum(axis=0),
    )


def dense_columns(matrix: Matrix, used: NDArray[np.int32], rows: slice) -> NDArray[np.float64]:
    """Return some columns of some rows, with shape (columns, rows)."""
    if not isinstance(matrix, SparseMatrix):
        return np.ascontiguousarray(matrix[rows].T[used], np.float64)
    starts = matrix.indptr[rows.start : rows.stop + 1]
    stored = slice(starts[0], starts[-1])
    row = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    place = np.searchsorted(used, matrix.indices[stored]).clip(max=len(used) - 1)
    keep = used[place] == matrix.indices[stored]
    columns = np.zeros((len(used), len(starts) - 1))
    columns[place[keep], row[keep]] = matrix.data[stored][keep]
    return columns


def contributions(model: Model, X: Any, n_jobs: int | None = None) -> NDArray[np.float64]:
    """Return shape (rows, features + 1[, classes]); the last column is the base value."""
    return explain_matrix(model, model.schema.encode(X), n_jobs)


def explain_matrix(model: Model, matrix: Matrix, n_jobs: int | None = None) -> NDArray[np.float64]:
    require_sum(model, "SHAP values")
    if (plan := _plans.get(model.forest)) is None:
        plan = _plans[model.forest] = make_plan(model.forest, model.schema.n_categories)
    n_rows, n_outputs = matrix.shape[0], len(plan.base_total)
    n_threads = min(count_threads(n_jobs), 1 + n_rows * len(plan.share) // WORK_PER_THREAD)
    row_scratch = (plan.depth + 1) * len(plan.point) * (n_outputs + 1)
    block = max(1, min(BLOCK_ROWS, n_rows, SCRATCH_VALUES // row_scratch))
    result = np.zeros((n_rows, model.schema.n_features + 1, n_outputs))
    result[:, -1] = plan.base_total / model.link.divisor

    def explain(part: int) -> None:
        idle = plan.idle if block == 1 else {}
        explainer = idle.pop(_kernels.backend, None) or _kernels.shap.Explainer(plan, block)
        for start in range(part * block, n_rows, n_threads * block):
            rows = slice(start, start + block)
            columns = dense_columns(matrix, plan.used, rows)
            out = np.zeros((len(columns), n_outputs, columns.shape[1]))
            explainer.add_contributions(columns, out)
            out /= model.link.divisor
            result[rows, plan.used] = out.transpose(2, 0, 1)
        idle[_kernels.backend] = explainer

    if plan.depth:
        with Team(n_threads) as team:
            team.run(explain)
    return decision_shape(model, result)
