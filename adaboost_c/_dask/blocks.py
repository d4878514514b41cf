"""Dask collections as blocks of rows, in which X, y and the weights are matched by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from dask.array import Array
from dask.base import is_dask_collection
from dask.delayed import Delayed

from .._data.frames import is_instance
from .._data.scalars import show
from .._data.sparse import is_sparse

SPARSE = (
    "Sparse {} can't be used on Dask, where rows are binned into dense codes. Make the blocks "
    "dense, or fit adaboost_c's own estimators on one machine."
)


class Source(NamedTuple):
    """Where a block's rows come from."""

    group: int
    block_index: int
    X: Any
    #: Runs of rows, as (partition, start, stop).
    y: list[tuple[Any, int, int]]
    #: As ``y``; or what stands for every row.
    weight: Any


@dataclass
class Block:
    """One partition of X that has rows, numbered ``index`` in row order."""

    index: int
    X: Any
    y: Any
    weight: Any
    #: The labels that ``y`` gives positions in, once it has been read.
    classes: Any = None


def is_collection(data: Any) -> bool:
    return not isinstance(data, np.ndarray) and is_dask_collection(data)


def is_number(data: Any) -> bool:
    return isinstance(data, Real) or (isinstance(data, np.ndarray) and data.ndim == 0)


def whole_rows(data: Any, name: str) -> Any:
    """A Dask array or frame whose partitions each have all columns."""
    if isinstance(data, Delayed) or getattr(data, "ndim", 0) not in (1, 2):
        raise ValueError(f"{name} must be a Dask array or data frame with a row for each sample.")
    if isinstance(data, Array) and data.ndim == 2 and data.numblocks[1] > 1:
        return data.rechunk({1: -1})
    return data


def list_partitions(data: Any, name: str) -> list[Any]:
    """The partitions as delayed objects.

    They aren't optimised: X and y would then each repeat the steps that they share, and a shuffle
    or a random draw among those could order their rows differently.
    """
    data = whole_rows(data, name)
    if isinstance(data, Array):
        if not isinstance(data._meta, np.ndarray):
            raise TypeError(SPARSE.format(name))
        return data.to_delayed(optimize_graph=False).ravel().tolist()
    return data.to_delayed(optimize_graph=False)


def count_rows(partition: Any, name: str) -> int:
    if is_sparse(partition):
        raise TypeError(SPARSE.format(name))
    if np.isscalar(partition) or not hasattr(partition, "__len__") or is_number(partition):
        raise ValueError(f"{name} must have a row for each sample, not be {show(partition)}.")
    return len(partition)


def cut_like(
    sizes: Sequence[int], partitions: Sequence[Any], own_sizes: Sequence[int], name: str
) -> list[list[tuple[Any, int, int]]]:
    """For each block of these sizes, its runs of rows in partitions that may end elsewhere."""
    if sum(sizes) != sum(own_sizes):
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {sum(sizes):,} rows and {name} has "
            f"{sum(own_sizes):,}."
        )
    blocks, at, start = [], 0, 0
    for lacking in sizes:
        runs = []
        while lacking:
            if taken := min(lacking, own_sizes[at] - start):
                runs.append((partitions[at], start, start + taken))
                lacking, start = lacking - taken, start + taken
            else:
                at, start = at + 1, 0
        blocks.append(runs)
    return blocks


def join_block(source: Source) -> Block:
    weight = _join(source.weight) if isinstance(source.weight, list) else source.weight
    return Block(source.block_index, source.X, _join(source.y), weight)


def _join(runs: list[tuple[Any, int, int]]) -> Any:
    pieces = [getattr(rows, "iloc", rows)[start:stop] for rows, start, stop in runs]
    if len(pieces) == 1:
        return pieces[0]
    if is_instance(pieces[0], "pandas", "Series") or is_instance(pieces[0], "pandas", "DataFrame"):
        import pandas as pd

        return pd.concat(pieces)
    return (np.ma if any(map(np.ma.isMaskedArray, pieces)) else np).concatenate(pieces)
