"""Boosting any object with ``fit`` and ``predict``.

The rows that vote for one class count as a leaf. For other answers, each row is a leaf of its own.
"""

import copy
import inspect
import math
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


def _seeded_parameters(estimator: Any) -> list[str]:
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else ()
    return sorted(key for key in parameters if key.rpartition("__")[2] == "random_state")


def _fresh_copy(estimator: Any, seeded: list[str], seed: int) -> Any:
    """An unfitted copy, with these parameters set from the round's seed."""
    sklearn = hasattr(estimator, "get_params") and sys.modules.get("sklearn.base")
    member = sklearn.clone(estimator) if sklearn else copy.deepcopy(estimator)
    if seeded:
        seeds = np.random.default_rng(seed).integers(2**31 - 1, size=len(seeded)).tolist()
        member.set_params(**dict(zip(seeded, seeds, strict=True)))
    return member


class ForeignRows(LocalRows):
    """Stands in for the tree kernels, for rules of one weight a row."""

    def __init__(self, rows: Any, schema: Schema) -> None:
        super().__init__(rows.part, rows.part.team)
        self.part.partition = self  # type: ignore[assignment]
        #: Learners see the present rows in the user's order. These go from that order and back.
        self.as_given = self.part.source.argsort(kind="stable")
        self.as_trained = self.as_given.argsort(kind="stable")
        self.features = present_features(self.part.matrix, schema)
        if len(self.as_given) < self.features.shape[0]:
            self.features = self.features[self.part.source[self.as_given]]
        self._channels = self.part.layout.channel_of[self.part.layout.group]

    def enter(self, leaves: NDArray[np.int32], n_leaves: int) -> None:
        """Put each row in its leaf of a member."""
        self._leaves, self._shape = leaves, (n_leaves, self.part.layout.n_channels)
        self._cells = leaves[:, None] * np.intp(self._shape[1]) + self._channels
        self._leaf_stats = None

    def find_leaves(self, leaves: NDArray[np.int32]) -> None:
        leaves[:] = self._leaves

    def leaf_stats(self) -> NDArray[np.float64]:
        if self._leaf_stats is None:
            cells, values = self._cells.ravel(), self.part.values.ravel()
            sums: Any = np.bincount(cells, values, math.prod(self._shape))
            self._leaf_stats = sums.reshape(self._shape)
        return self._leaf_stats

    def reweight(self, factors: NDArray[np.float64], floor: float) -> None:
        self.part.set_values(np.maximum(self.part.values * factors.take(self._cells), floor))


class ForeignLearner(Learner):
    rows: ForeignRows

    def __init__(
        self, rows: Rows, rule: Rule, schema: Schema, estimator: Any, labels: NDArray[Any] | None
    ) -> None:
        super().__init__(ForeignRows(rows, schema), rule, schema)
        self.estimator, self.labels = estimator, labels
        self._takes_weights, self._seeded = takes_weights(estimator), _seeded_parameters(estimator)

    def fit(self, seed: int, sampled: bool) -> tuple[Any, NDArray[Any]]:
        part, X, order = self.rows.part, self.rows.features, self.rows.as_given
        weights = self.rule.row_weights(part)
        is_drawn = sampled and "draws" in part.notes
        if sampled:
            weights = weights * part.notes["sample"]
            times = part.notes["draws"].astype(int) if is_drawn else weights > 0
            picks = np.arange(len(order)).repeat(times.take(order))
            X, order = X[picks], order.take(picks)
        y = part.target.take(part.source.take(order))
        y = y if self.labels is None else self.labels.take(y)
        member = _fresh_copy(self.estimator, self._seeded, seed)
        if is_drawn or not self._takes_weights:
            member.fit(X, y)
        else:
            # Weights that sum to 1 would leave a penalised learner with little but its penalty.
            weights = weights.take(order)
            member.fit(X, y, sample_weight=weights / weights.mean())
        return member, self.visit(self.rows, Round(member, None, 0, 0))

    def admit(self, rows: Rows) -> Rows:
        rows.each(arrange_as_is)
        return ForeignRows(rows, self.schema)

    def visit(self, rows: Any, step: Round) -> NDArray[Any]:
        answers = read_answers(step.member, self.rule, rows.features, self.labels)
        answers = answers.take(rows.as_trained, axis=0)
        if answers.ndim == 1:
            rows.enter(answers, self.rule.n_classes)
            return np.arange(self.rule.n_classes, dtype=np.int32)
        rows.enter(np.arange(len(answers), dtype=np.int32), len(answers))
        return answers

    def record(self, member: Any, outputs: NDArray[Any], alpha: float, error: float) -> Round:
        return Round(member, None, alpha, error)

    def assemble(self, rounds: Sequence[Round], link: Link, classes: Any) -> Committee:
        return Committee(tuple(rounds), self.rule, link, self.schema, classes, self.labels)
