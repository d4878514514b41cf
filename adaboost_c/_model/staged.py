"""A model's answers after each of its trees, in time linear in the trees."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .answers import answer, output_of
from .exact import round_for_sums
from .forest import Link
from .model import Model


def staged(
    model: Model,
    X: Any,
    method: str,
    divisors: Sequence[float] | NDArray[np.float64] | None = None,
    rescale: bool = False,
    owner: str = "Model",
) -> Iterator[NDArray[Any]]:
    """Yield "predict", "predict_proba" or "decision_function" after each tree.

    ``divisors[t]`` replaces the link's divisor at stage t. With ``rescale`` the scale changes
    with it, so that probabilities follow the divided scores. The last stage is the whole model.
    """
    forest = model.forest
    leaves = model.leaves_by_tree(model.schema.encode(X, owner))
    added = (forest.values.take(reached, axis=0) for reached in leaves)
    return answer_stages(
        added, forest.tree_weight, model.link, model.classes_, method, divisors, rescale
    )


def answer_stages(
    added: Iterable[NDArray[np.float64]],
    weights: NDArray[np.float64],
    link: Link,
    classes: NDArray[Any] | None,
    method: str,
    divisors: Sequence[float] | NDArray[np.float64] | None = None,
    rescale: bool = False,
) -> Iterator[NDArray[Any]]:
    """As ``staged``, from each member's (rows, outputs) scores or (rows, 1) votes."""
    if link.kind == "median":
        output_of(method, link, 1, None)  # refuses what a regressor lacks
        weights = round_for_sums(weights, float(weights.sum()))
        for member, votes in enumerate(added):
            if member == 0:
                running = _kernels.median.RunningMedian(len(votes), len(weights))
            yield running.add(votes[:, 0], weights[member])
        return
    for member, scores in enumerate(added):
        if member == 0:
            totals = np.zeros(scores.shape)
        totals += scores
        stage = link
        if divisors is not None and member < len(weights) - 1:
            divisor = float(divisors[member])
            scale = link.scale * link.divisor / divisor if rescale else link.scale
            stage = replace(link, divisor=divisor, scale=scale)
        yield answer(totals, stage, classes, method)
