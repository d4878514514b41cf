"""One shape function on one axes: lines for a few classes, a heat map for many."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._explain.shapes import ShapeFunction
from .drawing import GREY, Axes, caption, captions, class_colours, label_feature_axis

MAX_LINES = 6
MAX_CATEGORIES = 16


def centred(shape: ShapeFunction) -> NDArray[np.float64]:
    """(steps + 1, outputs) The values, then the one for missing, less the values' mean."""
    table = np.concatenate([shape.values, shape.missing[None]]).reshape(len(shape.values) + 1, -1)
    return table - table[: max(1, len(shape.values))].mean(axis=0)


def draw_shape(
    ax: Axes, shape: ShapeFunction, name: str, table: NDArray[np.float64], classes: Any, peak: float
) -> list[Any]:
    """Draw ``table``, a column for each of ``classes``. Return the lines, or the heat map."""
    if shape.categories is None:
        edges, table, missing = _numeric_steps(shape, table)
        ax.set_xlim(edges[0], edges[-1])
    else:
        edges, table, missing = *_category_steps(ax, shape, table), None
    label_feature_axis(ax.xaxis, name, shape.kind)

    if len(classes) > MAX_LINES:
        rows = np.arange(len(classes) + 1) - 0.5
        mesh = ax.pcolormesh(edges, rows, table.T, cmap="RdBu", vmin=-peak, vmax=peak)
        ticks = range(0, len(classes), -(-len(classes) // 30))
        ax.set_yticks(ticks, captions(classes[ticks], 14), fontsize="x-small")
        ax.set(ylabel="class", ylim=(rows[-1], rows[0]))
        return [mesh]

    ax.axhline(0, color=GREY, linewidth=0.5)
    drawn: list[Any] = []
    width = 0.8 / len(classes)
    for k, colour in enumerate(class_colours(len(classes))):
        if missing is None:
            places = edges[:-1] + 0.1 + k * width
            drawn.append(ax.bar(places, table[:, k], width, align="edge", color=colour))
        else:
            drawn.append(ax.stairs(table[:, k], edges, baseline=None, color=colour, linewidth=1.8))
            at_edge = ax.get_yaxis_transform()
            ax.plot(1, missing[k], "<", color=colour, transform=at_edge, clip_on=False)
    if missing is not None:
        ax.set_title("◀ missing", loc="right", fontsize="small", color=GREY)
    whose = "" if len(classes) > 1 else f"\nfor {caption(classes[0], 20)}"
    ax.set(ylabel=f"score, centred{whose}", ylim=(-1.1 * peak, 1.1 * peak))
    return drawn


def _numeric_steps(shape: ShapeFunction, table: NDArray[np.float64]) -> tuple[Any, Any, Any]:
    """The edges of the steps that have room on a finite axis, their values, and missing's."""
    finite = np.abs(shape.thresholds) < 1e300
    inner = shape.thresholds[finite] if finite.any() else np.zeros(1)
    room = 0.1 * np.ptp(inner) or (86_400 if shape.kind == "datetime" else abs(inner[0]) or 1)
    edges = np.r_[inner[0] - room, inner, inner[-1] + room]
    return edges, table[np.searchsorted(shape.thresholds, edges[1:])], table[-1]


def _category_steps(ax: Axes, shape: ShapeFunction, table: NDArray[np.float64]) -> tuple[Any, Any]:
    """Put the categories of most effect on the axis in rising order, and missing last."""
    categories = shape.categories or ()
    shown = np.argsort(-np.abs(table[:-1]).max(axis=1), kind="stable")[:MAX_CATEGORIES]
    shown = shown[np.argsort(table[shown, 0], kind="stable")]
    names = [*captions([categories[code] for code in shown], 18), "(missing)"]
    ax.set_xticks(np.arange(len(names)) + 0.5, names, rotation=70, ha="right", fontsize="small")
    for label in ax.get_xticklabels():
        label.set_rotation_mode("anchor")
    if len(shown) < len(categories):
        ax.set_title(f"{len(shown)} of {len(categories):,} categories", fontsize="small")
    return np.arange(len(names) + 1), table[[*shown, -1]]
