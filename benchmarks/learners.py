"""Our estimators and the peers, set up alike: the same rounds and depth, on one thread."""

from typing import Any, Self

import numpy as np

from .datasets import Task


def ours(task: Task, rounds: int, depth: int, **parameters: Any) -> Any:
    from adaboost_c import AdaBoostClassifier, AdaBoostRegressor

    kind = AdaBoostRegressor if task.is_regression else AdaBoostClassifier
    return kind(n_estimators=rounds, max_depth=depth, **parameters)


def scikit_learn(task: Task, rounds: int, depth: int, **tree_parameters: Any) -> Any:
    from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    ensemble = AdaBoostRegressor if task.is_regression else AdaBoostClassifier
    tree = DecisionTreeRegressor if task.is_regression else DecisionTreeClassifier
    return ensemble(tree(max_depth=depth, **tree_parameters), n_estimators=rounds, random_state=0)


def gbm_parameters(rounds: int, depth: int) -> dict[str, Any]:
    # The default rates would leave a hundred stumps far short of the accuracy that they can reach.
    rate = 0.5 if depth == 1 else 0.2
    return {"n_estimators": rounds, "max_depth": depth, "learning_rate": rate, "n_jobs": 1}


def lightgbm(task: Task, rounds: int, depth: int) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMRegressor if task.is_regression else LGBMClassifier
    return kind(num_leaves=2**depth, verbose=-1, **gbm_parameters(rounds, depth))


def xgboost(task: Task, rounds: int, depth: int) -> Any:
    from xgboost import XGBClassifier, XGBRegressor

    kind = XGBRegressor if task.is_regression else XGBClassifier
    return kind(tree_method="hist", **gbm_parameters(rounds, depth))


class OpenCV:
    """Discrete AdaBoost on stumps; ``boost`` is the ``cv2.ml.Boost``."""

    def __init__(self, rounds: int) -> None:
        import cv2

        cv2.setNumThreads(1)
        self.layout = cv2.ml.ROW_SAMPLE
        self.boost = cv2.ml.Boost_create()
        self.boost.setBoostType(cv2.ml.BOOST_DISCRETE)
        self.boost.setWeakCount(rounds)
        self.boost.setMaxDepth(1)
        self.boost.setWeightTrimRate(0)  # By default it leaves out the lightest rows.

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.boost.train(X, self.layout, y.astype(np.int32))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.boost.predict(X)[1].ravel()


class Mlpack:
    """mlpack's AdaBoost on stumps."""

    def __init__(self, rounds: int) -> None:
        import mlpack

        self.library, self.rounds = mlpack, rounds

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.model = self.library.adaboost_train(
            training=X, labels=y, iterations=self.rounds, weak_learner="decision_stump"
        )["output_model"]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.library.adaboost_classify(input_model=self.model, test=X)["predictions"]
