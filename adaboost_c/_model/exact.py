"""Leaf values whose sums are exact, so that every order of summation gives the same bits."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .forest import Forest

DTYPES = {
    "tree_start": np.int32,
    "tree_weight": np.float64,
    "feature": np.int32,
    "child": np.int32,
    "threshold": np.float64,
    "missing_left": np.uint8,
    "category_start": np.int32,
    "category_bits": np.uint32,
    "cover": np.float64,
    "values": np.float64,
}


def greatest_sum(forest: Forest, median: bool) -> float:
    """The most that is ever added up: all tree weights, or each tree's largest leaf value."""
    if median:
        return float(forest.tree_weight.sum())
    by_row = np.abs(forest.values).max(axis=1)
    by_node = by_row.take(forest.child, mode="clip") * (forest.feature < 0)
    by_tree = np.maximum.reduceat(by_node, forest.tree_start[:-1])
    return float(max(by_tree.sum(), by_row.max()))  # the latter for rows that no leaf uses


def round_for_sums(terms: NDArray[np.float64], most: float) -> NDArray[np.float64]:
    """Round to a grid on which sums up to twice ``most`` need no more than 53 bits."""
    exponent = math.frexp(most)[1] - 52
    units = np.ldexp(terms, -exponent)
    if (np.rint(units) == units).all():
        return terms + 0.0
    # One bit coarser than needed, so that the result still passes the test above when rounding
    # lifts its greatest sum past a power of two.
    return np.ldexp(np.rint(units / 2), exponent + 1) + 0.0


def typed_copy(forest: Forest) -> Forest:
    """Copy into contiguous arrays of the types that the kernels read."""
    arrays: dict[str, Any] = {
        name: np.array(getattr(forest, name), to, order="C") for name, to in DTYPES.items()
    }
    return Forest(**arrays)


def make_exact(forest: Forest, median: bool, most: float) -> None:
    """Round what gets summed, up to ``most``, and freeze it all. A second pass changes nothing."""
    summed = forest.tree_weight if median else forest.values
    summed[:] = round_for_sums(summed, most)
    if median:
        forest.values[:] += 0.0  # -0 and 0 would tie in a sort, yet differ in their bits
    for name in DTYPES:
        getattr(forest, name).setflags(write=False)
