"""A regressor's training error after each round, in memory that doesn't grow with the rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._model.batches import by_row
from .._model.model import Model
from .._tree.part import Part

#: Rows times rounds in one running median.
CELLS = 2**17


def _votes(ensemble: Any, part: Part) -> Iterator[tuple[slice, NDArray[np.float64]]]:
    """Runs of rows, each with its votes as (rounds, rows)."""
    matrix, n_rows = part.matrix, len(part.target)
    if not isinstance(ensemble, Model):
        yield slice(None), np.array([votes[:, 0] for votes in ensemble.contributions(matrix)])
        return
    matrix = by_row(matrix)
    n_trees = len(ensemble.forest.tree_weight)
    step = max(256, CELLS // n_trees)
    for start in range(0, n_rows, step):
        leaves = np.empty((n_trees, min(step, n_rows - start)), np.int32)
        ensemble._trees().leaves(matrix, start, 0, leaves.T)
        yield slice(start, start + step), ensemble.forest.values.take(leaves)


def staged_squared_errors(part: Part, ensemble: Any, alphas: list[float], unit: float) -> Any:
    """The weighted sum of squared errors after each round, in units of ``unit``."""
    sums = np.zeros(len(alphas))
    for rows, votes in _votes(ensemble, part):
        running = _kernels.median.RunningMedian(votes.shape[1], len(alphas))
        medians = np.array([running.add(*pair) for pair in zip(votes, alphas, strict=True)])
        present: Any = slice(None) if part.weight is None else part.weight[rows] > 0
        squares = np.square(medians[:, present] / unit - part.target[rows][present] / unit)
        sums += (squares if part.weight is None else squares * part.weight[rows][present]).sum(1)
    return sums
