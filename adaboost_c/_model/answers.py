"""Totals to answers, for ensembles with or without a ``Model``."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._kernels.methods import DECISION, LABELS, PROBABILITIES, TOTALS
from .checks import check_link
from .forest import Link

METHODS = {"decision_function": DECISION, "predict_proba": PROBABILITIES, "predict": LABELS}


class Output(NamedTuple):
    """What a kernel writes for each row, and the labels that its answers are positions in."""

    method: int
    row_shape: tuple[int, ...]
    dtype: np.dtype[Any] = np.dtype(np.float64)
    labels: NDArray[Any] | None = None


def output_of(name: str, link: Link, n_outputs: int, classes: NDArray[Any] | None) -> Output:
    """Describe the result of "predict", "predict_proba" or "decision_function"."""
    if classes is None:
        if name != "predict":
            raise ValueError(f"A regression model has no {name}; use predict.")
        return Output(TOTALS, ())
    method = METHODS[name]
    if method == PROBABILITIES:
        return Output(method, classes.shape)
    if method == DECISION:
        return Output(method, () if link.kind == "binary" else (n_outputs,))
    if link.kind == "multilabel":
        return Output(method, (n_outputs,), np.dtype(np.int64))
    return Output(method, (), np.dtype(np.int64), classes)


def answer(
    totals: NDArray[np.float64], link: Link, classes: NDArray[Any] | None, method: str
) -> NDArray[Any]:
    """Answer as "predict", "predict_proba" or "decision_function" from (rows, outputs) totals."""
    n_rows, n_outputs = totals.shape
    n_classes = 0 if classes is None else len(classes)
    check_link(link, n_outputs, n_classes)
    output = output_of(method, link, n_outputs, classes)
    out = np.empty((n_rows, *output.row_shape), output.dtype)
    rule = _kernels.link.Rule(link, n_outputs, n_classes)
    rule.apply(np.ascontiguousarray(totals, np.float64), output.method, out)
    return out if output.labels is None else output.labels.take(out)


def log_probabilities(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Take logarithms in place. Only a class that had no weight in training gets -inf."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities, out=probabilities)


def cut_for(probability: float, link: Link) -> float:
    """Find the greatest total at which a binary link's probability is at most ``probability``."""
    rule, out = _kernels.link.Rule(link, 1, 2), np.empty((1, 2))

    def total(rank: int) -> float:
        """Floats of one sign are in the order of their bits."""
        return float(np.copysign(np.int64(abs(rank)).view(np.float64), rank))

    high = int(np.finfo(np.float64).max.view(np.int64))
    low = -high
    while low < high:
        middle = (low + high + 1) // 2
        rule.apply(np.array([[total(middle)]]), PROBABILITIES, out)
        low, high = (low, middle - 1) if out[0, 1] > probability else (middle, high)
    return total(low)
