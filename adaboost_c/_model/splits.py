"""A forest's splits and leaves, unpacked for explanations and exports."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .forest import Forest


def left_categories(forest: Forest, node: int, n_categories: int) -> NDArray[np.bool_]:
    """For a split on a categorical feature, say of each code whether it goes left."""
    if (start := forest.category_start.item(node)) < 0:
        return np.arange(n_categories) <= forest.threshold[node]
    words = forest.category_bits[start : start + (n_categories + 31) // 32].astype("<u4")
    return np.unpackbits(words.view(np.uint8), count=n_categories, bitorder="little").view(bool)


def leaves_by_tree(forest: Forest) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the values of all leaves in node order, and where each tree's leaves start."""
    leaves = np.flatnonzero(forest.feature < 0)
    return forest.values[forest.child[leaves]], np.searchsorted(leaves, forest.tree_start[:-1])


def preorder(left: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each node's place when trees are read depth first, and its depth. A leaf's ``left`` is 0."""
    number, depth = np.empty(len(left), np.int32), np.empty(len(left), np.int32)
    _kernels.forests.number_nodes(left.astype(np.int32, copy=False), number, depth)
    return number, depth
