"""From an estimator's ``fit`` to the trainer."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._boost.dataset import Dataset
from .._boost.train import Fit, Trainer
from .._model.model import Model
from .parameters import check_parameters, make_settings, read_seed
from .reading import Given, dataset_for


def fit_estimator(estimator: Any, training: Given, validation: Given, callback: Any) -> Fit:
    params = check_parameters(estimator)
    has_validation = validation.X is not None
    if (validation.y is not None) != has_validation or (
        validation.weight is not None and not has_validation
    ):
        raise ValueError("X_val and y_val go together, and sample_weight_val needs both.")
    earlier: Fit | None = vars(estimator).get("_fit") if params["warm_start"] else None
    seed = read_seed(params["random_state"]) if earlier is None else earlier.seed
    schema = None if earlier is None else earlier.ensemble.schema
    with estimator._open(params, training, validation if has_validation else None, schema) as data:
        if data.multilabel and params["resample"] == "balanced":
            raise ValueError("resample='balanced' needs one label a row.")
        trainer = Trainer(data, make_settings(params, data.schema.n_features, seed, callback))
        if earlier is None:
            return trainer.fit()
        _check_continuable(earlier, trainer, data)
        return trainer.fit(earlier.rounds)


def _check_continuable(earlier: Fit, trainer: Trainer, data: Dataset) -> None:
    ensemble, settings = earlier.ensemble, trainer.settings
    before = None if ensemble.classes_ is None else ensemble.classes_.tolist()
    now = None if data.classes is None else data.classes.tolist()
    if before != now or (ensemble.link.kind == "multilabel") != data.multilabel:
        needed = f"the classes of the earlier fit, {before}, but y has {now}"
    elif ensemble.link.absent != trainer.coding.absent:
        needed = "the same classes to have weight as in the earlier fit"
    elif settings.algorithm != earlier.algorithm:
        needed = f"the algorithm of the earlier fit, {earlier.algorithm!r}"
    elif isinstance(ensemble, Model) != (settings.foreign is None):
        needed = "the same kind of estimator as the earlier fit"
    else:
        return
    raise ValueError(f"warm_start needs {needed}. Set warm_start=False to start again.")


def replay_weights(estimator: Any, fit: Fit, given: Given) -> NDArray[np.float64]:
    data = dataset_for(fit.ensemble, given, type(estimator).__name__)
    settings = make_settings(check_parameters(estimator), data.schema.n_features, fit.seed, None)
    foreign = None if isinstance(fit.ensemble, Model) else fit.rounds[0].member
    settings = replace(settings, algorithm=fit.algorithm, foreign=foreign)
    return Trainer(data, settings, fit.ensemble.link.absent).replay_weights(
        fit.rounds[: fit.n_kept]
    )
