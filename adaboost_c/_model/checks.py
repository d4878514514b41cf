"""What the kernels take for granted about a model, checked before they see it."""

import math

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .forest import Forest, Link

#: Leaves room for differences of totals.
MAX_TOTAL = 2.0**1020


def invalid(rule: str) -> ValueError:
    return ValueError(f"Not a valid model: {rule}.")


def require(holds: object, rule: str) -> None:
    if not holds:
        raise invalid(rule)


def check_forest(forest: Forest, n_categories: NDArray[np.int32], median: bool) -> None:
    """For a forest whose arrays are contiguous, and of the right types."""
    start, nodes = forest.tree_start, (forest.feature.size,)
    require(start.ndim == 1 and start.size > 1, "it needs at least one tree")
    require(forest.tree_weight.shape == (start.size - 1,), "each tree needs one weight")
    for name in ("feature", "child", "threshold", "missing_left", "category_start", "cover"):
        if getattr(forest, name).shape != nodes:
            raise invalid(f"{name} needs one entry per node")
    require(forest.category_bits.ndim == 1, "category_bits must be flat")
    require(forest.values.ndim == 2 and forest.values.size, "values must be a table")
    if fault := _kernels.forests.first_fault(forest, n_categories):
        raise invalid(fault)
    require(not median or forest.tree_weight.min() >= 0, "a median's weights can't be negative")


def check_link(link: Link, n_outputs: int, n_classes: int) -> None:
    """``n_classes`` is 0 for a regressor."""
    fits = {
        "binary": n_outputs == 1 and n_classes in (1, 2),
        "softmax": n_outputs == n_classes,
        "multilabel": n_outputs == n_classes,
        "median": n_outputs == 1 and n_classes == 0,
    }
    if not fits.get(link.kind):
        raise invalid(f"no {link.kind!r} link has {n_outputs} outputs and {n_classes} classes")
    require(0 < link.divisor < math.inf, "the divisor must be positive and finite")
    require(0 <= link.scale < math.inf, "the scale must be finite, not negative")
    require(math.isfinite(link.cut), "the cut must be finite")
    if link.absent:
        require(all(0 <= k < n_classes for k in link.absent), "an absent class is out of range")
        require(link.kind == "multilabel" or len(set(link.absent)) < n_classes, "no class is left")
