"""A regressor's training error after each round."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.matrix import Matrix
from .._data.sparse import by_row
from .._model.exact import round_for_sums
from .._model.model import Model
from .._tree.part import Part

#: Rows times rounds that are sorted at once.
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


def staged_squared_errors(part: Part, ensemble: Any, alphas: list[float], unit: float) -> Any:
    """The weighted sum of squared errors after each round, in units of ``unit``."""
    values, rounds, votes_of = _votes(ensemble, part.matrix)
    order, rank_of = values.argsort(), np.empty(len(values), np.int32)
    rank_of[order] = np.arange(len(values))
    votes = values[order] / unit, rounds[order].astype(np.int32)
    exact_alphas = round_for_sums(np.array(alphas), sum(alphas))
    weights = np.ones(len(part.target)) if part.weight is None else np.array(part.weight)
    targets = np.where(weights > 0, part.target, 0) / unit  # an absent row's may overflow

    def sum_run(rows: slice) -> NDArray[np.float64]:
        ranks, sums = rank_of.take(votes_of(rows)), np.zeros(len(alphas))
        ranks.sort(axis=1)
        _kernels.stages.add_squared_errors(
            ranks, *votes, exact_alphas, targets[rows], weights[rows], sums
        )
        return sums

    return sum(part.team.map_rows(sum_run, len(targets), max(256, CELLS // len(alphas))))
