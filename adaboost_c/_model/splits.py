"""A forest's splits and leaves, unpacked for explanations and exports."""

import numpy as np
from numpy.typing import NDArray

from .forest import Forest


def left_categories(forest: Forest, node: int, n_categories: int) -> NDArray[np.bool_]:
    """For a split on a categorical feature, say of each code whether it goes left."""
    codes = np.arange(n_categories)
    if (start := forest.category_start[node]) < 0:
        return codes <= forest.threshold[node]
    return (forest.category_bits[start + codes // 32] >> codes % 32 & 1).astype(bool)


def leaves_by_tree(forest: Forest) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the values of all leaves in node order, and where each tree's leaves start."""
    leaves = np.flatnonzero(forest.feature < 0)
    return forest.values[forest.child[leaves]], np.searchsorted(leaves, forest.tree_start[:-1])
