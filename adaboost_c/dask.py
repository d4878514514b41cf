"""The estimators for Dask arrays and data frames, whose rows stay on a cluster's workers."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Self

try:
    from distributed import Client, get_client
except ImportError as error:
    raise ImportError("adaboost_c.dask needs Dask: pip install 'adaboost_c[dask]'.") from error

from ._boost.dataset import Dataset
from ._boost.train import Trainer
from ._dask.answers import answer_lazily, answer_stage, scores
from ._dask.blocks import is_collection
from ._dask.crew import Crew
from ._dask.placing import place
from ._dask.reading import read_dataset, read_known
from ._estimators import base, classifier, regressor
from ._estimators.parameters import check_parameters, describe_tree, make_settings
from ._estimators.reading import Given
from ._kernels.buffers import BYTE_CODES
from ._threads import count_threads

__all__ = ["AdaBoostClassifier", "AdaBoostRegressor"]


def _refuse_foreign(estimator: Any, classifies: bool) -> None:
    with warnings.catch_warnings(action="ignore"):  # it would say that the tree is boosted as it is
        if not describe_tree(estimator, classifies):
            raise ValueError(
                f"estimator={estimator!r} can't be served on Dask, which grows only the built-in "
                "trees. Leave it out, and set max_depth and the like instead."
            )


class _OnDask(base.BaseAdaBoost):
    client: Client | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **keywords: Any) -> Self:
        """Boost on a Dask array or data frame. The keywords are those of a local ``fit``.

        The other arguments may be partitioned in any way, or be in this process.
        """
        if self.estimator is not None:
            _refuse_foreign(self.estimator, self._estimator_type == "classifier")
        return super().fit(X, y, sample_weight, **keywords)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, or for a regressor R². This computes Dask collections."""
        if not is_collection(X):
            return super().score(X, y, sample_weight)
        return self._scores(Given(X, y, sample_weight), staged=False)[0]

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """Yield ``score(X, y)`` after each round, from one pass over Dask collections."""
        if not is_collection(X):
            return super().staged_score(X, y, sample_weight)
        return iter(self._scores(Given(X, y, sample_weight), staged=True))

    def boosting_weights(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Return the weights that the kept rounds give these rows, as a NumPy array."""
        if not is_collection(X):
            return super().boosting_weights(X, y, sample_weight)
        fit, model = self._fitted(), self.model_
        known = model.schema, model.classes_, model.link.kind == "multilabel"
        settings = make_settings(check_parameters(self), self.n_features_in_, fit.seed, None)
        settings = replace(settings, algorithm=fit.algorithm)
        with self._crew() as crew:
            data = read_known(
                crew, place(crew, [Given(X, y, sample_weight)], self.n_jobs)[0], *known
            )
            trainer = Trainer(data, settings, model.link.absent)
            return trainer.replay_weights(fit.rounds[: fit.n_kept])

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"client": None}

    def __sklearn_clone__(self) -> Self:
        """The clone shares the client, which can't be copied."""
        return super(_OnDask, self._detached()).__sklearn_clone__().set_params(client=self.client)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags

    @contextmanager
    def _open(self, *args: Any) -> Iterator[Dataset]:
        params, training, validation, earlier = args
        if params["max_bins"] is None or params["max_bins"] > BYTE_CODES:
            raise ValueError(
                f"max_bins={params['max_bins']} can't be served on Dask, where only histograms "
                f"leave the workers. Use an integer from 2 to {BYTE_CODES}."
            )
        if not is_collection(training.X):
            raise TypeError(
                f"X must be a Dask array or data frame, not {type(training.X).__name__}. For data "
                f"in this process, use adaboost_c.{type(self).__name__}."
            )
        with self._crew() as crew:
            givens = [training] if validation is None else [training, validation]
            yield read_dataset(crew, place(crew, givens, self.n_jobs), params, earlier)

    def _crew(self) -> Crew:
        count_threads(self.n_jobs)  # a wrong value is refused before any rows are computed
        if self.client is not None and not isinstance(self.client, Client):
            raise ValueError(f"client must be a distributed.Client or None, not {self.client!r}.")
        try:
            client = self.client or get_client()
        except ValueError:
            raise ValueError(
                "There is no Dask client. Start a distributed.Client, or pass one as client."
            ) from None
        return Crew(client)

    def _detached(self) -> Self:
        """A copy without the client, which a later fit leaves as it is."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), client=None)
        return copy

    def _scores(self, given: Given, staged: bool) -> list[float]:
        self._fitted()
        with self._crew() as crew:
            return scores(crew, place(crew, [given], self.n_jobs)[0], self, staged)

    def _answer(self, X: Any, method: str) -> Any:
        return self._lazily(X, method) if is_collection(X) else super()._answer(X, method)

    def _staged(self, X: Any, method: str) -> Iterator[Any]:
        if not is_collection(X):
            return super()._staged(X, method)
        copy = self._detached()
        return (
            answer_lazily(copy, X, partial(answer_stage, method, stage), f"staged_{method}")
            for stage in range(self._fitted().n_kept)
        )

    def _lazily(self, X: Any, method: str) -> Any:
        self._fitted()
        return answer_lazily(self._detached(), X, getattr(type(self), method), method)


def _extends(local: type) -> Callable[[Any], Any]:
    """Give a constructor the local one's parameters, which ``get_params`` and ``help`` read."""

    def declare(constructor: Any) -> Any:
        own = inspect.signature(constructor)
        parameters = {**inspect.signature(vars(local)["__init__"]).parameters, **own.parameters}
        del parameters["parameters"]
        constructor.__signature__ = own.replace(parameters=list(parameters.values()))
        return constructor

    return declare


class AdaBoostClassifier(_OnDask, classifier.AdaBoostClassifier):
    """``adaboost_c.AdaBoostClassifier`` on Dask. For a Dask X, answers are lazy Dask arrays.

    Parameters
    ----------
    client : A ``distributed.Client``; None is the current one. It isn't pickled.
    max_bins : From 2 to 256.
    n_jobs : In a fit, threads on each worker; None is as many as the worker has.
    """

    @_extends(classifier.AdaBoostClassifier)
    def __init__(
        self,
        estimator: Any = None,
        *,
        max_bins: int = 255,
        client: Client | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(estimator, max_bins=max_bins, **parameters)
        self.client = client

    def predict_log_proba(self, X: Any) -> Any:
        """Return the logarithms of ``predict_proba``."""
        if is_collection(X):
            return self._lazily(X, "predict_log_proba")
        return super().predict_log_proba(X)


class AdaBoostRegressor(_OnDask, regressor.AdaBoostRegressor):
    """``adaboost_c.AdaBoostRegressor`` on Dask, with the same additions as the classifier."""

    @_extends(regressor.AdaBoostRegressor)
    def __init__(
        self,
        estimator: Any = None,
        *,
        max_bins: int = 255,
        client: Client | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(estimator, max_bins=max_bins, **parameters)
        self.client = client
