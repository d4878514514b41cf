"""Threads that live for one fit or one large prediction, so that a fork never inherits any."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from numbers import Integral
from typing import Any, Self, TypeVar

T = TypeVar("T")

#: Rows that are worth a call, and whose arrays stay in cache.
RUN_ROWS = 2**15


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
        self._crew: Any = None
        self._endings = ExitStack()
        if size > 1:
            self._pool = self._new_pool()

    def run(self, task: Callable[[int], object], parts: int | None = None) -> None:
        others = [self._pool.submit(task, part) for part in range(1, parts or self.size)]
        task(0)
        for other in others:
            other.result()

    def map_rows(self, task: Callable[[slice], T], n_rows: int, step: int = RUN_ROWS) -> list[T]:
        """Return ``task(rows)`` for runs of rows that the number of threads doesn't change."""
        if n_rows <= step:
            return [task(slice(0, n_rows))]
        runs = [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
        if self.size == 1:
            return [task(rows) for rows in runs]
        results: list[Any] = [None] * len(runs)
        parts = min(self.size, len(runs))

        def take_share(part: int) -> None:
            results[part::parts] = [task(rows) for rows in runs[part::parts]]

        self.run(take_share, parts)
        return results

    def map_arrays(
        self, task: Callable[..., T], arrays: Sequence[Any], *others: Any, step: int = RUN_ROWS
    ) -> list[T]:
        """Return ``task(*arrays, *others)`` for each run of the arrays' rows."""
        if len(arrays[0]) <= step:
            return [task(*arrays, *others)]
        return self.map_rows(
            lambda rows: task(*[array[rows] for array in arrays], *others), len(arrays[0]), step
        )

    def crew(self, kind: Callable[..., Any]) -> Any:
        """The compiled training kernels' ``Crew``. Its threads stay in it, so they are its own."""
        if self.size == 1:
            return kind(1)
        if self._crew is None:
            self._crew = kind(self.size, self._new_pool().submit)
            self._endings.callback(self._crew.dismiss)
        return self._crew

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._endings.close()

    def _new_pool(self) -> Any:
        from concurrent.futures import ThreadPoolExecutor

        return self._endings.enter_context(ThreadPoolExecutor(self.size - 1, "adaboost_c"))
