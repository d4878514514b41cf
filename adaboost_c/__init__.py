"""Exact AdaBoost on a compiled core, with scikit-learn's interface."""

import os

from ._estimators.classifier import AdaBoostClassifier
from ._estimators.regressor import AdaBoostRegressor
from ._kernels import build_info
from ._model.file import load
from ._model.model import Model
from ._model.sklearn_import import from_sklearn

__version__ = "0.1.0"
__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "Model",
    "__version__",
    "build_info",
    "from_sklearn",
    "get_include",
    "load",
]


def get_include() -> str:
    """Return the folder that holds ``adaboost_c.h``, for building C and Cython extensions."""
    return os.path.join(os.path.dirname(__file__), "include")
