"""A model's answers over a plane of two features, with the rows on top."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._explain.wording import feature_name
from .._model.answers import answer
from .drawing import GREY, Axes, captions, class_colours, class_legend, label_feature_axis

MAX_POINTS = 3000
#: Colours alone can't tell more classes apart, so their names go on the regions too.
MAX_UNNAMED = 10
MAX_LEGEND = 40


def draw_boundary(
    ax: Axes,
    ensemble: Any,
    matrix: NDArray[Any],
    truth: NDArray[Any] | None,
    pair: list[int],
    resolution: int,
) -> None:
    """``truth`` holds the rows' targets, or their positions in the classes."""
    schema, classes = ensemble.schema, ensemble.classes_
    positions = None if classes is None else np.arange(len(classes))
    across, up = (_grid(matrix[:, feature], resolution) for feature in pair)
    typical = [_typical(*both) for both in zip(matrix.T, schema.kinds, strict=True)]
    line = np.tile(typical, (resolution, 1))
    line[:, pair[0]] = across
    plane = np.empty((resolution, resolution))
    for row, value in enumerate(up):
        line[:, pair[1]] = value
        plane[row] = answer(ensemble.totals(line), ensemble.link, positions, "predict")

    step = -(-len(matrix) // MAX_POINTS)
    points = matrix[::step, pair].T
    extent = (across[0], across[-1], up[0], up[-1])
    image: dict[str, Any] = {"extent": extent, "origin": "lower", "aspect": "auto"}
    dots: dict[str, Any] = {"c": GREY, "s": 14, "edgecolors": "white", "linewidths": 0.3}
    if classes is None:
        heat = ax.imshow(plane, **image)
        ax.figure.colorbar(heat, ax=ax, label="prediction")
        if truth is not None:
            dots |= {"c": truth[::step], "norm": heat.norm}
    else:
        colours = class_colours(len(classes))
        ax.imshow(colours[plane.astype(int)], alpha=0.3, interpolation="nearest", **image)
        border = np.zeros(plane.shape, bool)
        border[1:] = plane[1:] != plane[:-1]
        border[:, 1:] |= plane[:, 1:] != plane[:, :-1]
        ax.imshow(border[..., None] * np.array([0, 0, 0, 0.45]), **image)
        if truth is not None:
            dots["c"] = np.vstack([colours, [0, 0, 0, 1]])[truth[::step]]
        names = tags = captions(classes, 20 if len(classes) <= MAX_UNNAMED else 14)
        if MAX_UNNAMED < len(classes) <= MAX_LEGEND and max(map(len, names)) > 3:
            # Long names would overlap on the regions, so those get the legend's numbers.
            tags = [str(position) for position in range(len(classes))]
            names = [f"{tag}: {name}" for tag, name in zip(tags, names, strict=True)]
        if len(classes) <= MAX_LEGEND:
            keys = [ax.plot([], "o", color=colour)[0] for colour in colours]
            class_legend(ax, keys, names)
        if len(classes) > MAX_UNNAMED:
            _name_regions(ax, plane, across, up, tags)
    ax.scatter(*points, **dots)
    ax.axis(extent)
    for axis, feature in zip((ax.xaxis, ax.yaxis), pair, strict=True):
        label_feature_axis(axis, feature_name(schema.names, feature), schema.kinds[feature])
    if schema.n_features > 2:
        ax.set_title("Other features held at typical values", fontsize="medium")


def _grid(column: NDArray[Any], resolution: int) -> NDArray[np.float64]:
    finite = column[np.abs(column.astype(float)) < 1e300].astype(float)
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    room = 0.05 * ((high - low) or abs(low) or 1)
    return np.linspace(low - room, high + room, resolution)


def _typical(column: NDArray[Any], kind: str) -> float:
    given = column[~np.isnan(column)]
    if not len(given):
        return np.nan
    if kind == "category":
        return float(np.bincount(given.astype(int)).argmax())
    return float(np.partition(given, len(given) // 2)[len(given) // 2])


def _name_regions(ax: Axes, plane: NDArray[Any], across: Any, up: Any, tags: list[str]) -> None:
    for position in np.unique(plane):
        cells = np.argwhere(plane == position)
        row, column = cells[np.abs(cells - np.median(cells, axis=0)).sum(axis=1).argmin()]
        frame = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
        name = tags[int(position)]
        ax.text(across[column], up[row], name, ha="center", va="center", size="small", bbox=frame)
