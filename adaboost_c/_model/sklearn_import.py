"""A ``Model`` from a fitted scikit-learn AdaBoost of trees. It only reads their attributes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.schema import Schema
from .forest import Forest, Link
from .model import Model


def from_sklearn(fitted: Any) -> Model:
    """Convert a fitted scikit-learn ``AdaBoostClassifier`` or ``AdaBoostRegressor`` of trees.

    The model gives the same labels, values and probabilities, with no scikit-learn needed.
    """
    _check_convertible(fitted)
    trees = [learner.tree_ for learner in fitted.estimators_]
    weights = np.array(fitted.estimator_weights_[: len(trees)], np.float64)
    classes = getattr(fitted, "classes_", None)
    names = getattr(fitted, "feature_names_in_", None)
    schema = Schema.numeric(fitted.n_features_in_, None if names is None else tuple(names))

    def gather(name: str) -> NDArray[Any]:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes = [tree.node_count for tree in trees]
    start = np.cumsum([0, *sizes])
    tree_of = np.repeat(np.arange(len(trees)), sizes)
    left, right = gather("children_left"), gather("children_right")
    split = left >= 0
    # Each split's children take the next two places in their tree, which puts them side by side.
    first_child = 2 * (np.cumsum(split) - 1) + tree_of + 1
    source = np.empty(start[-1], np.intp)
    source[start[:-1]] = start[:-1]
    source[first_child[split]] = (left + start[tree_of])[split]
    source[first_child[split] + 1] = (right + start[tree_of])[split]

    leaves = gather("value")[~split, 0]
    child = first_child.astype(np.int32)
    if classes is None:
        values, child[~split], link = leaves, np.arange(len(leaves)), Link("median")
    else:
        values, child[~split], link = _votes(fitted, leaves, tree_of[~split], weights)
    forest = Forest(
        tree_start=start.astype(np.int32),
        tree_weight=weights,
        feature=np.where(split, gather("feature"), -1)[source],
        child=child[source],
        threshold=np.where(split, _boundaries(gather("threshold")), 0)[source],
        missing_left=(gather("missing_go_to_left") * split)[source],
        category_start=np.full(start[-1], -1),
        category_bits=np.empty(0, np.uint32),
        cover=gather("n_node_samples")[source],
        values=values,
    )
    return Model(forest, link, schema, classes)


def _boundaries(thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    boundaries = _kernels.thresholds.float32_boundary(thresholds)
    return np.where(np.isinf(thresholds), thresholds, boundaries)


def _check_convertible(fitted: Any) -> None:
    if not any(
        kind.__module__.startswith("sklearn.") and kind.__name__.startswith("AdaBoost")
        for kind in type(fitted).__mro__
    ):
        raise TypeError(
            "from_sklearn takes scikit-learn's AdaBoostClassifier or AdaBoostRegressor, not "
            f"{type(fitted).__module__}.{type(fitted).__name__}. From a Pipeline take the last "
            "step, from a search its best_estimator_, and from adaboost_c's estimators model_."
        )
    if not getattr(fitted, "estimators_", None):
        raise ValueError(f"This {type(fitted).__name__} isn't fitted, or has no trees.")
    if not hasattr(fitted.estimators_[0], "tree_"):
        name = type(fitted.estimators_[0]).__name__
        raise ValueError(f"Only an ensemble of decision trees can become a Model, not of {name}.")
    if getattr(fitted.estimators_[0], "is_categorical_", None) is not None:
        raise ValueError(
            "Trees with categorical_features can't become a Model, as each has its own codes for "
            "the categories. Fit adaboost_c's estimator with the same arguments instead."
        )


def _votes(
    fitted: Any, shares: NDArray[np.float64], tree_of: NDArray[np.intp], weights: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.intp], Link]:
    """From each leaf's class shares: the table of votes, each leaf's row in it, and the link."""
    n_classes, total = shares.shape[1], float(weights.sum())
    if n_classes == 1:
        return np.zeros((1, 1)), np.zeros_like(tree_of), Link("binary")
    if getattr(fitted, "algorithm", None) == "SAMME.R":  # the default up to scikit-learn 1.5
        logs = np.log((shares / shares.sum(axis=1, keepdims=True)).clip(np.finfo(float).eps))
        votes = (n_classes - 1) * (logs - logs.mean(axis=1, keepdims=True))
        rows = np.arange(len(votes))
    else:
        kinds, rows = np.unique(tree_of * n_classes + shares.argmax(axis=1), return_inverse=True)
        alpha = weights[kinds // n_classes, None]
        chosen = kinds[:, None] % n_classes == np.arange(n_classes)
        votes = np.where(chosen, alpha, -1 / (n_classes - 1) * alpha)
    if n_classes == 2:
        return votes[:, 1:] - votes[:, :1], rows, Link("binary", total, 1 / total)
    return votes, rows, Link("softmax", total, 1 / (total * (n_classes - 1)))
