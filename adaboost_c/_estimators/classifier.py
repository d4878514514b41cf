"""AdaBoostClassifier."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.answers import log_probabilities
from .base import BaseAdaBoost


class AdaBoostClassifier(BaseAdaBoost):
    """AdaBoost for classification. The defaults give scikit-learn's trees and labels.

    Parameters
    ----------
    estimator : None for the built-in trees. A scikit-learn tree is read as their description;
        any other object with ``fit`` and ``predict`` is cloned and boosted as it is.
    n_estimators : The most rounds.
    learning_rate : Shrinks each round.
    algorithm : "SAMME", "SAMME.R", "gentle", "logit", or "MH", which also takes a 0/1 matrix.
    max_depth : "auto" is 1, or no limit once ``max_leaf_nodes`` is set. None is no limit.
    max_leaf_nodes, min_samples_leaf, min_weight_fraction_leaf, max_features : As in
        scikit-learn's trees.
    criterion : "gini", "entropy" or "error", for SAMME and SAMME.R.
    max_bins : None tries every threshold; an integer cuts only at that many quantiles.
    categorical_features : "auto" takes text, categorical and enum columns; or names or positions.
    class_weight : A dict or "balanced", applied once to the starting weights.
    resample : True trains each round on rows drawn by weight, "balanced" on equally many rows of
        each class. "auto" draws only for a learner that takes no weights.
    weight_trim : Train each round on the heaviest rows that hold this share of the weight.
    n_iter_no_change, validation_fraction, tol : Stop when the held-out log loss hasn't fallen by
        ``tol`` for this many rounds, and cut back to the best round.
    target_error : Stop once the training error is this low.
    calibration : The scale from scores to probabilities: "auto" fits it, "none" takes the
        algorithm's own log-odds, "sklearn" scikit-learn's formula.
    warm_start : Whether raising ``n_estimators`` continues the earlier fit.
    n_jobs : Threads; -1 is all. Never changes a result.
    random_state : An int, RandomState or Generator. None is a fixed seed.
    verbose : Show a progress bar.
    """

    __module__ = "adaboost_c"  # so that pickles name no private module
    _estimator_type = "classifier"
    classes_: NDArray[Any]
    n_classes_: int

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        algorithm: str = "SAMME",
        max_depth: int | str | None = "auto",
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = None,
        criterion: str = "gini",
        max_bins: int | None = None,
        categorical_features: Any = "auto",
        class_weight: Any = None,
        resample: bool | str = "auto",
        weight_trim: float | None = None,
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.1,
        tol: float = 1e-7,
        target_error: float | None = None,
        calibration: str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool | int = False,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.algorithm = algorithm
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.criterion = criterion
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.class_weight = class_weight
        self.resample = resample
        self.weight_trim = weight_trim
        self.n_iter_no_change = n_iter_no_change
        self.validation_fraction = validation_fraction
        self.tol = tol
        self.target_error = target_error
        self.calibration = calibration
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return probabilities of shape (rows, classes)."""
        return self._answer(X, "predict_proba")

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the logarithms of ``predict_proba``."""
        return log_probabilities(self.predict_proba(X))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return scores of shape (rows,) for two classes, else (rows, classes)."""
        return self._answer(X, "decision_function")

    def staged_predict_proba(self, X: Any) -> Iterator[NDArray[np.float64]]:
        """Yield ``predict_proba(X)`` after each round."""
        return self._staged(X, "predict_proba")

    def staged_decision_function(self, X: Any) -> Iterator[NDArray[np.float64]]:
        """Yield ``decision_function(X)`` after each round."""
        return self._staged(X, "decision_function")

    def _scorer(self, y: Any, sample_weight: Any, n_rows: int) -> Any:
        from .._data.targets import encode_target, read_weights

        multilabel = self._fit.ensemble.link.kind == "multilabel"
        codes = encode_target(y, self.classes_, multilabel, n_rows)
        weights = read_weights(sample_weight, n_rows)
        if multilabel:
            return lambda found: float(np.average((found == codes).all(axis=1), weights=weights))
        truth, known = self.classes_[codes], codes >= 0
        return lambda found: float(np.average((found == truth) & known, weights=weights))
