"""The whole model as readable rules."""

from collections.abc import Iterator

import numpy as np

from .._model.model import Model
from .wording import Wording, quantity, quoted

#: Deeper lines state their depth, or indenting would make the text quadratic in a tree's size.
MAX_INDENT = 32


def to_text(model: Model) -> str:
    wording, roots = Wording(model), model.forest.tree_start[:-1].tolist()
    features, children = wording.features, wording.children
    rules = _rules(wording)
    weights = model.forest.tree_weight.tolist()
    for tree, (root, weight) in enumerate(zip(roots, weights, strict=True)):
        always = f"\n  always:{rules[root]}" if features[root] < 0 else ""
        rules[root] = f"\ntree {tree}, weight {weight:.4g}{always}"
    lines, pending = list(_preamble(model)), roots[::-1]
    while pending:
        node = pending.pop()
        lines.append(rules[node])
        if features[node] >= 0:
            pending += children[node] + 1, children[node]
    return "\n".join([*lines, ""])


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


def _rules(wording: Wording) -> list[str]:
    """For each node, the test that leads to it if there is one, and a leaf's scores."""
    features, children = wording.features, wording.children
    leaves, outcomes = (
        np.flatnonzero(wording.model.forest.feature < 0),
        np.full(len(features), "", object),
    )
    outcomes[leaves] = " " + wording.leaves(leaves)
    rules = outcomes.tolist()
    depths = [0] * len(rules)
    for split in wording.bounds:
        on_left, on_right = wording.branches(split)
        left = children[split]
        depth = depths[left] = depths[left + 1] = depths[split] + 1
        indent = "  " * depth if depth <= MAX_INDENT else f"{'  ' * MAX_INDENT}[depth {depth}] "
        name = wording.name(features[split])
        rules[left] = f"{indent}if {name} {on_left}:{rules[left]}"
        rules[left + 1] = f"{indent}if {name} {on_right}:{rules[left + 1]}"
    return rules
