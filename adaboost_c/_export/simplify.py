"""Forests with the same totals, to the bit, that a runtime walks in fewer steps."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .._model.forest import Forest
from .._model.splits import step_function

#: Levels from which idle splits are taken. Few lie higher, and each level costs a pass.
PRUNED_LEVELS = 4


def simplified(forest: Forest) -> Forest:
    are_stumps = (np.diff(forest.tree_start) == 3).all() and not len(forest.category_bits)
    if are_stumps and forest.values.shape[1] == 1:
        return _with_merged_stumps(forest)
    for _ in range(PRUNED_LEVELS):
        forest = _without_idle_splits(forest)
    return forest


def _with_merged_stumps(forest: Forest) -> Forest:
    """One balanced tree for the stumps of each feature that send missing values the same way."""
    groups: dict[tuple[int, int], list[int]] = {}
    for root in forest.tree_start[:-1].tolist():
        key = forest.feature.item(root), forest.missing_left.item(root)
        groups.setdefault(key, []).append(root)
    nodes: list[tuple[int, int, float, int]] = []
    starts, values = [0], list[NDArray[np.float64]]()
    for (feature, missing_left), own in groups.items():
        thresholds, steps = step_function(forest, own)
        spans = [(0, len(thresholds))]  # of steps, for each node of this tree
        for low, high in spans:
            if low == high:
                nodes.append((-1, len(values), 0.0, 0))
                values.append(steps[low])
            else:
                middle = (low + high) // 2
                nodes.append(
                    (feature, starts[-1] + len(spans), float(thresholds[middle]), missing_left)
                )
                spans += (low, middle), (middle + 1, high)
        starts.append(len(nodes))
    columns = map(np.array, zip(*nodes, strict=True))
    return replace(
        forest,
        tree_start=np.array(starts),
        tree_weight=np.ones(len(groups)),
        category_start=np.full(len(nodes), -1),
        cover=np.zeros(len(nodes)),
        values=np.array(values),
        **dict(zip(("feature", "child", "threshold", "missing_left"), columns, strict=True)),
    )


def _without_idle_splits(forest: Forest) -> Forest:
    """Make a leaf of each split whose two leaves say the same, as votes often do."""
    feature, child = forest.feature.copy(), forest.child.copy()
    splits = np.flatnonzero(feature >= 0)
    splits = splits[(feature[child[splits]] < 0) & (feature[child[splits] + 1] < 0)]
    left, right = (forest.values[child[child[splits] + side]] for side in (0, 1))
    idle = splits[(left == right).all(axis=1)]
    kept = np.ones(len(feature), bool)
    kept[child[idle]] = kept[child[idle] + 1] = False
    feature[idle], child[idle] = -1, child[child[idle]]
    number = np.append(0, kept.cumsum()).astype(np.int32)
    child[feature >= 0] = number[child[feature >= 0]]
    return replace(
        forest,
        tree_start=number[forest.tree_start],
        feature=feature[kept],
        child=child[kept],
        threshold=np.where(feature < 0, 0, forest.threshold)[kept],
        missing_left=forest.missing_left[kept],
        category_start=np.where(feature < 0, -1, forest.category_start)[kept],
        cover=forest.cover[kept],
    )
