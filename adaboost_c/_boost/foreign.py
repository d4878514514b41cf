"""Boosting any object with ``fit`` and ``predict``. Each row counts as a leaf of its own."""

import copy
import inspect
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Schema
from .._model.forest import Link
from .._tree.local import LocalRows
from .._tree.rows import Rows
from .committee import Committee, present_features, read_answers
from .learners import Learner, arrange_as_is
from .rounds import Round
from .rules import Rule


def takes_weights(estimator: Any) -> bool:
    return "sample_weight" in inspect.signature(estimator.fit).parameters


def _fresh_copy(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with every ``random_state`` in it set from the round's seed."""
    sklearn = sys.modules.get("sklearn.base")
    if not hasattr(estimator, "get_params"):
        return copy.deepcopy(estimator)
    member = sklearn.clone(estimator) if sklearn else copy.deepcopy(estimator)
    keys = sorted(key for key in member.get_params() if key.rpartition("__")[2] == "random_state")
    if keys:
        seeds = np.random.default_rng(seed).integers(2**31 - 1, size=len(keys)).tolist()
        member.set_params(**dict(zip(keys, seeds, strict=True)))
    return member


class ForeignRows(LocalRows):
    """Stands in for the tree kernels, for rules of one weight a row."""

    def __init__(self, rows: Any, schema: Schema) -> None:
        super().__init__(rows.part, rows.part.team)
        self.part.partition = self  # type: ignore[assignment]
        self.features = present_features(self.part.matrix, schema)

    def find_leaves(self, leaves: NDArray[np.int32]) -> None:
        leaves[:] = np.arange(len(leaves))

    def leaf_stats(self) -> NDArray[np.float64]:
        stats = np.zeros((len(self.part.source), self.part.layout.n_channels))
        np.put_along_axis(stats, self._channels(), self.part.values, axis=1)
        return stats

    def reweight(self, factors: NDArray[np.float64], floor: float) -> None:
        scaled = self.part.values * np.take_along_axis(factors, self._channels(), axis=1)
        self.part.set_values(np.maximum(scaled, floor))

    def _channels(self) -> NDArray[np.int32]:
        return self.part.layout.channel_of[self.part.layout.group]


class ForeignLearner(Learner):
    rows: ForeignRows

    def __init__(
        self, rows: Rows, rule: Rule, schema: Schema, estimator: Any, labels: NDArray[Any] | None
    ) -> None:
        super().__init__(ForeignRows(rows, schema), rule, schema)
        self.estimator, self.labels = estimator, labels

    def fit(self, seed: int, sampled: bool) -> tuple[Any, NDArray[Any]]:
        part, features = self.rows.part, self.rows.features
        order = part.source.argsort()
        weights = self.rule.row_weights(part)
        if sampled:
            weights = weights * part.notes["sample"]
        is_drawn = sampled and "draws" in part.notes
        order = order.repeat(
            part.notes["draws"][order].astype(int) if is_drawn else weights[order] > 0
        )
        rows = part.source[order]
        X = features if not is_drawn and len(rows) == features.shape[0] else features[rows]
        y = part.target[rows] if self.labels is None else self.labels[part.target[rows]]
        member = _fresh_copy(self.estimator, seed)
        if is_drawn or not takes_weights(member):
            member.fit(X, y)
        else:
            # Weights that sum to 1 would leave a penalised learner with little but its penalty.
            member.fit(X, y, sample_weight=weights[order] / weights[order].mean())
        return member, self.visit(self.rows, Round(member, None, 0, 0))

    def admit(self, rows: Rows) -> Rows:
        rows.each(arrange_as_is)
        return ForeignRows(rows, self.schema)

    def visit(self, rows: Any, step: Round) -> NDArray[Any]:
        answers = read_answers(step.member, self.rule, rows.features, self.labels)
        return answers[rows.part.source]

    def record(self, member: Any, outputs: NDArray[Any], alpha: float, error: float) -> Round:
        return Round(member, None, alpha, error)

    def assemble(self, rounds: Sequence[Round], link: Link, classes: Any) -> Committee:
        return Committee(tuple(rounds), self.rule, link, self.schema, classes, self.labels)
