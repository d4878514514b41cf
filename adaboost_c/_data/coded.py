"""A column as its distinct values, so that Python looks at each of them only once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .scalars import read_cell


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
    if array.dtype.kind in "OUST":
        return _code_objects(array, where)
    levels, codes = np.unique(array, return_inverse=True)
    return Coded(codes, levels)


def _code_objects(array: NDArray[Any], where: str) -> Coded:
    items = array.tolist()
    try:
        index = {item: code for code, item in enumerate(dict.fromkeys(items))}
    except TypeError:
        for item in items:
            read_cell(item, where)
        raise
    codes = np.fromiter(map(index.__getitem__, items), np.int32, len(items))
    return Coded(codes, np.fromiter(index, object, len(index)).astype(array.dtype))
