"""A forest's splits and leaves, unpacked for explanations and exports."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .forest import Forest


def left_words(forest: Forest, node: int, n_categories: int) -> NDArray[np.uint32]:
    """For a split on a categorical feature, a set bit for each code that goes left."""
    n_words = (n_categories + 31) // 32
    if (start := forest.category_start.item(node)) >= 0:
        return forest.category_bits[start : start + n_words]
    goes_left = np.arange(32 * n_words) <= forest.threshold[node]
    return np.packbits(goes_left, bitorder="little").view("<u4").astype(np.uint32)


def left_categories(forest: Forest, node: int, n_categories: int) -> NDArray[np.bool_]:
    """As ``left_words``, with a boolean for each code."""
    octets = left_words(forest, node, n_categories).astype("<u4").view(np.uint8)
    return np.unpackbits(octets, count=n_categories, bitorder="little").view(bool)


def leaves_by_tree(forest: Forest) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the values of all leaves in node order, and where each tree's leaves start."""
    leaves = np.flatnonzero(forest.feature < 0)
    return forest.values[forest.child[leaves]], np.searchsorted(leaves, forest.tree_start[:-1])


def preorder(left: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each node's place when trees are read depth first, and its depth. A leaf's ``left`` is 0."""
    number, depth = np.empty(len(left), np.int32), np.empty(len(left), np.int32)
    _kernels.forests.number_nodes(left.astype(np.int32, copy=False), number, depth)
    return number, depth
