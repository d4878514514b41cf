"""Leaf values whose sums are exact, so that every order of summation gives the same bits."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .forest import Forest

#: In the order of ``Forest``'s fields.
DTYPES: dict[str, np.dtype[Any]] = {
    "tree_start": np.dtype(np.int32),
    "tree_weight": np.dtype(np.float64),
    "feature": np.dtype(np.int32),
    "child": np.dtype(np.int32),
    "threshold": np.dtype(np.float64),
    "missing_left": np.dtype(np.uint8),
    "category_start": np.dtype(np.int32),
    "category_bits": np.dtype(np.uint32),
    "cover": np.dtype(np.float64),
    "values": np.dtype(np.float64),
}


def grid_exponent(most: float) -> int:
    """Sums up to twice ``most`` are exact in steps of this power of two."""
    return math.frexp(most)[1] - 52


def round_for_sums(terms: NDArray[np.float64], most: float) -> NDArray[np.float64]:
    """Round to a grid on which sums up to twice ``most`` need no more than 53 bits."""
    exponent = grid_exponent(most)
    units = np.ldexp(terms, -exponent)
    if not np.count_nonzero(np.rint(units) != units):
        return terms + 0.0
    # One bit coarser than needed, so that the result still passes the test above when rounding
    # lifts its greatest sum past a power of two.
    return np.ldexp(np.rint(units / 2), exponent + 1) + 0.0


def frozen(forest: Forest) -> Forest:
    """The forest in contiguous, read-only arrays of the types that the kernels read."""
    return Forest(*[_frozen(getattr(forest, name), dtype) for name, dtype in DTYPES.items()])


def _frozen(array: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    # A view of a file's bytes can't change, and so needs no copy.
    if type(getattr(array, "base", None)) is bytes and array.dtype == dtype:
        flags = array.flags
        if flags.aligned and flags.c_contiguous and not flags.writeable:
            return array
    copy = np.array(array, dtype, order="C")
    copy.setflags(write=False)
    return copy


def made_exact(forest: Forest, median: bool, most: float) -> Forest:
    """Round what gets summed, up to ``most``. A second pass changes nothing."""
    new: dict[str, Any]
    if median:
        # -0 and 0 would tie in a sort, yet differ in their bits.
        new = {"tree_weight": round_for_sums(forest.tree_weight, most), "values": forest.values + 0}
    else:
        new = {"values": round_for_sums(forest.values, most)}
    for array in new.values():
        array.setflags(write=False)
    return Forest(**vars(forest) | new)
