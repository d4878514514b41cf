"""What a worker keeps during a fit, and how it runs the client's commands."""

import pickle
import traceback
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from .._threads import Team, count_threads
from .blocks import Source, join_block


class Command(NamedTuple):
    """Call ``function`` on each item of one group: the blocks or parts of one set of rows."""

    #: "run" answers nothing, and "each" a result per item. "sum" passes a running total, at first
    #: None, after the item. "derive" files the results as the group ``result``. "drop" frees it.
    action: Literal["run", "each", "sum", "derive", "drop"]
    group: int
    function: Callable[..., Any] | None = None
    args: tuple[Any, ...] = ()
    result: int = -1


class Holder:
    """A Dask actor, so that its rows are freed with its future, even if the client dies."""

    def __init__(self, sources: Sequence[Source], n_jobs: int) -> None:
        #: For each partition, its item in each group.
        self._shelves: list[dict[int, Any]] = [{s.group: join_block(s)} for s in sources]
        self._n_threads = min(count_threads(n_jobs), len(sources))

    def execute(self, message: list[bytes]) -> bytes:
        """Return each command's answers, or the exception that one raised."""
        try:
            return pickle.dumps(self._execute([pickle.loads(command) for command in message]))
        except Exception as error:
            # Returned, as the client takes what is raised for a failure of the connection.
            error.add_note(
                f"On a Dask worker:\n{''.join(traceback.format_tb(error.__traceback__))}"
            )
            # A failed thread's future and these frames form a cycle, which would keep the rows.
            traceback.clear_frames(error.__traceback__)
            self._shelves.clear()
            return pickle.dumps(error)

    def _execute(self, commands: list[Command]) -> list[Any]:
        found: list[dict[int, Any]] = [{} for _ in commands]
        totals: list[list[Any]] = [[None] * self._n_threads for _ in commands]
        waiting = list(self._shelves)

        def work(thread: int) -> None:
            # A partition goes through all the commands at once, while its rows are in the cache.
            while True:
                try:
                    shelf = waiting.pop()
                except IndexError:
                    return
                for command, results, sums in zip(commands, found, totals, strict=True):
                    if command.group in shelf:
                        sums[thread] = _obey(command, shelf, results, sums[thread])

        with Team(self._n_threads) as team:
            team.run(work)
        return [
            _pack(sums) if command.action == "sum" else results
            for command, results, sums in zip(commands, found, totals, strict=True)
            if command.action in ("each", "sum")
        ]


def _obey(command: Command, shelf: dict[int, Any], results: dict[int, Any], total: Any) -> Any:
    """Return the running total."""
    action, group, function, args, result = command
    item = shelf[group]
    if function is None:
        del shelf[group]
    elif action == "sum":
        return function(item, total, *args)
    elif action == "derive":
        shelf[result] = function(item, *args)
    else:
        results[item.index] = function(item, *args)
    return None


def _pack(totals: list[Any]) -> tuple[tuple[int, ...], Any, Any] | None:
    """The threads' sum as its shape, places and values: a small node fills few of its cells."""
    totals = [total for total in totals if total is not None]
    if not totals:
        return None
    total = sum(totals[1:], totals[0])
    cells = total.ravel()
    filled = cells != 0
    places = (
        np.flatnonzero(filled).astype(np.int32)
        if 2 * np.count_nonzero(filled) < len(cells)
        else slice(None)
    )
    return total.shape, places, cells[places]
