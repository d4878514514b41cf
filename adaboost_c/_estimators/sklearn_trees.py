"""Built-in trees as fitted scikit-learn trees, for ``plot_tree``, ``export_text`` and the like."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._boost.rounds import Round
from .._boost.train import Fit
from .._model.model import Model
from .._model.thresholds import float32_boundary
from .._tree.tree import float32_cut
from .parameters import SHAPE_PARAMETERS, read_depth

ADVICE = "Use adaboost_c.plot.tree or model_.to_text()."


class Members(Sequence[Any]):
    """The kept rounds' learners, each built when it is asked for."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit

    def __len__(self) -> int:
        return self._fit.n_kept

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[position] for position in chosen]
        step = self._fit.rounds[chosen]
        return (
            _as_sklearn(step, self._fit) if isinstance(self._fit.ensemble, Model) else step.member
        )

    def __repr__(self) -> str:
        return f"<{len(self)} fitted learners>"


def template(estimator: Any) -> Any:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    params = estimator.get_params()
    params["max_depth"] = read_depth(params)
    shape = {name: params[name] for name in SHAPE_PARAMETERS}
    if params.get("algorithm") not in ("SAMME", "SAMME.R"):
        return DecisionTreeRegressor(**shape)
    criterion = "entropy" if params["criterion"] == "entropy" else "gini"
    return DecisionTreeClassifier(criterion=criterion, **shape)


def _preorder(left: list[int]) -> tuple[NDArray[np.intp], int]:
    """The nodes in the order in which scikit-learn numbers them, and the depth."""
    order, waiting, deepest = [], [(0, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        order.append(node)
        deepest = max(deepest, depth)
        if left[node]:
            waiting += [(left[node] + 1, depth + 1), (left[node], depth + 1)]
    return np.array(order), deepest


def _node_stats(step: Round) -> NDArray[np.float64]:
    left = step.member.nodes["left"]
    leaves = step.member.stats
    stats = np.zeros((len(left), leaves.shape[1]))
    stats[left == 0] = leaves
    for node in np.flatnonzero(left)[::-1]:
        stats[node] = stats[left[node]] + stats[left[node] + 1]
    return stats


def _class_contents(step: Round, fit: Fit) -> tuple[Any, Any, Any]:
    """Each node's weight, class shares and impurity."""
    stats, n_classes = _node_stats(step), len(fit.ensemble.classes_)
    weights = stats.sum(axis=1)
    columns = np.delete(np.arange(n_classes), fit.ensemble.link.absent if n_classes > 2 else ())
    shares = np.zeros((len(stats), n_classes))
    shares[:, columns] = stats[:, : len(columns)] / weights[:, None]
    if fit.criterion == "entropy":
        impurity = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
    else:
        impurity = 1 - (shares.max(axis=1) if fit.criterion == "error" else (shares**2).sum(axis=1))
    if step.outputs.ndim == 1:
        # Where only rounding parts two classes, the leaf's vote must still be the greater.
        leaves = np.flatnonzero(step.member.nodes["left"] == 0)
        greatest = shares[leaves].max(axis=1)
        shares[leaves, columns[step.outputs]] = greatest
    return weights, shares[:, None, :], impurity


def _value_contents(step: Round, fit: Fit) -> tuple[Any, Any, Any]:
    """Each node's weight, mean and variance. Only R2 knows the variance within a leaf."""
    nodes, stats = step.member.nodes, _node_stats(step)
    weights = stats[:, :: 3 if fit.algorithm in ("logit", "R2") else 1].sum(axis=1)
    means, variances = np.zeros((len(nodes), step.outputs.shape[1])), np.zeros(len(nodes))
    means[nodes["left"] == 0] = step.outputs
    variances[nodes["left"] == 0] = 0 if step.variances is None else step.variances
    for node in np.flatnonzero(nodes["left"])[::-1]:
        pair = slice(nodes["left"][node], nodes["left"][node] + 2)
        shares = weights[pair] / weights[pair].sum()
        means[node] = shares @ means[pair]
        variances[node] = shares @ (
            variances[pair] + ((means[pair] - means[node]) ** 2).mean(axis=1)
        )
    return weights, means[:, :, None], variances


def _as_sklearn(step: Round, fit: Fit) -> Any:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
    from sklearn.tree._tree import NODE_DTYPE, Tree

    nodes, schema = step.member.nodes, fit.ensemble.schema
    is_split = nodes["left"] > 0
    if schema.n_categories[nodes["feature"][is_split]].any():
        raise ValueError(f"This tree splits on categories, which scikit-learn's can't. {ADVICE}")
    cuts = float32_cut(nodes["lower"], nodes["upper"])
    is_cut = float32_boundary(cuts) == nodes["threshold"]
    if (
        is_split & (cuts == nodes["lower"].astype(np.float32)) & (nodes["lower"] < nodes["upper"])
    ).any():
        warnings.warn(
            f"This tree parts values that scikit-learn's predict merges as float32. {ADVICE}",
            stacklevel=3,
        )
    order, depth = _preorder(nodes["left"].tolist())
    number = np.argsort(order)
    classifies = fit.algorithm in ("SAMME", "SAMME.R")
    weights, values, impurity = (_class_contents if classifies else _value_contents)(step, fit)

    table = np.zeros(len(nodes), NODE_DTYPE)
    table["left_child"] = np.where(is_split, number[nodes["left"]], -1)
    table["right_child"] = np.where(is_split, number[(nodes["left"] + 1) * is_split], -1)
    table["feature"] = np.where(is_split, nodes["feature"], -2)
    table["threshold"] = np.where(is_split, np.where(is_cut, cuts, nodes["threshold"]), -2)
    table["missing_go_to_left"] = nodes["missing_left"] * is_split
    table["impurity"], table["weighted_n_node_samples"] = impurity, weights
    table["n_node_samples"] = nodes["n_rows"]

    tree = DecisionTreeRegressor(max_depth=max(1, depth))
    if classifies:
        criterion = "entropy" if fit.criterion == "entropy" else "gini"
        tree = DecisionTreeClassifier(max_depth=max(1, depth), criterion=criterion)
        tree.classes_, tree.n_classes_ = fit.ensemble.classes_.copy(), values.shape[2]
    tree.n_features_in_ = tree.max_features_ = schema.n_features
    tree.n_outputs_ = values.shape[1]
    tree.tree_ = Tree(
        schema.n_features, np.full(values.shape[1], values.shape[2], np.intp), values.shape[1]
    )
    state = {"nodes": table[order], "values": np.ascontiguousarray(values[order])}
    tree.tree_.__setstate__(state | {"max_depth": depth, "node_count": len(nodes)})
    return tree
