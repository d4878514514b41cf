"""The matplotlib pieces that the plots share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._explain.wording import plain, shortened

try:
    import matplotlib as mpl
    from matplotlib import dates, pyplot
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError("Plots need matplotlib: pip install 'adaboost_c[plot]'.") from error

BLUE, ORANGE, GREY = "#2a6fbb", "#e0781f", "#777777"


def literal(text: str) -> str:
    """Keep matplotlib from reading ``$`` as mathematics."""
    return text.replace("$", r"\$")


def captions(texts: Iterable[Any], width: int = 32) -> list[str]:
    """Users' texts, cut to fit, yet still told apart."""
    return [literal(text) for text in shortened(map(plain, texts), width)]


def caption(text: Any, width: int = 32) -> str:
    return captions([text], width)[0]


def new_axes(rows: int = 1, columns: int = 1, width: float = 6.4, height: float = 4.2) -> Any:
    return pyplot.subplots(rows, columns, figsize=(width, height), layout="constrained")[1]


def class_colours(n_classes: int) -> NDArray[np.float64]:
    """RGBA rows, as distinct as that many can be."""
    if n_classes > 40:
        return mpl.colormaps["turbo"](np.linspace(0, 1, n_classes))
    strong_first = np.r_[0:20:2, 1:20:2]
    palette = [mpl.colormaps[name](strong_first) for name in ("tab20", "tab20b")]
    return np.concatenate(palette)[:n_classes]


def class_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """A legend beside the axes, where it hides nothing."""
    columns = -(-len(labels) // 14)
    style: dict[str, Any] = {"fontsize": "small", "columnspacing": 0.5, "handletextpad": 0.4}
    ax.legend(
        handles,
        labels,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
        **style,
    )


def bars(ax: Axes | None, names: Sequence[str], values: Any, xlabel: str, ylabel: str) -> Axes:
    """Horizontal bars from the top down, each with its value. ``names`` are captions already."""
    ax = ax or new_axes(width=7, height=1.4 + 0.26 * len(names))
    places = np.arange(len(names))
    drawn = ax.barh(places, values, color=np.where(np.less(values, 0), ORANGE, BLUE))
    ax.bar_label(drawn, fmt="%.3g", padding=2, fontsize="small")
    ax.axvline(0, color=GREY, linewidth=0.8)
    low, high = np.min(values, initial=0), np.max(values, initial=0)
    room = 0.2 * (high - low) or 1
    ax.set_yticks(places, names)
    ax.locator_params(axis="x", nbins=5)
    ax.set(xlabel=xlabel, ylabel=ylabel, ylim=(len(names) - 0.4, -0.6))
    ax.set_xlim(low - room * (low < 0), high + room * (high > 0 or low == 0))
    return ax


def label_feature_axis(axis: Any, name: str, kind: str) -> None:
    """Name an axis whose values are what the trees see: for dates and durations, seconds."""
    axis.set_label_text(caption(name, 40) + " (seconds)" * (kind == "duration"))
    if kind == "datetime":
        seconds = np.clip(axis.get_view_interval(), -6e10, 2.5e11).astype("M8[s]")
        locator = dates.AutoDateLocator(minticks=2, maxticks=5)
        days = locator.tick_values(*seconds.tolist())
        ticks = np.array([day.timestamp() for day in dates.num2date(days)]).astype("M8[s]")
        ticks = ticks[(ticks >= seconds[0]) & (ticks <= seconds[1])]
        labels = [text.replace("T", "\n") for text in np.datetime_as_string(ticks, "auto")]
        axis.set_ticks(ticks.astype(float), labels)
