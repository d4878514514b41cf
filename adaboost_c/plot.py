"""Pictures of a fitted estimator or a ``Model``, on matplotlib.

Each function draws on ``ax``, or on a new figure, and returns its axes.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._data.schema import Schema
from ._data.targets import encode_labels, encode_target
from ._explain.contributions import explain_matrix
from ._explain.wording import feature_name, quantity
from ._model.model import Model
from ._plot.boundary import draw_boundary
from ._plot.drawing import (
    BLUE,
    GREY,
    ORANGE,
    Axes,
    bars,
    caption,
    captions,
    class_legend,
    new_axes,
)
from ._plot.shape import MAX_LINES, centred, draw_shape
from ._plot.subject import (
    ensemble_of,
    find_features,
    model_of,
    pick_outputs,
    split_importances,
    staged_errors,
)
from ._plot.tree import draw_tree

__all__ = [
    "contributions",
    "decision_boundary",
    "importances",
    "learning_curve",
    "margins",
    "sample_weights",
    "shape_functions",
    "tree",
]


def learning_curve(
    model: Any, X: Any, y: Any, X_test: Any = None, y_test: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Training and test error after each round; for a regressor, the mean squared error."""
    if (X_test is None) != (y_test is None):
        raise ValueError("Pass both X_test and y_test, or neither.")
    curves = {("training", BLUE): staged_errors(model, X, y)}
    if X_test is not None:
        curves["test", ORANGE] = staged_errors(model, X_test, y_test)
    ax = ax or new_axes()
    for (name, colour), errors in curves.items():
        marker = "o" if len(errors) <= 20 else ""
        ax.plot(np.arange(len(errors)) + 1, errors, color=colour, marker=marker, label=name)
    measure = "mean squared error" if ensemble_of(model).classes_ is None else "error rate"
    ax.set(xlabel="rounds", ylabel=measure)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.grid(alpha=0.3)
    ax.legend()
    return ax


def decision_boundary(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    features: Sequence[str | int] | None = None,
    resolution: int = 250,
    ax: Axes | None = None,
) -> Axes:
    """The prediction over two features, by default the two most important numeric ones.

    The other features stay at their median or commonest value in ``X``.
    """
    _require_count("resolution", resolution, 2)
    ensemble = ensemble_of(model)
    schema, classes = ensemble.schema, ensemble.classes_
    matrix = schema.encode(X)
    if not isinstance(matrix, np.ndarray) or not len(matrix):
        raise ValueError("decision_boundary needs some rows in a dense array or a frame.")
    numeric = [j for j, kind in enumerate(schema.kinds) if kind != "category"]
    if features is None:
        pair = numeric
        if len(numeric) > 2:
            pair = sorted(numeric[j] for j in _largest(split_importances(model)[numeric], 2))
    else:
        pair = find_features(schema, features)
    if len(pair) != 2 or len(set(pair) & set(numeric)) != 2:
        raise ValueError(
            "decision_boundary needs two different features that aren't categorical. For "
            "categories, use shape_functions or tree."
        )
    if ensemble.link.kind == "multilabel":
        raise ValueError("A multi-label model has no single boundary. Use shape_functions.")
    truth = None if y is None else encode_target(y, classes, False, len(matrix))
    ax = ax or new_axes(width=7.4 if classes is None or len(classes) < 15 else 9, height=4.8)
    draw_boundary(ax, ensemble, matrix, truth, pair, resolution)
    return ax


def importances(model: Any, X: Any = None, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The most important features: with ``X``, by their mean absolute SHAP value over its rows.

    Without ``X``, an estimator's ``feature_importances_``. A ``Model`` holds no split gains, so
    there a split counts by the share of the rows that reach it, times its tree's weight.
    """
    _require_count("top", top, 1)
    if X is None:
        values = split_importances(model)
        measure = "share of the splits" if isinstance(model, Model) else "importance"
    else:
        sizes = np.abs(model_of(model).contributions(X)[:, :-1]).mean(axis=0)
        values, measure = sizes.reshape(len(sizes), -1).mean(axis=1), "mean |SHAP value|"
    shown, names = _largest(values, top), ensemble_of(model).schema.names
    ticks = captions(feature_name(names, feature) for feature in shown)
    return bars(ax, ticks, values[shown], measure, _top_of("feature", shown, values))


def shape_functions(
    model: Any, features: Sequence[str | int] | None = None, *, label: Any = None, ax: Any = None
) -> Any:
    """Stumps' step functions, centred, one feature to an axes; by default the six of most effect.

    ``label`` picks one class. ``ax`` is an axes or an array of them, and so is the result.
    """
    trees = model_of(model)
    shapes = list(trees.shape_functions().values())
    classes, outputs, sign = pick_outputs(trees, label)
    if features is None:
        used = np.array(sorted(set(trees.forest.feature.tolist()) - {-1}) or [0])
        effects = np.array([np.abs(centred(shapes[j])[:, outputs]).max() for j in used])
        chosen = used[_largest(effects, 6 if ax is None else np.size(ax))].tolist()
    else:
        chosen = find_features(trees.schema, features)
    if not chosen or (ax is not None and np.size(ax) < len(chosen)):
        raise ValueError("Name at least one feature, and give ax an axes for each.")
    heat = len(classes) > MAX_LINES
    if ax is None:
        columns = min(len(chosen), 2 if len(chosen) == 4 else 3)
        rows = -(-len(chosen) // columns)
        ax = new_axes(rows, columns, 1.2 + 3.4 * columns, (4.6 if heat else 3.2) * rows)
        for spare in np.ravel(ax)[len(chosen) :]:
            spare.remove()
    axes = np.ravel(ax)[: len(chosen)]
    tables = [sign * centred(shapes[feature])[:, outputs] for feature in chosen]
    peak = max(np.abs(table).max() for table in tables) or 1.0
    for one, feature, table in zip(axes, chosen, tables, strict=True):
        name = feature_name(trees.schema.names, feature)
        drawn = draw_shape(one, shapes[feature], name, table, classes, peak)
    if heat:
        axes[0].figure.colorbar(drawn[0], ax=list(axes), label="score, centred", aspect=40)
    elif len(classes) > 1:
        class_legend(axes[-1], drawn, captions(classes, 20))
    return axes[0] if len(axes) == 1 else axes


def margins(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The cumulative distribution of the margins. Rows left of zero are wrong."""
    values = np.sort(model_of(model).margins(X, y), axis=None)
    ax = ax or new_axes()
    ax.step(np.r_[-1, values, 1], np.r_[np.linspace(0, 1, len(values) + 1), 1], where="post")
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set(xlabel="margin (below 0: wrong)", ylabel="share of rows at or below", ylim=(-0.02, 1.02))
    # With many rounds or classes the margins crowd near zero.
    reach = 1.05 * np.abs(values).max(initial=0) or 1
    ax.set_xlim(-reach, reach)
    ax.grid(alpha=0.3)
    return ax


def contributions(
    model: Any, row: Any, *, label: Any = None, top: int = 12, ax: Axes | None = None
) -> Axes:
    """The SHAP values of one row, given as to ``predict_one``, for the class ``label``.

    The default is the second of two classes, else the one with the greatest score.
    """
    _require_count("top", top, 1)
    trees = model_of(model)
    schema = trees.schema
    cells = schema.encode_row(row)
    classes, outputs, sign = pick_outputs(trees, label)
    table = sign * explain_matrix(trees, np.array([cells]))[0].reshape(len(cells) + 1, -1)
    best = table[:, outputs].sum(axis=0).argmax()
    values, base = table[:-1, outputs[best]], table[-1, outputs[best]]
    shown = _largest(np.abs(values), top)
    names = captions((feature_name(schema.names, feature) for feature in shown), 24)
    for place, feature in enumerate(shown):
        names[place] += f" = {caption(_cell(schema, feature, cells[feature]), 20)}"
    heights = values[shown].tolist()
    if len(shown) < len(values):
        names.append(f"{len(values) - len(shown):,} more")
        heights.append(np.delete(values, shown).sum())
    ax = bars(ax, names, heights, f"SHAP value, towards {caption(classes[best], 24)}", "feature")
    ax.set_title(f"Score {base + values.sum():.3g}, from a base of {base:.3g}")
    return ax


def tree(model: Any, index: int = 0, *, max_depth: int = 4, ax: Axes | None = None) -> Axes:
    """One tree's rules down to ``max_depth``, and what each leaf adds to the score."""
    _require_count("max_depth", max_depth, 1)
    trees = model_of(model)
    n_trees = len(trees.forest.tree_weight)
    if not (isinstance(index, Integral) and -n_trees <= index < n_trees):
        raise IndexError(f"There is no tree {index!r}: the model has {n_trees}.")
    return draw_tree(trees, index % n_trees, max_depth, ax)


def sample_weights(model: Any, X: Any, y: Any, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The training rows that boosting found hardest, which are often the mislabelled ones.

    An estimator ranks them by their last weights. A ``Model`` has none, and ranks by margin.
    """
    _require_count("top", top, 1)
    ensemble = ensemble_of(model)
    classes = ensemble.classes_
    if isinstance(model, Model):
        values = model.margins(X, y)
        values = values.min(axis=1) if values.ndim > 1 else values
        shown, measure = _largest(-values, top), "margin (below 0: wrong)"
    else:
        values = model.boosting_weights(X, y)
        values = values * len(values)
        shown, measure = _largest(values, top), "weight after the last round (the mean is 1)"
    names = [f"row {position}" for position in shown]
    if classes is not None and ensemble.link.kind != "multilabel":
        truth = encode_labels(y, classes, len(values))[shown]
        labels = np.array([*captions(classes, 20), "unknown"])[truth]
        names = [f"{name}: {label}" for name, label in zip(names, labels, strict=True)]
    return bars(ax, names, values[shown], measure, _top_of("row", shown, values))


def _cell(schema: Schema, feature: int, value: float) -> Any:
    if np.isnan(value):
        return "missing" if schema.categories[feature] is None else "missing or new"
    categories = schema.categories[feature]
    return categories[int(value)] if categories else quantity(value, schema.kinds[feature], 4)


def _largest(values: NDArray[Any], count: int) -> NDArray[np.intp]:
    return np.argsort(-values, kind="stable")[:count]


def _top_of(noun: str, shown: NDArray[Any], values: NDArray[Any]) -> str:
    return noun if len(shown) == len(values) else f"{noun} ({len(shown)} of {len(values):,})"


def _require_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")
