"""Large predictions: a chunk of rows at a time, on one thread or several."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._data.matrix import Matrix
from .._threads import Team, count_threads
from .forest import Forest

if TYPE_CHECKING:
    from .._kernels.compiled.predict import Predictor

#: Rows a kernel call: bounds the scratch, and lets Ctrl-C in.
CHUNK = 2**14
#: Rows times nodes that are worth starting a thread for, about half a millisecond.
THREAD_WORK = 2**22
#: A larger tree is walked, and costs a row about what one of this many nodes does.
WALKED_NODES = 500


def threads_for(n_jobs: int | None, n_rows: int, forest: Forest) -> int:
    n_nodes = min(len(forest.feature), WALKED_NODES * len(forest.tree_weight))
    return max(1, min(count_threads(n_jobs), n_rows * n_nodes // THREAD_WORK, n_rows))


def fill_in_chunks(
    predictor: Predictor,
    matrix: Matrix,
    method: int,
    out: NDArray[Any],
    labels: NDArray[Any] | None,
    n_threads: int,
) -> None:
    """Fill ``out`` with the kernel's answers, or with the ``labels`` at those positions."""
    step = CHUNK if n_threads == 1 else min(CHUNK, -(-len(out) // (4 * n_threads)))
    # Threads take chunks as they come free, so one that starts late or shares a core does less.
    starts = list(range(0, len(out), step))[::-1]

    def fill_some(_: int) -> None:
        try:
            while True:
                try:
                    start = starts.pop()
                except IndexError:
                    return
                part = out[start : start + step]
                if labels is None:
                    predictor.fill(matrix, start, method, part)
                else:
                    positions = np.empty(len(part), np.int64)
                    predictor.fill(matrix, start, method, positions)
                    labels.take(positions, out=part, mode="clip")
        finally:
            starts.clear()  # after an error or Ctrl-C, the other threads stop too

    with Team(n_threads) as team:
        team.run(fill_some)
