"""A model's answers after each of its trees, in time linear in the trees."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.matrix import Matrix
from .answers import answer, kernel_method
from .model import Model

#: Rows times trees that are worked on at once.
CELLS = 2**18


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
    link, values, n_trees = model.link, model.forest.values, len(model.forest.tree_weight)
    kernel_method(method, link)
    matrix = model.schema.encode(X, owner)
    if link.kind == "median":
        yield from staged_medians(model, matrix)
        return
    totals = np.zeros((matrix.shape[0], values.shape[1]))
    step = max(1, CELLS // max(1, len(totals)))
    for first in range(0, n_trees, step):
        leaves = np.empty((len(totals), min(step, n_trees - first)), np.int32)
        model._trees().leaves(matrix, 0, first, leaves)
        for tree, reached in enumerate(leaves.T, first):
            totals += values.take(reached, axis=0)
            stage = link
            if divisors is not None and tree < n_trees - 1:
                divisor = float(divisors[tree])
                scale = link.scale * link.divisor / divisor if rescale else link.scale
                stage = replace(link, divisor=divisor, scale=scale)
            yield answer(totals, stage, model.classes_, method)


def staged_medians(model: Model, matrix: Matrix) -> NDArray[np.float64]:
    """Return the weighted median after each tree, with shape (trees, rows)."""
    values, weights = model.forest.values[:, 0], model.forest.tree_weight
    medians = np.empty((len(weights), matrix.shape[0]))
    step = max(1024, CELLS // len(weights))
    for first in range(0, matrix.shape[0], step):
        part = medians[:, first : first + step]
        leaves = np.empty(part.shape[::-1], np.int32)
        model._trees().leaves(matrix, first, 0, leaves)
        running_medians(values.take(leaves), weights, part)
    return medians


def running_medians(votes: NDArray[np.float64], weights: NDArray[np.float64], out: NDArray) -> None:
    """Set ``out[t, r]`` to the weighted median of ``votes[r, : t + 1]``.

    Each row's votes are sorted once into a linked list. Trees then leave it from the last to the
    first, and each time the median moves only a few links.
    """
    n_rows, n_trees = votes.shape
    order = votes.argsort(axis=1)
    ends = ((0, 0), (1, 1))  # a weightless link before and after each row's list
    vote = np.pad(np.take_along_axis(votes, order, axis=1), ends).ravel()
    weight = np.pad(weights.take(order), ends).ravel()
    head = np.arange(n_rows) * (n_trees + 2)
    place = np.empty_like(order)
    np.put_along_axis(place, order, head[:, None] + np.arange(1, n_trees + 1), axis=1)
    before, after = np.arange(-1, vote.size - 1), np.arange(1, vote.size + 1)

    held = weight.reshape(n_rows, -1).cumsum(axis=1)
    halves = weights.cumsum() / 2
    at = head + (held >= halves[-1]).argmax(axis=1)
    held = held.ravel()[at]  # the weight up to and including the median
    for tree in range(n_trees - 1, -1, -1):
        rows = np.flatnonzero((held - weight[at] >= halves[tree]) & (at > head))
        while rows.size:
            held[rows] -= weight[at[rows]]
            at[rows] = moved = before[at[rows]]
            rows = rows[(held[rows] - weight[moved] >= halves[tree]) & (moved > head[rows])]
        rows = np.flatnonzero((held < halves[tree]) | (at == head))
        while rows.size:
            at[rows] = moved = after[at[rows]]
            held[rows] += weight[moved]
            rows = rows[held[rows] < halves[tree]]
        out[tree] = vote[at]

        leaving = place[:, tree]
        held -= weights[tree] * (leaving <= at)
        lower, upper = before[leaving], after[leaving]
        at = np.where(leaving == at, lower, at)
        after[lower], before[upper] = upper, lower
