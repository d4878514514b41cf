"""What a topic needs to declare a benchmark, time a call and state a result."""

import sys
import time
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

# -P keeps the checkout's source folder from hiding the installed package in a child process.
PYTHON = (sys.executable, "-P")


@dataclass
class Options:
    data: Path | None = None
    onedal: Path | None = None
    cpu_time: bool = False


options = Options()


class Skip(Exception):
    """This benchmark can't run here; the message says what it needs."""


@dataclass(frozen=True)
class Row:
    """One comparison, with either kind of goal or none.

    ``target`` is the least that theirs / ours may be; ``limit`` the most that ours / theirs may be.
    """

    peer: str
    ours: float
    theirs: float
    target: float | None = None
    limit: float | None = None
    detail: str = ""  # Tells apart the rows of one benchmark.
    note: str = ""
    unit: str = "s"  # Or "B".

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours if self.limit is None else self.ours / self.theirs

    @property
    def met(self) -> bool | None:
        if self.limit is not None:
            return self.ratio <= self.limit
        return None if self.target is None else self.ratio >= self.target


Benchmark = Callable[[], Iterable[Row]]
benchmarks: list[tuple[str, str, Benchmark]] = []


def benchmark(work: str) -> Callable[[Benchmark], Benchmark]:
    """Register a function that yields the rows for ``work``, under its module's topic."""

    def register(function: Benchmark) -> Benchmark:
        benchmarks.append((function.__module__.rpartition(".")[2], work, function))
        return function

    return register


def clock() -> float:
    return time.process_time() if options.cpu_time else time.perf_counter()


def seconds(call: Callable[[], object], *, budget: float = 1.0, wall: bool = False) -> float:
    """The best time of a call, repeated until ``budget`` seconds are spent: a slow one runs once.

    Quick calls are timed in batches, so that the clock's own cost vanishes. ``wall`` is for work
    in other threads or processes, which ``--cpu-time`` would misjudge.
    """
    timer = timeit.Timer(call, timer=time.perf_counter if wall else clock)
    best, spent, batch = float("inf"), 0.0, 1
    while spent < budget:
        elapsed = timer.timeit(batch)
        spent += elapsed
        if elapsed < 0.002:
            batch *= 4
        else:
            best = min(best, elapsed / batch)
    return best
