"""An ensemble of stumps as one step function per feature."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.columns import read_column
from .._data.schema import Category, Kind, Schema
from .._data.tables import describe, read_vector
from .._model.forest import Forest
from .._model.model import Model
from .._model.splits import left_categories, step_function, stump_sides
from .decision import decision_shape, require_sum


@dataclass(frozen=True, eq=False)
class ShapeFunction:
    """One feature's part of ``decision_function``. Call it on a column of the feature's values."""

    #: The feature's position.
    feature: int
    #: Step i holds ``thresholds[i - 1] < x <= thresholds[i]``. Dates and durations are in seconds.
    thresholds: NDArray[np.float64]
    #: (steps or categories[, classes])
    values: NDArray[np.float64]
    #: The value for a missing cell or an unseen category.
    missing: NDArray[np.float64]
    _schema: Schema = field(repr=False)

    @property
    def kind(self) -> Kind:
        return self._schema.kinds[self.feature]

    @property
    def categories(self) -> tuple[Category, ...] | None:
        """The categories, in the order of ``values``; None if the feature has thresholds."""
        return self._schema.categories[self.feature]

    def __call__(self, column: Any) -> NDArray[np.float64]:
        where, coded = describe(self._schema.names, self.feature), self.categories is not None
        raw = read_vector(column, where, coded)
        if isinstance(raw, np.ndarray) and raw.ndim != 1:
            raise ValueError(f"A shape function takes one 1-D column, not shape {raw.shape}.")
        x = self._schema.encode_column(self.feature, read_column(raw, where, coded))
        step = x if coded else np.searchsorted(self.thresholds, x.astype(np.float64))
        table = np.concatenate([self.values, self.missing[None]])
        return table[np.where(np.isnan(x), -1, step).astype(np.intp)]


def shape_functions(model: Model) -> dict[str | int, ShapeFunction]:
    """Return every feature's function, by name, or by position if the features have no names."""
    require_sum(model, "Shape functions")
    forest, schema = model.forest, model.schema
    if (np.diff(forest.tree_start) > 3).any():
        raise ValueError(
            "Only an ensemble of stumps has shape functions: in deeper trees a feature's effect "
            "depends on the other features. Use contributions(X), or train with max_depth=1."
        )
    roots = forest.tree_start[:-1]
    stumps: dict[int, list[int]] = {}
    for root, feature in zip(roots.tolist(), forest.feature[roots].tolist(), strict=True):
        stumps.setdefault(feature, []).append(root)
    # Trees without a split belong to no feature, so those in use share their constant.
    constant = forest.values[forest.child[stumps.pop(-1, [])]].sum(axis=0)
    stumps = stumps or {0: []}

    shapes: dict[str | int, ShapeFunction] = {}
    for feature, categories in enumerate(schema.categories):
        thresholds, table = _steps(forest, stumps.get(feature, []), categories)
        if feature in stumps:
            table += constant / len(stumps)
        table = decision_shape(model, table / model.link.divisor)
        key = feature if schema.names is None else schema.names[feature]
        shapes[key] = ShapeFunction(feature, thresholds, table[:-1], table[-1], schema)
    return shapes


def _steps(
    forest: Forest, roots: list[int], categories: tuple[Category, ...] | None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The thresholds; and the total of these stumps for each step or category, then for NaN."""
    n_outputs = forest.values.shape[1]
    if not roots:
        n_steps = 1 if categories is None else len(categories)
        return np.empty(0), np.zeros((n_steps + 1, n_outputs))
    left, right = stump_sides(forest, roots)
    missing = np.where(forest.missing_left[roots, None], left, right).sum(axis=0)
    if categories is not None:
        totals = np.zeros((len(categories), n_outputs))
        for root, on_left, on_right in zip(roots, left, right, strict=True):
            goes_left = left_categories(forest, root, len(categories))
            totals += np.where(goes_left[:, None], on_left, on_right)
        return np.empty(0), np.vstack([totals, missing])
    thresholds, totals = step_function(forest, roots)
    thresholds = thresholds[thresholds < np.inf]  # No value lies above infinity.
    return thresholds, np.vstack([totals[: len(thresholds) + 1], missing])
