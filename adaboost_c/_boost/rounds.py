"""What a fit keeps of each round, and the forest that the rounds make."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.buffers import NODE
from .._model.forest import Forest
from .rules import Rule


class Round(NamedTuple):
    #: A ``Tree``, or a fitted foreign learner.
    member: Any
    #: What a tree's leaves say, in node order.
    outputs: Any
    alpha: float
    error: float
    #: For regression trees, the variance of the targets in each leaf.
    variances: Any = None


def join_nodes(rounds: Sequence[Round]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """All trees' nodes, and the round that each belongs to."""
    arrays = [step.member.words for step in rounds]
    tree_of = np.repeat(np.arange(len(rounds)), list(map(len, arrays)))
    return np.concatenate(arrays).view(NODE)[:, 0], tree_of


def build_forest(rounds: Sequence[Round], rule: Rule, n_categories: NDArray[np.int32]) -> Forest:
    nodes, tree_of = join_nodes(rounds)
    tree_start = np.searchsorted(tree_of, np.arange(len(rounds) + 1)).astype(np.int32)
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

    n_words = np.where(is_leaf, 0, (n_categories[feature] + 31) // 32)
    bits: Any = np.empty(0, np.uint32)
    if n_words.any():
        bits = np.concatenate([step.member.bits for step in rounds])
        bits = bits[np.arange(bits.shape[1]) < n_words[:, None]]
    return Forest(
        tree_start=tree_start,
        tree_weight=alphas,
        feature=feature,
        child=child,
        threshold=np.where(is_leaf, 0, nodes["threshold"]),
        missing_left=((nodes["missing_left"] != 0) & ~is_leaf).view(np.uint8),
        category_start=np.where(n_words, n_words.cumsum() - n_words, -1).astype(np.int32),
        category_bits=bits,
        cover=nodes["cover"],
        values=rule.scores(outputs, alphas[leaf_tree, None]),
    )


def tree_importances(rounds: Sequence[Round], n_features: int) -> NDArray[np.float64]:
    """Each feature's share of each tree's gain, averaged by alpha."""
    nodes, tree_of = join_nodes(rounds)
    is_split = nodes["left"] > 0
    nodes, tree_of = nodes[is_split], tree_of[is_split]
    alphas = np.array([step.alpha for step in rounds])
    gains = np.bincount(tree_of, nodes["gain"], len(rounds))
    shares = nodes["gain"] / np.where(gains > 0, gains, 1)[tree_of] * alphas[tree_of]
    return np.bincount(nodes["feature"], shares, n_features) / alphas.sum()
