"""A fitted estimator's answers and scores on Dask collections."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from dask.array import Array
from dask.delayed import delayed
from dask.task_spec import Alias, Task, TaskRef
from numpy.typing import NDArray

from .._data.targets import read_values
from .blocks import Block, whole_rows
from .crew import Crew
from .reading import check_weights


def answer_lazily(estimator: Any, X: Any, answer: Callable[[Any, Any], Any], name: str) -> Array:
    """A Dask array of ``answer(estimator, partition)``, with a chunk for each partition of X."""
    X = whole_rows(X, "X")
    if X.ndim != 2:
        raise ValueError("X must be 2-D, one row a sample. Reshape your data.")
    # Answering for no rows gives the result's form, and refuses wrong columns now.
    if isinstance(X, Array):
        width = estimator.n_features_in_ if np.isnan(X.shape[1]) else X.shape[1]
        meta = answer(estimator, np.empty((0, width)))
    else:
        meta = answer(estimator, X._meta)
    # One task holds the model, so that each worker reads it once.
    shared, function = delayed(estimator, traverse=False), partial(_answer_rows, answer)
    if not isinstance(X, Array):
        return _map_frame(function, X, shared, f"{name}-{shared.key}", meta)
    chunks = (X.chunks[0], *((size,) for size in meta.shape[1:]))
    dropped = [1] if meta.ndim == 1 else []
    return X.map_blocks(function, shared, chunks=chunks, drop_axis=dropped, meta=meta)


def _map_frame(function: Any, frame: Any, shared: Any, name: str, meta: NDArray[Any]) -> Array:
    """``map_partitions`` fails to give an array for a frame that ``from_delayed`` made.

    Such a frame's aliases don't know their own keys, which the optimiser of arrays relies on.
    """
    graph = {
        key: Alias(key, node.target) if isinstance(node, Alias) else node
        for key, node in {**frame.__dask_graph__(), **shared.__dask_graph__()}.items()
    }
    for index, partition in enumerate(frame.__dask_keys__()):
        key = (name, index, 0)[: 1 + meta.ndim]
        graph[key] = Task(key, function, TaskRef(partition), TaskRef(shared.key))
    chunks = ((np.nan,) * frame.npartitions, *((size,) for size in meta.shape[1:]))
    return Array(graph, name, chunks, meta=meta)


def _answer_rows(answer: Callable[[Any, Any], Any], X: Any, estimator: Any) -> NDArray[Any]:
    return answer(estimator, X)


def answer_stage(method: str, stage: int, estimator: Any, X: Any) -> NDArray[Any]:
    return next(islice(estimator._staged(X, method), stage, None))


def scores(crew: Crew, group: int, estimator: Any, staged: bool) -> list[float]:
    """The score of the whole ensemble, or of each stage, from one pass over the blocks."""
    check_weights(crew, group)
    found = [sums for sums in crew.each(group, _score_block, estimator, staged) if sums]
    weights, means, variances, figures = map(np.array, zip(*found, strict=True))
    figures = np.average(figures, axis=0, weights=weights)
    if estimator._estimator_type == "classifier":
        return figures.tolist()
    apart = means - means[0]  # so that a constant target has no variance, not even by rounding
    apart -= np.average(apart, weights=weights)
    variance = np.average(variances + apart**2, weights=weights)
    return (1 - figures / variance if variance else 1.0 * (figures == 0)).tolist()


def _score_block(block: Block, estimator: Any, staged: bool) -> tuple[Any, ...]:
    """The weight, the targets' mean and variance, and each accuracy or mean squared error."""
    X, n_rows = block.X, len(block.X)
    weights = np.ones(n_rows) if block.weight is None else block.weight
    if not weights.any():
        return ()
    stages = estimator.staged_predict(X) if staged else [estimator.predict(X)]
    if estimator._estimator_type == "classifier":
        return weights.sum(), 0, 0, list(map(estimator._scorer(block.y, weights, n_rows), stages))
    unit = np.abs(estimator.model_.forest.values).max() or 1.0  # so that no square overflows
    truth, average = read_values(block.y, n_rows) / unit, partial(np.average, weights=weights)
    mean = truth[0] + average(truth - truth[0])
    errors = [average((found / unit - truth) ** 2) for found in stages]
    return weights.sum(), mean, average((truth - mean) ** 2), errors
