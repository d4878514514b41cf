"""What plots read from their subject: a fitted estimator, or a bare ``Model``."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.features import open_features
from .._data.scalars import show
from .._data.schema import Schema
from .._data.targets import encode_labels, encode_target
from .._estimators.base import BaseAdaBoost, fitted_ensemble
from .._model.model import Model
from .._model.staged import staged


def ensemble_of(subject: Any) -> Any:
    """The ``Model``, or an ensemble of foreign learners that gives totals as one does."""
    if isinstance(subject, Model):
        return subject
    if not isinstance(subject, BaseAdaBoost):
        raise TypeError(
            f"Plots take an adaboost_c estimator or Model, not {type(subject).__name__}. From a "
            "Pipeline take the last step; convert scikit-learn's AdaBoost with from_sklearn."
        )
    return fitted_ensemble(subject)


def model_of(subject: Any) -> Model:
    ensemble = ensemble_of(subject)
    # For foreign learners, model_ raises the error that says why there is none.
    return ensemble if isinstance(ensemble, Model) else subject.model_


def pick_outputs(model: Model, label: Any) -> tuple[NDArray[Any], NDArray[np.intp], int]:
    """The classes to show, their columns of the scores, and the sign that makes those theirs."""
    classes = model.classes_
    if classes is None:
        return np.empty(0), np.zeros(1, np.intp), 1
    binary = model.link.kind == "binary"
    if label is None:
        chosen = np.arange(len(classes))[-1 if binary else 0 :]
    elif (chosen := encode_labels([label], classes, 1).astype(np.intp))[0] < 0:
        raise ValueError(f"{show(label)} isn't one of the classes, {show(classes.tolist())}.")
    if binary:
        return classes[chosen], np.zeros(1, np.intp), 1 if chosen[0] == len(classes) - 1 else -1
    return classes[chosen], chosen, 1


def find_features(schema: Schema, features: Any) -> list[int]:
    """Features given by name or position, or one such feature."""
    positions = []
    for feature in [features] if isinstance(features, str | Integral) else features:
        if isinstance(feature, Integral) and 0 <= int(feature) < schema.n_features:
            positions.append(int(feature))
        elif schema.names and feature in schema.names:
            positions.append(schema.names.index(feature))
        else:
            known = show(schema.names) if schema.names else f"0 to {schema.n_features - 1}"
            raise ValueError(f"There is no feature {show(feature)}; the model has {known}.")
    return positions


def staged_errors(model: Any, X: Any, y: Any) -> list[float]:
    ensemble, n_rows = ensemble_of(model), open_features(X)[1]
    classes = ensemble.classes_
    stages = staged(model, X, "predict") if isinstance(model, Model) else model.staged_predict(X)
    truth = encode_target(y, classes, ensemble.link.kind == "multilabel", n_rows)
    if classes is None:
        return [np.mean((stage - truth) ** 2) for stage in stages]
    if truth.ndim > 1:
        return [np.mean(stage != truth) for stage in stages]
    labels = classes[truth]
    return [np.mean((stage != labels) | (truth < 0)) for stage in stages]


def split_importances(model: Any) -> NDArray[np.float64]:
    if ensemble_of(model) is not model:
        return model.feature_importances_
    forest = model.forest
    roots, split = forest.tree_start[:-1], forest.feature >= 0
    cover = forest.cover * split
    in_tree = np.add.reduceat(cover, roots)
    factor = np.repeat(
        forest.tree_weight / np.where(in_tree, in_tree, 1), np.diff(forest.tree_start)
    )
    shares = np.bincount(forest.feature[split], (cover * factor)[split], model.n_features_in_)
    return shares / (shares.sum() or 1)
