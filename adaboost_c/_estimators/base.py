"""What the classifier and the regressor share.

The trainer is imported on first use, so that ``import adaboost_c`` stays quick for a service.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from .._model.model import Model
from .bridge import SklearnProtocol, not_fitted

if TYPE_CHECKING:
    from .._boost.train import Fit

FITTED = (
    "classes_",
    "n_classes_",
    "n_features_in_",
    "feature_names_in_",
    "n_estimators_",
    "estimator_weights_",
    "estimator_errors_",
    "stop_reason_",
    "history_",
)


class BaseAdaBoost(SklearnProtocol):
    estimator: Any
    n_jobs: int | None
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    n_estimators_: int
    estimator_weights_: NDArray[np.float64]
    estimator_errors_: NDArray[np.float64]
    stop_reason_: str
    history_: dict[str, NDArray[np.float64]]
    _fit: Fit

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        callback: Any = None,
    ) -> Self:
        """Boost on (X, y). If this fails or is interrupted, the estimator stays as it was.

        ``X_val`` and ``y_val`` serve early stopping, ``keep_best``, calibration and ``history_``.
        After each round, ``callback`` gets an object with ``index``, ``error``, ``alpha`` and
        ``sample_weight``; it stops the fit by returning True.
        """
        from .fitting import Given, fit_estimator

        validation = Given(X_val, y_val, sample_weight_val)
        self._adopt(fit_estimator(self, Given(X, y, sample_weight), validation, callback))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's label or value."""
        return self._answer(X, "predict")

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """Yield ``predict(X)`` after each round."""
        return self._staged(X, "predict")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, or for a regressor R²."""
        predicted = np.asarray(self.predict(X))
        return self._scorer(y, sample_weight, len(predicted))(predicted)

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """Yield ``score(X, y)`` after each round."""
        scorer = None
        for predicted in self.staged_predict(X):
            scorer = scorer or self._scorer(y, sample_weight, len(predicted))
            yield scorer(predicted)

    def boosting_weights(self, X: Any, y: Any, sample_weight: Any = None) -> NDArray[np.float64]:
        """Return the weights, summing to 1, that the kept rounds give these rows.

        The heaviest rows are those that boosting found hardest.
        """
        from .fitting import Given, replay_weights

        return replay_weights(self, self._fitted(), Given(X, y, sample_weight))

    @property
    def model_(self) -> Model:
        """The trained ensemble alone, for saving, serving, exporting and explaining."""
        ensemble = self._fitted().ensemble
        if not isinstance(ensemble, Model):
            raise AttributeError(
                f"An ensemble of {type(self.estimators_[0]).__name__} has no model_: only the "
                "built-in trees make one. Predict with this estimator, and pickle it to keep it."
            )
        return ensemble

    @property
    def estimators_(self) -> Sequence[Any]:
        """The kept rounds' learners. A built-in tree is made a scikit-learn tree on access."""
        from .sklearn_trees import Members

        return Members(self._fitted())

    @property
    def estimator_(self) -> Any:
        """The unfitted learner that was boosted; for the built-in trees, scikit-learn's like it."""
        from .sklearn_trees import template

        self._fitted()
        return template(self) if self.estimator is None else self.estimator

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of each tree's gain, averaged by ``estimator_weights_``."""
        return self._fitted().importances.copy()

    def __len__(self) -> int:
        return self._fitted().n_kept

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        """Plain attributes, and the fit in the model file's versioned container."""
        state = dict(vars(self))
        if "_fit" in state:
            from .record import write_fit

            state = {name: value for name, value in state.items() if name not in FITTED}
            state["_fit"] = write_fit(self._fit)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_fit" in state:
            from .record import read_fit

            self._adopt(read_fit(state["_fit"]))

    def _scorer(self, y: Any, sample_weight: Any, n_rows: int) -> Any:
        """Return the function that scores predictions of ``y``."""
        raise NotImplementedError

    def _open(self, *args: Any) -> Any:
        """Return a context manager that gives the data set of a fit."""
        from .reading import open_dataset

        return open_dataset(*args)

    def _fitted(self) -> Fit:
        if "_fit" not in vars(self):
            raise not_fitted(self)
        return self._fit

    def _answer(self, X: Any, method: str) -> NDArray[Any]:
        try:
            ensemble = self._fit.ensemble
        except AttributeError:
            raise not_fitted(self) from None
        return ensemble._answer(X, method, self.n_jobs, type(self).__name__)

    def _staged(self, X: Any, method: str) -> Iterator[NDArray[Any]]:
        from .stages import stages

        return stages(self._fitted(), X, method, type(self).__name__)

    def _adopt(self, fit: Fit) -> None:
        """Replace all fitted attributes in one step, which Ctrl-C can't split."""
        schema, classes = fit.ensemble.schema, fit.ensemble.classes_
        state = {name: value for name, value in vars(self).items() if name not in FITTED}
        state |= {
            "_fit": fit,
            "n_features_in_": schema.n_features,
            "n_estimators_": fit.n_kept,
            "estimator_weights_": fit.history["alpha"][: fit.n_kept].copy(),
            "estimator_errors_": fit.history["error"][: fit.n_kept].copy(),
            "stop_reason_": fit.stop_reason,
            "history_": {name: values.copy() for name, values in fit.history.items()},
        }
        if classes is not None:
            state |= {"classes_": classes.copy(), "n_classes_": len(classes)}
        if schema.names is not None:
            state["feature_names_in_"] = np.array(schema.names, object)
        self.__dict__ = state


def fitted_ensemble(estimator: BaseAdaBoost) -> Any:
    """The ``Model``, or the ``Committee`` of an estimator that has no ``model_``."""
    return estimator._fitted().ensemble
