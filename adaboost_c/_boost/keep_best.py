"""A regressor's training error after each round."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.matrix import Matrix
from .._model.batches import by_row
from .._model.exact import round_for_sums
from .._model.model import Model
from .._tree.part import Part

#: Rows times rounds that are sorted at once.
CELLS = 2**17


def _leaves(model: Model, matrix: Matrix) -> Iterator[NDArray[np.int32]]:
    """For runs of rows, the rows of ``forest.values`` that they reach."""
    matrix, n_trees = by_row(matrix), len(model.forest.tree_weight)
    step = max(256, CELLS // n_trees)
    for start in range(0, matrix.shape[0], step):
        leaves = np.empty((min(step, matrix.shape[0] - start), n_trees), np.int32)
        model._trees().leaves(matrix, start, 0, leaves)
        yield leaves


def _votes(ensemble: Any, matrix: Matrix) -> tuple[NDArray[Any], NDArray[Any], Iterable[Any]]:
    """Every vote's value and round; and for runs of rows, which votes they get."""
    if isinstance(ensemble, Model):
        forest = ensemble.forest
        n_leaves = np.diff(forest.tree_start) // 2 + 1
        rounds = np.repeat(np.arange(len(n_leaves)), n_leaves)
        return forest.values.ravel(), rounds, _leaves(ensemble, matrix)
    values = np.hstack(list(ensemble.contributions(matrix)))
    places = np.arange(values.size).reshape(values.shape)
    return values.ravel(), places.ravel() % values.shape[1], [places]


def staged_squared_errors(part: Part, ensemble: Any, alphas: list[float], unit: float) -> Any:
    """The weighted sum of squared errors after each round, in units of ``unit``."""
    values, rounds, runs = _votes(ensemble, part.matrix)
    order, rank_of = values.argsort(), np.empty(len(values), np.int32)
    rank_of[order] = np.arange(len(values))
    votes = values[order] / unit, rounds[order].astype(np.int32)
    exact_alphas = round_for_sums(np.array(alphas), sum(alphas))
    weights = np.ones(len(part.target)) if part.weight is None else np.array(part.weight)
    targets = np.where(weights > 0, part.target, 0) / unit  # an absent row's may overflow
    sums, start = np.zeros(len(alphas)), 0
    for places in runs:
        ranks, rows = rank_of.take(places), slice(start, start + len(places))
        ranks.sort(axis=1)
        _kernels.stages.add_squared_errors(
            ranks, *votes, exact_alphas, targets[rows], weights[rows], sums
        )
        start = rows.stop
    return sums
