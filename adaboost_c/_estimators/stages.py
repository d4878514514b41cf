"""A fit's answers after each round."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from .._boost.train import Fit
from .._model.model import Model
from .._model.staged import answer_stages, staged


def stages(fit: Fit, X: Any, method: str, owner: str) -> Iterator[NDArray[Any]]:
    ensemble, alphas = fit.ensemble, fit.history["alpha"][: fit.n_kept]
    divisors: Any = alphas.cumsum()
    if method == "predict_proba" and fit.rescales:
        ensemble = ensemble.with_link(replace(ensemble.link, divisor=divisors[-1]))
    elif method != "decision_function" or fit.algorithm != "SAMME":
        divisors = None
    if isinstance(ensemble, Model):
        return staged(ensemble, X, method, divisors, fit.rescales, owner)
    added = ensemble.contributions(ensemble.schema.encode(X, owner))
    return answer_stages(
        added, alphas, ensemble.link, ensemble.classes_, method, divisors, fit.rescales
    )
