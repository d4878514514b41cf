"""What the kernels take for granted about a model, checked before they see it."""

import math

import numpy as np
from numpy.typing import NDArray

from .exact import greatest_sum
from .forest import Forest, Link

#: Leaves room for differences of totals.
MAX_TOTAL = 2.0**1020


def require(holds: object, rule: str) -> None:
    if not holds:
        raise ValueError(f"Not a valid model: {rule}.")


def check_forest(forest: Forest, n_categories: NDArray[np.int32], median: bool) -> float:
    """Return ``greatest_sum``."""
    _check_shapes(forest)
    _check_children(forest)
    _check_splits(forest, n_categories)
    weights, cover = forest.tree_weight, forest.cover
    require(np.isfinite(forest.values).all(), "leaf values must be finite")
    require(np.isfinite(weights).all(), "tree weights must be finite")
    require(np.isfinite(cover).all() and cover.min() >= 0, "covers must be finite, not negative")
    require(not median or weights.min() >= 0, "a median's weights can't be negative")
    with np.errstate(over="ignore"):
        total = greatest_sum(forest, median)
    require(total < MAX_TOTAL, f"the sum of the {'tree weights' if median else 'leaves'} overflows")
    return total


def _check_shapes(forest: Forest) -> None:
    start, n_nodes = forest.tree_start, forest.feature.size
    require(start.ndim == 1 and start.size > 1, "it needs at least one tree")
    require(forest.tree_weight.shape == (start.size - 1,), "each tree needs one weight")
    for name in ("feature", "child", "threshold", "missing_left", "category_start", "cover"):
        require(getattr(forest, name).shape == (n_nodes,), f"{name} needs one entry per node")
    require(forest.category_bits.ndim == 1, "category_bits must be flat")
    require(forest.values.ndim == 2 and forest.values.size, "values must be a table")
    require(
        start[0] == 0 and start[-1] == n_nodes and (start[1:] > start[:-1]).all(),
        "tree_start must rise from 0 to the number of nodes",
    )


def _check_children(forest: Forest) -> None:
    start, leaf = forest.tree_start, forest.feature < 0
    rows = forest.child.compress(leaf)
    require(((rows >= 0) & (rows < len(forest.values))).all(), "a leaf points outside values")
    splits = np.flatnonzero(~leaf)
    left = forest.child.take(splits)
    last = (start[1:] - 1).repeat(start[1:] - start[:-1]).take(splits)
    require(((left > splits) & (left < last)).all(), "children must follow a split in its tree")
    reached = np.zeros(leaf.size, bool)
    reached[start[:-1]] = reached[left] = reached[left + 1] = True
    require(
        reached.all() and start.size - 1 + 2 * splits.size == leaf.size,
        "each node but a root must have exactly one parent",
    )


def _check_splits(forest: Forest, n_categories: NDArray[np.int32]) -> None:
    feature, first_word = forest.feature, forest.category_start
    require(feature.min() >= -1 and feature.max() < n_categories.size, "a feature is out of range")
    require(not np.isnan(forest.threshold).any(), "a threshold is NaN")
    require(forest.missing_left.max() <= 1, "missing_left must be 0 or 1")
    require(first_word.min() >= -1, "category_start is out of range")
    subsets = np.flatnonzero(first_word >= 0)
    if subsets.size:
        counts = n_categories[feature[subsets]].astype(np.int64)
        require(feature[subsets].min() >= 0 and counts.min() > 0, "a subset has no categories")
        ends = first_word[subsets] + (counts + 31) // 32
        require(ends.max() <= forest.category_bits.size, "a subset lies outside category_bits")


def check_link(link: Link, n_outputs: int, n_classes: int) -> None:
    """``n_classes`` is 0 for a regressor."""
    fits = {
        "binary": n_outputs == 1 and n_classes in (1, 2),
        "softmax": n_outputs == n_classes,
        "multilabel": n_outputs == n_classes,
        "median": n_outputs == 1 and n_classes == 0,
    }
    if not fits.get(link.kind):
        require(False, f"no {link.kind!r} link has {n_outputs} outputs and {n_classes} classes")
    require(0 < link.divisor < math.inf, "the divisor must be positive and finite")
    require(0 <= link.scale < math.inf, "the scale must be finite, not negative")
    require(math.isfinite(link.cut), "the cut must be finite")
    if link.absent:
        require(all(0 <= k < n_classes for k in link.absent), "an absent class is out of range")
        require(link.kind == "multilabel" or len(set(link.absent)) < n_classes, "no class is left")
