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
    return _unpacked(forest.category_bits[start : start + (n_categories + 31) // 32])[:n_categories]


def category_sides(
    forest: Forest, splits: NDArray[Any], n_categories: NDArray[np.int32]
) -> tuple[list[NDArray[np.bool_]], NDArray[Any]]:
    """``left_categories`` of many sets end to end, then the same for the right; and their starts.

    Each set is padded to whole words with codes that go neither way.
    """
    n_words = (n_categories + 31) // 32
    starts = np.append(0, n_words.cumsum())
    shifts = (forest.category_start[splits] - starts[:-1]).repeat(n_words)
    words = forest.category_bits.take(shifts + np.arange(starts[-1]))
    used = np.full(len(words), 0xFFFFFFFF, np.uint32)
    used[starts[1:] - 1] >>= (-n_categories % 32).astype(np.uint32)
    return [_unpacked(words & used), _unpacked(~words & used)], 32 * starts


def _unpacked(words: NDArray[np.uint32]) -> NDArray[np.bool_]:
    return np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little").view(bool)


def leaves_by_tree(forest: Forest) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the values of all leaves in node order, and where each tree's leaves start."""
    leaves = np.flatnonzero(forest.feature < 0)
    return forest.values[forest.child[leaves]], np.searchsorted(leaves, forest.tree_start[:-1])


def stump_sides(forest: Forest, roots: list[int]) -> NDArray[np.float64]:
    """The values of some stumps' left leaves, then of their right ones."""
    return forest.values[forest.child[forest.child[roots] + np.array([[0], [1]])]]


def step_function(
    forest: Forest, roots: list[int]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For stumps on one numeric feature, the thresholds and the totals of the steps they part."""
    left, right = stump_sides(forest, roots)
    thresholds, step = np.unique(forest.threshold[roots], return_inverse=True)
    jumps = np.zeros((len(thresholds) + 1, left.shape[1]))
    jumps[0] = left.sum(axis=0)
    np.add.at(jumps, step + 1, right - left)
    return thresholds, jumps.cumsum(axis=0)


def preorder(left: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each node's place when trees are read depth first, and its depth. A leaf's ``left`` is 0."""
    number, depth = np.empty(len(left), np.int32), np.empty(len(left), np.int32)
    _kernels.forests.number_nodes(left.astype(np.int32, copy=False), number, depth)
    return number, depth
