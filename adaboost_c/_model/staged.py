"""A model's answers after each of its trees, in time linear in the trees."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.matrix import Matrix
from .answers import answer, output_of
from .model import Model

#: Trees that share one read of X.
TREES_A_PASS = 16


def staged(
    model: Model,
    X: Any,
    method: str,
    divisors: Sequence[float] | NDArray[np.float64] | None = None,
    rescale: bool = False,
    owner: str = "Model",
) -> Iterator[NDArray[Any]]:
    """Yield "predict", "predict_proba" or "decision_function" after each tree.

    ``divisors[t]`` replaces the link's divisor at stage t. With ``rescale`` the scale changes
    with it, so that probabilities follow the divided scores. The last stage is the whole model.
    """
    link, values, weights = model.link, model.forest.values, model.forest.tree_weight
    output_of(method, link, values.shape[1], model.classes_)  # refuses what a regressor lacks
    matrix = model.schema.encode(X, owner)
    if link.kind == "median":
        running = _kernels.median.RunningMedian(matrix.shape[0], len(weights))
        for weight, reached in zip(weights, _leaves_by_tree(model, matrix), strict=True):
            yield running.add(values.take(reached), weight)
        return
    totals = np.zeros((matrix.shape[0], values.shape[1]))
    for tree, reached in enumerate(_leaves_by_tree(model, matrix)):
        totals += values.take(reached, axis=0)
        stage = link
        if divisors is not None and tree < len(weights) - 1:
            divisor = float(divisors[tree])
            scale = link.scale * link.divisor / divisor if rescale else link.scale
            stage = replace(link, divisor=divisor, scale=scale)
        yield answer(totals, stage, model.classes_, method)


def _leaves_by_tree(model: Model, matrix: Matrix) -> Iterator[NDArray[np.int32]]:
    """Yield for each tree the row of ``values`` that each row of the matrix reaches."""
    n_trees = len(model.forest.tree_weight)
    for first in range(0, n_trees, TREES_A_PASS):
        leaves = np.empty((min(TREES_A_PASS, n_trees - first), matrix.shape[0]), np.int32)
        model._trees().leaves(matrix, 0, first, leaves.T)
        yield from leaves
