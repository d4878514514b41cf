"""A fitted ensemble of foreign learners. It answers the estimators as a ``Model`` does."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.coded import code_array
from .._data.limits import check_limit
from .._data.matrix import Matrix
from .._data.schema import Schema
from .._data.sparse import as_scipy
from .._kernels.fallback.median import medians
from .._model.answers import answer
from .._model.exact import round_for_sums
from .._model.forest import Link
from .learners import widen
from .rounds import Round
from .rules import Rule

MOST_ONE_HOT_CELLS = 2**31


def feature_owners(schema: Schema) -> NDArray[np.intp]:
    """The feature behind each column that ``present_features`` makes."""
    return np.repeat(np.arange(schema.n_features), np.maximum(schema.n_categories, 1))


def present_features(matrix: Matrix, schema: Schema) -> Any:
    """X as a foreign learner takes it. Categories are one-hot, as their codes have no order."""
    if not isinstance(matrix, np.ndarray):
        return as_scipy(matrix).tocsr()
    if not any(kind == "category" for kind in schema.kinds if schema.special):
        return matrix
    owners = feature_owners(schema)
    advice = " Encode its categories yourself, or use the built-in trees."
    check_limit(len(matrix) * len(owners), MOST_ONE_HOT_CELLS, "One-hot X", "cells", advice)
    features = matrix[:, owners]
    hot = np.flatnonzero(np.array(schema.kinds)[owners] == "category")
    features[:, hot] = features[:, hot] == hot - np.searchsorted(owners, owners[hot])
    return features


def _positions(member: Any, found: Any, labels: NDArray[Any]) -> NDArray[np.int32]:
    codes, levels, _ = code_array(np.ravel(found), f"The answer of {type(member).__name__}")
    try:
        positions = np.minimum(labels.searchsorted(levels), len(labels) - 1)
    except TypeError:
        positions = np.zeros(len(levels), np.intp)
    if np.count_nonzero(strange := labels.take(positions) != levels):
        raise ValueError(
            f"{type(member).__name__} answered {levels[strange].tolist()[0]!r}, which is not one "
            "of the classes. The estimator must be a classifier."
        )
    return positions.astype(np.int32).take(codes)


def read_answers(member: Any, rule: Rule, features: Any, labels: Any) -> NDArray[Any]:
    """A member's outputs for each row."""
    n_rows = features.shape[0]
    if rule.foreign_method == "predict_proba":
        # A resampled member may have seen only some of the classes.
        answers = np.zeros((n_rows, len(labels)))
        columns = _positions(member, getattr(member, "classes_", labels), labels)
        answers[:, columns] = member.predict_proba(features)
    elif labels is None:
        answers = np.asarray(member.predict(features), np.float64).ravel()
    else:
        answers = _positions(member, member.predict(features), labels)
    if len(answers) != n_rows or not np.isfinite(answers).all():
        raise ValueError(f"{type(member).__name__} must give one finite answer for each row.")
    return rule.from_foreign(answers)


@dataclass(frozen=True, eq=False)
class Committee:
    rounds: tuple[Round, ...]
    rule: Rule
    link: Link
    schema: Schema
    classes_: NDArray[Any] | None
    #: The classes that had weight, which are those that the members know.
    labels: NDArray[Any] | None

    def with_link(self, link: Link) -> "Committee":
        return replace(self, link=link)

    def contributions(self, matrix: Matrix) -> Iterator[NDArray[np.float64]]:
        """What each member adds to the totals, or its vote for the median."""
        features = present_features(matrix, self.schema)
        n_classes = 0 if self.classes_ is None else len(self.classes_)
        for step in self.rounds:
            outputs = read_answers(step.member, self.rule, features, self.labels)
            yield widen(self.rule.scores(outputs, step.alpha), n_classes, self.link.absent)

    def totals(self, matrix: Matrix, n_jobs: int | None = None) -> NDArray[np.float64]:
        if self.link.kind != "median":
            return reduce(operator.iadd, self.contributions(matrix))
        alphas = np.array([step.alpha for step in self.rounds])
        votes = np.hstack(list(self.contributions(matrix)))
        return medians(votes, round_for_sums(alphas, float(alphas.sum())))[:, None]

    def importances(self) -> NDArray[Any]:
        if not hasattr(self.rounds[0].member, "feature_importances_"):
            name = type(self.rounds[0].member).__name__
            raise AttributeError(f"There are no feature_importances_, as {name} has none.")
        shares = [step.member.feature_importances_ for step in self.rounds]
        mean = np.average(shares, axis=0, weights=[step.alpha for step in self.rounds])
        return np.bincount(feature_owners(self.schema), mean)

    def _answer(self, X: Any, name: str, n_jobs: int | None, owner: str) -> NDArray[Any]:
        return answer(self.totals(self.schema.encode(X, owner)), self.link, self.classes_, name)
