"""A regressor's training error after each round."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.matrix import Matrix
from .._data.sparse import by_row
from .._model.exact import grid_exponent, round_for_sums
from .._model.model import Model
from .._tree.part import Part

#: Rows times rounds whose votes are held at once, at the least.
CELLS = 2**17


def _votes(ensemble: Any, matrix: Matrix) -> tuple[NDArray[Any], NDArray[Any], Any]:
    """Every vote's value and round, and a function from some rows to the votes that they get."""
    if not isinstance(ensemble, Model):
        values = np.hstack(list(ensemble.contributions(matrix)))
        places = np.arange(values.size).reshape(values.shape)
        return values.ravel(), places.ravel() % values.shape[1], places.__getitem__
    n_leaves, matrix = np.diff(ensemble.forest.tree_start) // 2 + 1, by_row(matrix)
    rounds = np.repeat(np.arange(len(n_leaves)), n_leaves)
    return ensemble.forest.values.ravel(), rounds, partial(ensemble.leaves, matrix)


def _in_steps(alphas: list[float]) -> NDArray[np.int64]:
    """The alphas as a model rounds them, in steps of its grid, and none as 0."""
    total = sum(alphas)
    steps = np.ldexp(round_for_sums(np.array(alphas), total), -grid_exponent(total))
    return np.maximum(steps, 1).astype(np.int64)


def staged_squared_errors(part: Part, ensemble: Any, alphas: list[float], unit: float) -> Any:
    """The weighted sum of squared errors after each round, in units of ``unit``."""
    values, rounds, votes_of = _votes(ensemble, part.matrix)
    order, rank_of = values.argsort(), np.empty(len(values), np.int32)
    rank_of[order] = np.arange(len(values))
    whole_alphas = _in_steps(alphas)
    votes = values[order] / unit, whole_alphas[rounds[order]], whole_alphas
    weights = np.ones(len(part.target)) if part.weight is None else np.array(part.weight)
    targets = np.where(weights > 0, part.target, 0) / unit  # an absent row's may overflow

    def sum_run(rows: slice) -> NDArray[np.float64]:
        ranks, sums = rank_of.take(votes_of(rows)), np.zeros(len(alphas))
        _kernels.stages.add_squared_errors(ranks, *votes, targets[rows], weights[rows], sums)
        return sums

    # Each run sets up room for all the votes, so it should look at as many.
    step = max(256, max(CELLS, len(values)) // len(alphas))
    return sum(part.team.map_rows(sum_run, len(targets), step))
