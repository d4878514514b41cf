"""AdaBoostRegressor."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .base import BaseAdaBoost


class AdaBoostRegressor(BaseAdaBoost):
    """AdaBoost.R2, which predicts the weighted median of its trees.

    Parameters not listed here are as in ``AdaBoostClassifier``.

    Parameters
    ----------
    loss : "linear", "square" or "exponential": how a row's error sets its weight.
    max_depth : "auto" is 3, or no limit once ``max_leaf_nodes`` is set.
    resample : "auto" and True train each round on rows drawn by weight. False trains on the
        weights, and draws nothing at random.
    n_iter_no_change, validation_fraction, tol : Early stopping on the held-out squared error.
    keep_best : Cut back to the round with the least squared error, on the validation rows if
        there are any, else on the training rows.
    """

    __module__ = "adaboost_c"  # so that pickles name no private module
    _estimator_type = "regressor"

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        loss: str = "linear",
        max_depth: int | str | None = "auto",
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = None,
        max_bins: int | None = None,
        categorical_features: Any = "auto",
        resample: bool | str = "auto",
        weight_trim: float | None = None,
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.1,
        tol: float = 1e-7,
        keep_best: bool = True,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool | int = False,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.loss = loss
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.resample = resample
        self.weight_trim = weight_trim
        self.n_iter_no_change = n_iter_no_change
        self.validation_fraction = validation_fraction
        self.tol = tol
        self.keep_best = keep_best
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _scorer(self, y: Any, sample_weight: Any, n_rows: int) -> Any:
        from .._data.targets import read_values, read_weights

        truth, weights = read_values(y, n_rows), read_weights(sample_weight, n_rows)
        unit = np.abs(truth).max() or 1.0  # so that no square overflows
        truth /= unit
        variance = np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights)

        def r_squared(found: NDArray[np.float64]) -> float:
            error = np.average((found / unit - truth) ** 2, weights=weights)
            return float(1 - error / variance if variance else error == 0)

        return r_squared
