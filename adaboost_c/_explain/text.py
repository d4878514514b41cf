"""The whole model as readable rules."""

from collections.abc import Iterator

from .._model.model import Model
from .wording import Wording, quantity, quoted

#: Deeper lines state their depth, or indenting would make the text quadratic in a tree's size.
MAX_INDENT = 32


def to_text(model: Model) -> str:
    forest, wording = model.forest, Wording(model)
    lines = list(_preamble(model))
    for tree, root in enumerate(forest.tree_start[:-1].tolist()):
        lines += ["", f"tree {tree}, weight {forest.tree_weight[tree]:.4g}"]
        lines += _rules(wording, root)
    return "\n".join(lines) + "\n"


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


def _rules(wording: Wording, root: int) -> Iterator[str]:
    features, children = wording.features, wording.children
    if features[root] < 0:
        yield f"  always: {wording.leaf(root)}"
        return
    pending = [(root, False, 1), (root, True, 1)]
    while pending:
        split, left, depth = pending.pop()
        node = children[split] + (not left)
        indent = "  " * depth if depth <= MAX_INDENT else f"{'  ' * MAX_INDENT}[depth {depth}] "
        rule = f"{indent}if {wording.name(features[split])} {wording.branch(split, left)}:"
        if features[node] < 0:
            yield f"{rule} {wording.leaf(node)}"
        else:
            yield rule
            pending += [(node, False, depth + 1), (node, True, depth + 1)]
