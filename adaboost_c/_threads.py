"""Threads that live for one fit or one large prediction, so that a fork never inherits any."""

import os
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self


def count_threads(n_jobs: Any) -> int:
    """Read ``n_jobs``: None is 1, -1 is all that the process may use, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a nonzero integer, not {n_jobs!r}.")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = int(n_jobs)
    return min(wanted, 256) if wanted > 0 else max(1, (usable or 1) + 1 + wanted)


class Team:
    """Runs ``task(part)`` for each part in ``range(size)``; part 0 on the calling thread."""

    def __init__(self, size: int) -> None:
        self.size = size
        if size > 1:
            from concurrent.futures import ThreadPoolExecutor

            self._pool = ThreadPoolExecutor(size - 1, "adaboost_c")

    def run(self, task: Callable[[int], object]) -> None:
        others = [self._pool.submit(task, part) for part in range(1, self.size)]
        task(0)
        for other in others:
            other.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.size > 1:
            self._pool.shutdown()
