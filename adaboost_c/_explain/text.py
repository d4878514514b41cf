"""The whole model as readable rules."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.model import Model
from .._model.splits import preorder
from .wording import Wording, feature_name, quantity, quoted

#: Deeper lines state their depth, or indenting would make the text quadratic in a tree's size.
MAX_INDENT = 32


def to_text(model: Model) -> str:
    forest, wording = model.forest, Wording(model)
    is_split = forest.feature >= 0
    line_of, depth = preorder(forest.child * is_split)
    # A line for each node, in pieces: its indent, its feature, three for its test, and its outcome.
    lines = np.empty((len(line_of), 6), object)

    (splits,) = is_split.nonzero()
    children = line_of[forest.child[splits, None] + np.arange(2)]
    lines[children, 0] = _worded(depth[splits, None] + 1, lambda depths: map(_indent, depths))
    lines[children, 1] = _worded(forest.feature[splits, None], partial(_subjects, model))
    lines[children, 2:5] = wording.branches(splits)
    lines[:, 5] = ":"
    (leaves,) = (~is_split).nonzero()
    lines[line_of[leaves], 5] = _worded(
        forest.child[leaves], lambda rows: map(": ".__add__, wording.leaves(rows))
    )

    roots = forest.tree_start[:-1]
    weights = enumerate(forest.tree_weight.tolist())
    lines[roots, 0] = [f"\n\ntree {tree}, weight {weight:.4g}" for tree, weight in weights]
    lines[roots, 1:5] = "\n  always", "", "", ""
    lines[roots[is_split[roots]], 1:] = ""
    lines[0, 0] = "\n".join(_preamble(model)) + lines[0, 0]
    lines[-1, -1] += "\n"
    return "".join(lines.ravel().tolist())


def _worded(keys: NDArray[Any], word: Callable[[list[int]], Iterable[str]]) -> NDArray[np.object_]:
    """The text for each key. ``word`` is given the distinct ones."""
    counts = np.bincount(keys.ravel())
    texts, (distinct,) = np.empty(len(counts), object), counts.nonzero()
    texts[distinct] = list(word(distinct.tolist()))
    return texts[keys]


def _indent(depth: int) -> str:
    return "\n" + "  " * min(depth, MAX_INDENT) + f"[depth {depth}] " * (depth > MAX_INDENT)


def _subjects(model: Model, features: list[int]) -> list[str]:
    return [f"if {feature_name(model.schema.names, feature)} " for feature in features]


def _preamble(model: Model) -> Iterator[str]:
    link, classes = model.link, model.classes_
    if classes is None:
        yield "Predicts the weighted median of the trees' values."
        return
    labels = [quoted(label) for label in classes]
    present = [label for k, label in enumerate(labels) if k not in link.absent]
    above = f"above {quantity(link.cut / link.divisor, 'number')}"
    if link.kind == "multilabel":
        yield f"Predicts each label whose total score is {above}."
    elif len(present) == 1:
        yield f"Always predicts {present[0]}."
    elif link.kind == "binary":
        yield f"Predicts {labels[1]} if the total score is {above}, else {labels[0]}."
    else:
        yield "Predicts the class with the greatest total score."
    if link.absent:
        yield f"Never predicts {', '.join(labels[k] for k in link.absent)}."
