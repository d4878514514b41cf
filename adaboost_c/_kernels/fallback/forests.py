"""Passes over all nodes of a forest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..faults import Fault


def first_fault(forest: Any, n_categories: NDArray[np.int32]) -> str | None:
    """The first rule that a forest breaks, if any. Its arrays have the right types and shapes."""
    start, feature, first_word = forest.tree_start, forest.feature, forest.category_start
    if start[0] != 0 or start[-1] != len(feature) or (start[1:] <= start[:-1]).any():
        return Fault.TREE_START
    rows = forest.child.compress(feature < 0)
    if ((rows < 0) | (rows >= len(forest.values))).any():
        return Fault.LEAF_ROW
    splits = np.flatnonzero(feature >= 0)
    left, last = forest.child[splits], (start[1:] - 1).repeat(np.diff(start))[splits]
    if ((left <= splits) | (left >= last)).any():
        return Fault.CHILDREN
    if (np.bincount(np.concatenate([start[:-1], left, left + 1]), None, len(feature)) != 1).any():
        return Fault.PARENTS
    if feature.min() < -1 or feature.max() >= len(n_categories):
        return Fault.FEATURE
    if np.isnan(forest.threshold).any():
        return Fault.THRESHOLD
    if forest.missing_left.max() > 1:
        return Fault.MISSING_LEFT
    subsets = np.flatnonzero(first_word != -1)
    counts = np.append(n_categories, [0]).astype(np.int64)[feature[subsets]]  # a leaf has none
    ends = first_word[subsets] + (counts + 31) // 32
    if ((first_word[subsets] < 0) | (counts == 0) | (ends > len(forest.category_bits))).any():
        return Fault.SUBSET
    if not np.isfinite(forest.values).all():
        return Fault.VALUES
    if not np.isfinite(forest.tree_weight).all():
        return Fault.WEIGHTS
    if not np.isfinite(forest.cover).all() or forest.cover.min() < 0:
        return Fault.COVER
    return None


def greatest_sum(forest: Any, median: bool) -> float:
    """The most that is ever added up: all tree weights, or each tree's largest leaf value."""
    with np.errstate(over="ignore"):
        if median:
            return float(forest.tree_weight.cumsum()[-1])
        by_row = np.abs(forest.values).max(axis=1)
        by_node = by_row.take(forest.child, mode="clip") * (forest.feature < 0)
        total = np.maximum.reduceat(by_node, forest.tree_start[:-1]).cumsum()[-1]
    return float(max(total, by_row.max()))  # the latter for rows that no leaf uses


def number_nodes(
    left: NDArray[np.int32], number: NDArray[np.int32], depth: NDArray[np.int32]
) -> None:
    """Fill in each node's place in preorder, and its depth. ``left`` is 0 at a leaf."""
    children, place = left.tolist(), 0
    while place < len(children):  # the next root lies where the trees so far end
        waiting = [(place, 0)]
        while waiting:
            node, level = waiting.pop()
            number[node], depth[node] = place, level
            place += 1
            if children[node]:
                waiting += (children[node] + 1, level + 1), (children[node], level + 1)
