"""A column as its distinct values, so that Python looks at each of them only once."""

import itertools
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .scalars import read_cell

#: Up to this many rows, looking at every one is quicker than finding the distinct ones.
FEW_ROWS = 32
# A hash table of this many keys stays in the cache.
_MOST_KEYS = 2**14


class Coded(NamedTuple):
    """Row i holds ``levels[codes[i]]``, or nothing where its code is -1.

    Levels are in no order, and may be repeated, unused or missing values themselves.
    """

    codes: NDArray[Any]
    levels: NDArray[Any]
    #: Whether the column's dtype says that it is categorical.
    declared: bool = False


def code_array(array: NDArray[Any], where: str) -> Coded:
    """Code a 1-D array of any dtype, masked ones included."""
    if type(array) is not np.ndarray:
        codes, levels, _ = code_array(np.asarray(array), where)
        return Coded(np.where(np.ma.getmaskarray(array), -1, codes), levels)
    if len(array) <= FEW_ROWS:
        return Coded(np.arange(len(array)), array)
    if array.dtype.kind not in "OT":
        codes, firsts = find_distinct(array)
        return Coded(codes, array[firsts])
    # Text is mostly a few objects that many rows point to, and addresses hash faster than text.
    if array.dtype.kind == "O" and (found := _hash_bytes(np.frombuffer(array.tobytes(), np.intp))):
        codes, levels, _ = code_items(array[found[1]].tolist(), where)
        return Coded(codes.take(found[0]), levels)
    return code_items(array.tolist(), where)


def find_distinct(array: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each row's code and each code's first row, for a dtype whose bytes are its values."""
    if found := _hash_bytes(array):
        return found
    _, firsts, codes = np.unique(array, return_index=True, return_inverse=True)
    return codes, firsts


def tally(codes: NDArray[Any], n_levels: int, weights: NDArray[Any] | None = None) -> NDArray[Any]:
    """The rows with each code, and last those with the code -1."""
    totals = np.bincount(np.add(codes, 1, dtype=np.intp), weights, n_levels + 1)
    return np.append(totals[1:], totals[0])


def _hash_bytes(array: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.int32]] | None:
    keys = np.ascontiguousarray(array).view(np.uint8).reshape(len(array), array.itemsize)
    codes, firsts = np.empty(len(array), np.int32), np.empty(min(len(array), _MOST_KEYS), np.int32)
    count = _kernels.distinct.code_keys(keys, codes, firsts)
    return None if count < 0 else (codes, firsts[:count])


def code_items(items: list[Any], where: str) -> Coded:
    index: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        codes = np.fromiter(map(index.__getitem__, items), np.int32, len(items))
    except TypeError:
        items = [item if _is_hashable(item) else read_cell(item, where)[1] for item in items]
        return code_items(items, where)
    return Coded(codes, np.fromiter(index, object, len(index)))


def _is_hashable(item: Any) -> bool:
    try:
        hash(item)
    except TypeError:
        return False
    return True
