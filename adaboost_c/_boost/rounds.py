"""What a fit keeps of each round, and the forest that the rounds make."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.buffers import NODE
from .._model.forest import Forest
from .rules import Rule

#: Nodes that are joined at once: few enough to stay in cache.
JOINED_NODES = 2**13


class Round(NamedTuple):
    #: A ``Tree``, or a fitted foreign learner.
    member: Any
    #: What a tree's leaves say, in node order.
    outputs: Any
    alpha: float
    error: float
    #: For regression trees, the variance of the targets in each leaf.
    variances: Any = None


def join_nodes(rounds: Sequence[Round], *fields: str) -> tuple[dict[str, Any], NDArray[np.intp]]:
    """These fields of all trees' nodes, and where each tree starts."""
    arrays = [step.member.words for step in rounds]
    starts = np.fromiter(accumulate(map(len, arrays), initial=0), np.intp)
    joined = {field: np.empty(starts[-1], NODE[field]) for field in fields}
    step = max(1, JOINED_NODES * len(arrays) // starts[-1])
    for first in range(0, len(arrays), step):
        nodes = np.frombuffer(np.concatenate(arrays[first : first + step]), NODE)
        place = slice(starts[first], starts[first] + len(nodes))
        for field in fields:
            joined[field][place] = nodes[field]
    return joined, starts


def _round_of_nodes(starts: NDArray[np.integer[Any]]) -> NDArray[np.int32]:
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), starts[1:] - starts[:-1])


def build_forest(rounds: Sequence[Round], rule: Rule, n_categories: NDArray[np.int32]) -> Forest:
    nodes, starts = join_nodes(rounds, "feature", "left", "missing_left", "threshold", "cover")
    tree_start, tree_of = starts.astype(np.int32), _round_of_nodes(starts)
    alphas = np.array([step.alpha for step in rounds])
    is_leaf = nodes["left"] == 0
    feature = np.where(is_leaf, -1, nodes["feature"])

    outputs, leaf_tree = np.concatenate([step.outputs for step in rounds]), tree_of[is_leaf]
    value_rows: Any = np.arange(len(outputs))
    if outputs.ndim == 1 and len(outputs) > len(rounds) * rule.n_classes:
        # Leaves of one tree that vote alike share a row of values.
        value_rows = leaf_tree * rule.n_classes + outputs
        leaf_tree, outputs = np.divmod(np.arange(len(rounds) * rule.n_classes), rule.n_classes)
    child = nodes["left"] + tree_start[tree_of]
    child[is_leaf] = value_rows

    bits: Any = np.empty(0, np.uint32)
    category_start = np.full(len(feature), -1, np.int32)
    if n_categories.any():
        bits = np.concatenate([step.member.bits for step in rounds])
        used = _used_words(feature, n_categories, bits)
        bits, n_words = bits[used], used.sum(axis=1)
        np.copyto(category_start, n_words.cumsum() - n_words, where=n_words > 0)
    return Forest(
        tree_start=tree_start,
        tree_weight=alphas,
        feature=feature,
        child=child,
        threshold=np.where(is_leaf, 0, nodes["threshold"]),
        missing_left=((nodes["missing_left"] != 0) & ~is_leaf).view(np.uint8),
        category_start=category_start,
        category_bits=bits,
        cover=nodes["cover"],
        values=rule.scores(outputs, alphas[leaf_tree, None]),
    )


def restore_nodes(
    forest: Forest, n_categories: NDArray[np.int32], nodes: NDArray[Any], bits: NDArray[np.uint32]
) -> None:
    """Put back into zeroed nodes and their category bits what ``build_forest`` took from them."""
    is_split, start = forest.feature >= 0, forest.tree_start
    for field in ("feature", "missing_left", "threshold", "cover"):
        nodes[field] = getattr(forest, field)
    root = start[_round_of_nodes(start)]
    nodes["left"] = (forest.child - root) * is_split
    splits = np.flatnonzero(is_split)
    nodes["parent"][start[:-1]] = -1
    left = forest.child[splits]
    nodes["parent"][left] = nodes["parent"][left + 1] = splits - root[splits]
    if bits.size:
        bits[_used_words(forest.feature, n_categories, bits)] = forest.category_bits


def _used_words(
    feature: NDArray[np.int32], n_categories: NDArray[np.int32], bits: NDArray[np.uint32]
) -> NDArray[np.bool_]:
    return 32 * np.arange(bits.shape[1]) < (n_categories[feature] * (feature >= 0))[:, None]


def tree_importances(rounds: Sequence[Round], n_features: int) -> NDArray[np.float64]:
    """Each feature's share of each tree's gain, averaged by alpha."""
    nodes, starts = join_nodes(rounds, "feature", "left", "gain")
    splits = np.flatnonzero(nodes["left"])
    gain, tree_of = nodes["gain"][splits], _round_of_nodes(starts)[splits]
    alphas = np.array([step.alpha for step in rounds])
    gains = np.bincount(tree_of, gain, len(rounds))
    shares = gain / np.where(gains > 0, gains, 1)[tree_of] * alphas[tree_of]
    return np.bincount(nodes["feature"][splits], shares, n_features) / alphas.sum()
