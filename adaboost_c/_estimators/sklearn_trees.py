"""Built-in trees as fitted scikit-learn trees, for ``plot_tree``, ``export_text`` and the like."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._boost.rounds import Round, join_nodes
from .._boost.train import Fit
from .._model.model import Model
from .._model.splits import preorder
from .parameters import SHAPE_PARAMETERS, read_depth

ADVICE = "Use adaboost_c.plot.tree or model_.to_text()."
#: Nodes times outputs of the trees that are converted at once.
BATCH_VALUES = 2**13


class Members(Sequence[Any]):
    """The kept rounds' learners, each built when it is asked for."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit

    def __len__(self) -> int:
        return self._fit.n_kept

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return (
            list(self._built(chosen)) if isinstance(chosen, range) else next(self._built([chosen]))
        )

    def __iter__(self) -> Iterator[Any]:
        yield from self._built(range(len(self)))

    def _built(self, positions: Iterable[int]) -> Iterator[Any]:
        fit = self._fit
        rounds = [fit.rounds[position] for position in positions]
        if not isinstance(fit.ensemble, Model):
            yield from (step.member for step in rounds)
            return
        forest = fit.ensemble.forest
        count = max(1, BATCH_VALUES * len(self) // (len(forest.feature) * forest.values.shape[1]))
        for first in range(0, len(rounds), count):
            yield from _as_sklearn(rounds[first : first + count], fit)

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


class Batch:
    """The nodes of some rounds' trees in one sequence."""

    def __init__(self, rounds: Sequence[Round]) -> None:
        fields = "feature", "left", "missing_left", "n_rows", "threshold", "lower", "upper"
        self.rounds, (self.nodes, self.starts) = rounds, join_nodes(rounds, *fields)
        self.root = self.starts[:-1].repeat(np.diff(self.starts))
        self.is_split = self.nodes["left"] > 0
        self.left = (self.nodes["left"] + self.root) * self.is_split
        self.number, self.depth = preorder(self.left)
        self.leaves, splits = np.flatnonzero(~self.is_split), np.flatnonzero(self.is_split)
        by_depth = splits[self.depth[splits].argsort()]
        levels = np.split(by_depth, np.bincount(self.depth[splits]).cumsum()[:-1])
        #: From the deepest level up: its splits, and their children with shape (2, splits).
        self.upwards = [(level, self.left[level] + [[0], [1]]) for level in reversed(levels)]
        self.outputs = np.concatenate([step.outputs for step in rounds])
        self.stats = self.at_leaves([step.member.stats for step in rounds])
        for level, children in self.upwards:
            self.stats[level] = self.stats[children].sum(axis=0)

    def at_leaves(self, by_round: list[NDArray[Any]]) -> NDArray[np.float64]:
        """A row for each node: these at the leaves, and zeros at the splits."""
        rows = np.zeros((len(self.left), *by_round[0].shape[1:]))
        rows[self.leaves] = np.concatenate(by_round)
        return rows


def _class_contents(batch: Batch, fit: Fit) -> tuple[Any, Any, Any]:
    """Each node's weight, class shares and impurity."""
    stats, n_classes = batch.stats, len(fit.ensemble.classes_)
    weights = stats.sum(axis=1)
    columns = np.delete(np.arange(n_classes), fit.ensemble.link.absent if n_classes > 2 else ())
    shares = np.zeros((len(stats), n_classes))
    shares[:, columns] = stats[:, : len(columns)] / weights[:, None]
    if fit.criterion == "entropy":
        impurity = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
    else:
        impurity = 1 - (shares.max(axis=1) if fit.criterion == "error" else (shares**2).sum(axis=1))
    if batch.outputs.ndim == 1:
        # Where only rounding parts two classes, the leaf's vote must still be the greater.
        shares[batch.leaves, columns[batch.outputs]] = shares[batch.leaves].max(axis=1)
    return weights, shares[:, None, :], impurity


def _value_contents(batch: Batch, fit: Fit) -> tuple[Any, Any, Any]:
    """Each node's weight, mean and variance. Only R2 knows the variance within a leaf."""
    weights = batch.stats[:, :: 3 if fit.algorithm in ("logit", "R2") else 1].sum(axis=1)
    means, variances = batch.at_leaves([batch.outputs]), np.zeros(len(weights))
    if batch.rounds[0].variances is not None:
        variances = batch.at_leaves([step.variances for step in batch.rounds])
    for level, children in batch.upwards:
        shares = weights[children] / weights[children].sum(axis=0)
        means[level] = (shares[:, :, None] * means[children]).sum(axis=0)
        spread = ((means[children] - means[level]) ** 2).mean(axis=2)
        variances[level] = (shares * (variances[children] + spread)).sum(axis=0)
    return weights, means[:, :, None], variances


def _as_sklearn(rounds: Sequence[Round], fit: Fit) -> Iterator[Any]:
    """A tree that can't be converted faithfully is an error or a warning only in its turn."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
    from sklearn.tree._tree import NODE_DTYPE, Tree

    batch, schema = Batch(rounds), fit.ensemble.schema
    nodes, is_split, roots = batch.nodes, batch.is_split, batch.starts[:-1]
    with np.errstate(over="ignore", invalid="ignore"):
        lower, upper = nodes["lower"].astype(np.float32), nodes["upper"].astype(np.float32)
        cuts = np.add(lower, upper, dtype=np.float64) / 2
    is_cut = _kernels.thresholds.float32_boundary(cuts) == nodes["threshold"]
    is_merged = (cuts == lower) & (nodes["lower"] < nodes["upper"])
    merges = np.logical_or.reduceat(is_split & is_merged, roots)
    n_categories = np.maximum.reduceat(is_split * schema.n_categories[nodes["feature"]], roots)
    depths = np.maximum.reduceat(batch.depth, roots).tolist()
    classifies = fit.algorithm in ("SAMME", "SAMME.R")
    weights, values, impurity = (_class_contents if classifies else _value_contents)(batch, fit)
    _, n_outputs, n_classes = values.shape

    columns = {
        "left_child": np.where(is_split, batch.number[batch.left] - batch.root, -1),
        "right_child": np.where(is_split, batch.number[batch.left + is_split] - batch.root, -1),
        "feature": np.where(is_split, nodes["feature"], -2),
        "threshold": np.where(is_split, np.where(is_cut, cuts, nodes["threshold"]), -2),
        "missing_go_to_left": nodes["missing_left"] * is_split,
        "impurity": impurity,
        "weighted_n_node_samples": weights,
        "n_node_samples": nodes["n_rows"],
    }
    layout: list[Any] = [schema.n_features, np.full(n_outputs, n_classes, np.intp), n_outputs]
    if "split_kind" in NODE_DTYPE.names:  # from scikit-learn 1.10, where -1 is a leaf or a number
        columns["split_kind"] = is_split - 1
        layout.append(np.full(schema.n_features, -1, np.intp))
    table, ordered = np.zeros(len(is_split), NODE_DTYPE), np.empty(values.shape)
    for name, column in columns.items():
        table[name][batch.number] = column
    ordered[batch.number] = values

    criterion = "entropy" if fit.criterion == "entropy" else "gini"
    for index, (start, stop) in enumerate(pairwise(batch.starts.tolist())):
        if n_categories[index]:
            raise ValueError(f"A tree that splits on categories isn't converted. {ADVICE}")
        if merges[index]:
            warnings.warn(
                f"This tree parts values that scikit-learn's predict merges as float32. {ADVICE}",
                stacklevel=4,
            )
        if classifies:
            tree = DecisionTreeClassifier(max_depth=max(1, depths[index]), criterion=criterion)
            tree.classes_, tree.n_classes_ = fit.ensemble.classes_.copy(), n_classes
        else:
            tree = DecisionTreeRegressor(max_depth=max(1, depths[index]))
        tree.n_features_in_ = tree.max_features_ = schema.n_features
        tree.n_outputs_, tree.is_categorical_, tree.tree_ = n_outputs, None, Tree(*layout)
        state = {"nodes": table[start:stop], "values": ordered[start:stop]}
        tree.tree_.__setstate__(state | {"max_depth": depths[index], "node_count": stop - start})
        yield tree
