"""Computing a fit's collections, and choosing the worker that holds each block."""

from collections.abc import Sequence
from typing import Any

from .._estimators.reading import Given
from .blocks import Source, count_rows, cut_like, is_collection, is_number, list_partitions
from .crew import Crew

#: The arguments' names, for the training rows and for the validation rows.
NAMES = (("X", "y", "sample_weight"), ("X_val", "y_val", "sample_weight_val"))


def place(crew: Crew, givens: Sequence[Given], n_jobs: int | None) -> list[int]:
    """Put each set of rows on the workers as a group of blocks. Return the groups."""
    arguments = {
        name: data
        for names, given in zip(NAMES, givens, strict=False)
        for name, data in zip(names, given, strict=True)
    }
    if arguments["y"] is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    partitions = _compute(crew, arguments)
    counts = {
        name: crew.own(crew.client.map(count_rows, futures, name=name, pure=False))
        for name, futures in partitions.items()
    }
    sizes = {name: crew.gather(futures) for name, futures in counts.items()}

    placed: dict[str, list[Source]] = {}
    groups = [crew.new_group() for _ in givens]
    for group, (X, *others) in zip(groups, NAMES, strict=False):
        filled = [future for future, size in zip(partitions[X], sizes[X], strict=True) if size]
        if not filled:
            raise ValueError(f"{X} has 0 samples while a minimum of 1 is required.")
        n_rows = [size for size in sizes[X] if size]
        y, weight = (
            cut_like(n_rows, partitions[name], sizes[name], name)
            if name in partitions
            else [arguments[name]] * len(filled)
            for name in others
        )
        holders = crew.client.who_has(filled)
        homes = choose_workers(n_rows, [holders[future.key] for future in filled], crew.threads)
        for index, home in enumerate(homes):
            source = Source(group, index, filled[index], y[index], weight[index])
            placed.setdefault(home, []).append(source)
    crew.settle(placed, n_jobs)
    return groups


def _compute(crew: Crew, arguments: dict[str, Any]) -> dict[str, list[Any]]:
    """Futures of the partitions, from one graph. What is in this process is one partition."""
    lazy = {n: list_partitions(data, n) for n, data in arguments.items() if is_collection(data)}
    everything = [partition for partitions in lazy.values() for partition in partitions]
    futures = iter(crew.own(crew.client.compute(everything, optimize_graph=False)))
    computed = {name: [next(futures) for _ in partitions] for name, partitions in lazy.items()}
    for name, data in arguments.items():
        is_uniform = "weight" in name and (data is None or is_number(data))
        if name not in lazy and not is_uniform:
            count_rows(data, name)
            computed[name] = crew.own(crew.client.scatter([data], hash=False))
    return computed


def choose_workers(
    sizes: Sequence[int], holders: Sequence[Sequence[str]], threads: dict[str, int]
) -> list[str]:
    """Leave each block where it is, unless that worker has its share: a round waits for all."""
    per_thread = sum(sizes) / sum(threads.values())
    room = {address: per_thread * count for address, count in threads.items()}
    homes: dict[int, str] = {}
    largest_first = sorted(range(len(sizes)), key=lambda block: -sizes[block])
    for may_move in (False, True):
        for block in largest_first:
            candidates = room if may_move else [a for a in holders[block] if a in room]
            if block not in homes and candidates:
                home = max(candidates, key=lambda a: (room[a], a in holders[block]))
                if may_move or 2 * room[home] >= sizes[block]:
                    homes[block] = home
                    room[home] -= sizes[block]
    return [homes[block] for block in range(len(sizes))]
