"""Checking an estimator's parameters, and turning them into a fit's settings."""

import hashlib
import math
import sys
import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._boost.rules import RULES
from .._boost.rules.r2 import LOSSES
from .._boost.settings import Settings
from .._kernels.buffers import Criterion
from .._tree.tree import TreeSettings
from .bridge import defaults_of, is_default

MAX_LEARNING_RATE = 1e6
MAX_BINS = 2**16
CRITERIA = {"gini": Criterion.GINI, "entropy": Criterion.ENTROPY, "error": Criterion.ERROR}
SHAPE_PARAMETERS = (
    "max_depth",
    "max_leaf_nodes",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "max_features",
)
TREE_PARAMETERS = (*SHAPE_PARAMETERS, "criterion")
#: scikit-learn's criteria that the built-in trees have, by our names for them.
SKLEARN_CRITERIA = {"log_loss": "entropy", "squared_error": "gini", "friedman_mse": "gini"}

Option = tuple[str, Callable[[Any], Any]]


def _is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _integer(low: int, high: int = 2**31 - 1) -> Option:
    return f"an integer from {low} to {high:,}", lambda v: _is_integer(v) and low <= v <= high


def _number(ends: str, low: float, high: float, integers: bool = True) -> Option:
    """``ends`` is "()", "(]" or "[]"."""

    def accepts(value: Any) -> bool:
        if not isinstance(value, Real) or isinstance(value, bool if integers else Integral):
            return False
        return low < float(value) < high or value in (ends[0] == "[") * (low,) + (
            ends[1] == "]"
        ) * (high,)

    return f"a {'number' if integers else 'float'} in {ends[0]}{low:g}, {high:g}{ends[1]}", accepts


def _one_of(*names: str) -> Option:
    return ", ".join(map(repr, names)), lambda value: isinstance(value, str) and value in names


NONE: Option = "None", lambda value: value is None
FLAG: Option = "True or False", lambda value: isinstance(value, bool | np.bool_)
OPTIONS: dict[str, tuple[Option, ...]] = {
    "n_estimators": (_integer(1),),
    "learning_rate": (_number("(]", 0, MAX_LEARNING_RATE),),
    "algorithm": (_one_of(*(name for name in RULES if name != "R2")),),
    "loss": (_one_of(*LOSSES),),
    "max_depth": (_one_of("auto"), NONE, _integer(1)),
    "max_leaf_nodes": (NONE, _integer(2)),
    "min_samples_leaf": (_integer(1), _number("()", 0, 1, False)),
    "min_weight_fraction_leaf": (_number("[]", 0, 0.5),),
    "max_features": (NONE, _integer(1), _number("(]", 0, 1, False), _one_of("sqrt", "log2")),
    "criterion": (_one_of(*CRITERIA),),
    "max_bins": (NONE, _integer(2, MAX_BINS)),
    "resample": (_one_of("auto", "balanced"), FLAG),
    "weight_trim": (NONE, _number("(]", 0, 1)),
    "n_iter_no_change": (NONE, _integer(1)),
    "validation_fraction": (_number("()", 0, 1),),
    "tol": (_number("[)", 0, math.inf),),
    "target_error": (NONE, _number("[]", 0, 1)),
    "keep_best": (FLAG,),
    "calibration": (_one_of("auto", "none", "sklearn"),),
    "warm_start": (FLAG,),
    "verbose": (FLAG, _integer(0)),
}


def _check(name: str, value: Any, prefix: str = "") -> None:
    if not any(accepts(value) for _, accepts in OPTIONS[name]):
        allowed = " or ".join(text for text, _ in OPTIONS[name])
        raise ValueError(f"{prefix}{name} must be {allowed}, not {value!r}.")


def read_seed(random_state: Any) -> int:
    if random_state is None:
        random_state = 0
    elif hasattr(random_state, "bytes") and type(random_state).__module__.startswith(
        "numpy.random"
    ):
        random_state = int.from_bytes(random_state.bytes(8), "little")
    elif not _is_integer(random_state) or random_state < 0:
        raise ValueError(
            "random_state must be None, an integer from 0 up, a RandomState or a Generator, not "
            f"{random_state!r}."
        )
    digest = hashlib.blake2b(str(int(random_state)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def describe_tree(estimator: Any, classifies: bool) -> dict[str, Any] | None:
    """The tree parameters of a scikit-learn tree that the built-in ones can stand in for."""
    trees = sys.modules.get("sklearn.tree")
    kinds = () if trees is None else (trees.DecisionTreeRegressor, trees.DecisionTreeClassifier)
    if type(estimator) not in kinds[: 1 + classifies]:
        return None
    given, defaults = estimator.get_params(), defaults_of(estimator)
    described = {name: given.pop(name) for name in TREE_PARAMETERS}
    described["criterion"] = SKLEARN_CRITERIA.get(described["criterion"], described["criterion"])
    given.pop("random_state")
    listed = given.pop("categorical_features", None)  # from scikit-learn 1.10
    unmet = [name for name, value in given.items() if not is_default(value, defaults[name])]
    if described["criterion"] not in ("gini", "entropy"):
        unmet.append("criterion")
    if unmet:
        settings = ", ".join(f"{name}={getattr(estimator, name)!r}" for name in unmet)
        warnings.warn(
            f"The built-in trees can't honour {settings}, so scikit-learn's own tree is boosted. "
            "That is much slower, and gives no model_.",
            stacklevel=6,
        )
        return None
    for name, value in described.items():
        _check(name, value, "estimator's ")
    if listed is not None and not isinstance(listed, str):  # "from_dtype" is what we do anyway
        described["categorical_features"] = listed
    return described


def read_depth(params: dict[str, Any]) -> int | None:
    if not isinstance(params["max_depth"], str):
        return params["max_depth"] and int(params["max_depth"])
    return None if params["max_leaf_nodes"] else 1 if "algorithm" in params else 3


def _tree_settings(params: dict[str, Any], n_features: int) -> TreeSettings:
    leaves, least, share, features = (params[name] for name in SHAPE_PARAMETERS[1:])
    if isinstance(features, str):
        features = (math.sqrt if features == "sqrt" else math.log2)(n_features)
    elif features is not None and not _is_integer(features):
        features = features * n_features
    return TreeSettings(
        max_depth=read_depth(params),
        max_leaf_nodes=leaves and int(leaves),
        min_samples_leaf=int(least) if _is_integer(least) else float(least),
        min_weight_fraction_leaf=float(share),
        max_features=None if features is None else max(1, int(features)),
        max_bins=params["max_bins"] and int(params["max_bins"]),
    )


def _check_foreign(estimator: Any, algorithm: str, max_bins: Any) -> None:
    needs = RULES[algorithm].foreign_method
    if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in ("fit", "predict")):
        raise ValueError(f"estimator must be an object with fit and predict, not {estimator!r}.")
    if needs is None:
        raise ValueError(
            f"algorithm={algorithm!r} sets the values of a tree's leaves, so it can't boost "
            f"{type(estimator).__name__}. Use 'SAMME' or 'SAMME.R', or the built-in trees."
        )
    if not hasattr(estimator, needs):
        raise ValueError(
            f"algorithm={algorithm!r} needs {needs}, which {type(estimator).__name__} lacks. "
            "Use algorithm='SAMME'."
        )
    if max_bins is not None:
        raise ValueError(f"max_bins is for the built-in trees, not {type(estimator).__name__}.")


def _resample(resample: Any, foreign: Any, classifies: bool) -> bool | str:
    weighs = True
    if foreign is not None:
        from .._boost.foreign import takes_weights

        weighs = takes_weights(foreign)
    if resample == "auto":
        return not (classifies and weighs)
    if resample == "balanced" and not classifies:
        raise ValueError("resample='balanced' needs classes; for a regressor use True or False.")
    if not resample and not weighs:
        raise ValueError(
            f"{type(foreign).__name__}.fit takes no sample_weight, so resample can't be False."
        )
    return resample if isinstance(resample, str) else bool(resample)


def check_parameters(estimator: Any) -> dict[str, Any]:
    """The checked parameters, with a described tree's in place and ``estimator`` then None."""
    params, defaults = estimator.get_params(deep=False), defaults_of(estimator)
    changed = [name for name, value in params.items() if not is_default(value, defaults[name])]
    for name in changed:
        if name in OPTIONS:
            _check(name, params[name])
    classifies, inner = "algorithm" in params, params["estimator"]
    if inner is not None:
        if clashing := [name for name in changed if name in TREE_PARAMETERS]:
            raise ValueError(
                f"{clashing[0]} is for the built-in trees, so it can't be combined with estimator. "
                "Set it on the estimator, or leave the estimator out."
            )
        if described := describe_tree(inner, classifies):
            if "categorical_features" in described and "categorical_features" in changed:
                raise ValueError("Give categorical_features once, not to estimator as well.")
            params |= described | {"estimator": None}
        else:
            _check_foreign(inner, params.get("algorithm", "R2"), params["max_bins"])
    params["resample"] = _resample(params["resample"], params["estimator"], classifies)
    return params


def make_settings(params: dict[str, Any], n_features: int, seed: int, callback: Any) -> Settings:
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be a function or None, not {callback!r}.")
    passed = ("class_weight", "target_error", "calibration", "loss", "keep_best")
    return Settings(
        algorithm=params.get("algorithm", "R2"),
        n_estimators=int(params["n_estimators"]),
        learning_rate=float(params["learning_rate"]),
        tree=_tree_settings(params, n_features),
        foreign=params["estimator"],
        resample=params["resample"],
        weight_trim=params["weight_trim"],
        n_iter_no_change=params["n_iter_no_change"],
        validation_fraction=float(params["validation_fraction"]),
        tol=float(params["tol"]),
        seed=seed,
        verbose=bool(params["verbose"]),
        callback=callback,
        criterion=CRITERIA[params.get("criterion", "gini")],
        **{name: params[name] for name in passed if name in params},
    )
