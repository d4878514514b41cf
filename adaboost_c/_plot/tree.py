"""One tree, from left to right, so that long names and many leaves stay legible."""

import textwrap

from .._explain.wording import Wording, cut, feature_name
from .._model.model import Model
from .drawing import GREY, Axes, class_colours, literal, new_axes

#: The root has a short text, and needs less than a column.
ROOT_X = 0.2


def draw_tree(model: Model, index: int, max_depth: int, ax: Axes | None) -> Axes:
    forest, wording = model.forest, Wording(model, room=30)
    root = int(forest.tree_start[index])
    #: Each drawn node's depth and the rule that leads to it, in reading order.
    nodes: dict[int, tuple[int, str]] = {}
    pending = [(root, 0, "all rows")]
    while pending:
        node, depth, rule = pending.pop()
        nodes[node] = depth, rule
        if forest.feature[node] >= 0 and depth < max_depth:
            name = cut(feature_name(model.schema.names, forest.feature.item(node)), 26)
            tests = ["".join(pieces) for pieces in wording.branches([node])[0]]
            for side in 1, 0:
                rule = f"{name}\n{_wrap(tests[side])}"
                pending.append((int(forest.child[node]) + side, depth + 1, rule))

    ends = [node for node in nodes if forest.feature[node] < 0 or forest.child[node] not in nodes]
    last = max(depth for depth, _ in nodes.values()) + 1
    ax = ax or new_axes(width=1.1 + 2.3 * last, height=0.9 + 0.68 * len(ends))
    height: dict[int, float] = {node: place for place, node in enumerate(ends)}
    for node, (depth, rule) in reversed(nodes.items()):
        if node in height:
            ax.plot([max(depth, ROOT_X), last], [height[node]] * 2, ":", color=GREY, linewidth=1)
            _box(ax, last, height[node], *_outcome(wording, node))
        else:
            children = [height[int(forest.child[node]) + side] for side in (0, 1)]
            height[node] = sum(children) / 2
            fork = depth + 0.5
            ax.plot([max(depth, ROOT_X), fork], [height[node]] * 2, color=GREY, linewidth=1)
            bracket = [depth + 1, fork, fork, depth + 1]
            ax.plot(bracket, sorted(children * 2), color=GREY, linewidth=1)
        _box(ax, max(depth, ROOT_X), height[node], rule, "white")
    ax.set(xlim=(0, last + 0.5), ylim=(len(ends) - 0.5, -0.5))
    ax.set_title(f"Tree {index}, weight {forest.tree_weight[index]:.3g}")
    ax.set_axis_off()
    return ax


def _outcome(wording: Wording, node: int) -> tuple[str, object]:
    """The text and colour at the end of a branch."""
    model = wording.model
    forest = model.forest
    if forest.feature[node] >= 0:
        return "(more splits)", "white"
    text = _wrap(wording.leaves([forest.child[node]])[0])
    if model.classes_ is None:
        return text, "#eeeeee"
    values = forest.values[forest.child[node]]
    favoured = int(values[0] > 0) if model.link.kind == "binary" else values.argmax()
    return text, 0.7 + 0.3 * class_colours(max(2, len(model.classes_)))[favoured, :3]


def _wrap(text: str) -> str:
    return textwrap.fill(text, 28, break_on_hyphens=False)


def _box(ax: Axes, x: float, y: float, text: str, colour: object) -> None:
    frame = {"boxstyle": "round", "facecolor": colour, "edgecolor": GREY, "linewidth": 0.8}
    ax.text(x, y, literal(text), ha="center", va="center", fontsize="small", bbox=frame)
