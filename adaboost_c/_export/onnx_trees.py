"""A forest as the attributes of one ``TreeEnsemble`` node of ai.onnx.ml 5."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.forest import Forest
from .._model.splits import leaves_by_tree, left_categories
from .simplify import simplified

BRANCH_LEQ, BRANCH_MEMBER = 0, 6
#: A node takes up to about 25 bytes, and protobuf can't hold over 2 GiB.
MAX_NODES = 80_000_000
#: onnxruntime takes a root for a lone leaf if its two branches have the same number, even when one
#: counts leaves and the other splits. Unused leaves in front keep the two counts apart.
UNUSED_LEAVES = 2
#: onnxruntime merges a set with its right child's if their left branches look alike, though these
#: may differ in their class or their side for NaN. It leaves alone a set that has this member.
NO_CODE = -1


def votes(forest: Forest, n_categories: NDArray[np.int32]) -> dict[str, Any]:
    """Attributes that give each tree's value in a column of its own."""
    trees = np.arange(len(forest.tree_weight))
    values, first_leaf = leaves_by_tree(forest)
    targets = np.repeat(trees, np.diff(first_leaf, append=len(values)))
    return _attributes(forest, n_categories, trees, targets, values[:, 0], len(trees))


def sums(forest: Forest, n_categories: NDArray[np.int32]) -> tuple[dict[str, Any], float]:
    """Attributes whose output, plus the second result, is the trees' totals to the bit.

    A leaf can feed only one output, so a tree is repeated for as many as its leaves feed. Taking
    off the tree's least value leaves just one for a tree that votes for a class.
    """
    forest = simplified(forest)
    values, first_leaf = leaves_by_tree(forest)
    n_leaves, n_outputs = np.diff(first_leaf, append=len(values)), values.shape[1]
    floor = np.minimum.reduceat(values.min(axis=1), first_leaf) * (n_outputs > 1)
    values = values - np.repeat(floor, n_leaves)[:, None]
    copies = np.maximum.reduceat(np.count_nonzero(values, axis=1), first_leaf).clip(min=1)
    if (n_nodes := int(copies @ (2 * n_leaves - 1))) > MAX_NODES:
        raise ValueError(
            f"In ONNX this model would have {n_nodes:,} nodes, and a file holds at most "
            f"{MAX_NODES:,}. Use to_c() or save(), or train fewer or smaller trees."
        )
    trees = np.repeat(np.arange(len(copies)), copies)
    leaves = _ranges(first_leaf[trees], n_leaves[trees])
    copy = np.repeat(_ranges(np.zeros_like(copies), copies), n_leaves[trees])
    targets = np.argsort(values == 0, axis=1, kind="stable")[leaves, copy]
    weights = values[leaves, targets]
    return _attributes(forest, n_categories, trees, targets, weights, n_outputs), floor.sum()


def _ranges(starts: NDArray[Any], sizes: NDArray[Any]) -> NDArray[np.intp]:
    """``range(start, start + size)`` for each pair, end to end."""
    return np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())


def _attributes(
    forest: Forest,
    n_categories: NDArray[np.int32],
    trees: NDArray[np.intp],
    targets: NDArray[np.intp],
    weights: NDArray[np.float64],
    n_targets: int,
) -> dict[str, Any]:
    """Lay out ``trees``, which may repeat, with a target and a weight for each of their leaves."""
    sizes = np.diff(forest.tree_start)[trees]
    source = _ranges(forest.tree_start[trees], sizes)
    is_leaf = forest.feature[source] < 0
    # A tree that is one leaf is written as a split with a copy of that leaf on each side.
    is_lone = np.repeat(sizes == 1, sizes)
    is_split, copies = ~is_leaf | is_lone, 1 * is_leaf + is_lone
    split_id = is_split.cumsum() - 1
    ids = np.where(is_leaf, copies.cumsum() - copies + UNUSED_LEAVES, split_id)
    at = np.flatnonzero(is_split)
    nodes = source[at]
    left = np.where(is_leaf[at], at, at + forest.child[nodes] - nodes)
    right = left + ~is_leaf[at]

    modes = np.full(len(nodes), BRANCH_LEQ, np.uint8)
    thresholds, members = forest.threshold[nodes], []
    for split in np.flatnonzero(forest.category_start[nodes] >= 0):
        node = nodes[split]
        codes = np.flatnonzero(left_categories(forest, node, n_categories[forest.feature[node]]))
        if len(codes):
            modes[split] = BRANCH_MEMBER
            is_chained = forest.feature[forest.child[node] + 1] == forest.feature[node]
            members.append(np.append(codes, [NO_CODE] * int(is_chained) + [np.nan]))
        else:
            thresholds[split] = NO_CODE  # Runtimes refuse an empty set.
    return {
        "n_targets": n_targets,
        "tree_roots": split_id[sizes.cumsum() - sizes].tolist(),
        "nodes_modes": modes,
        "nodes_splits": thresholds,
        "nodes_featureids": forest.feature[nodes].clip(min=0).tolist(),
        "nodes_missing_value_tracks_true": forest.missing_left[nodes].tolist(),
        "nodes_truenodeids": ids[left].tolist(),
        "nodes_trueleafs": is_leaf[left].astype(int).tolist(),
        "nodes_falsenodeids": (ids[right] + is_lone[at]).tolist(),
        "nodes_falseleafs": is_leaf[right].astype(int).tolist(),
        "leaf_targetids": np.pad(targets.repeat(copies[is_leaf]), (UNUSED_LEAVES, 0)).tolist(),
        "leaf_weights": np.pad(weights.repeat(copies[is_leaf]), (UNUSED_LEAVES, 0)),
        "membership_values": np.concatenate(members) if members else None,
    }
