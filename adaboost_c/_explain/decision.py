"""What explanations of ``decision_function`` have in common."""

import numpy as np
from numpy.typing import NDArray

from .._model.model import Model


def require_sum(model: Model, what: str) -> None:
    if model.link.kind == "median":
        raise ValueError(
            f"{what} split a sum of trees among the features, but a regressor predicts the "
            "trees' weighted median, which is no sum. Use permutation_importance or "
            "partial_dependence from sklearn.inspection, or read the trees with to_text()."
        )


def decision_shape(model: Model, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Drop the last axis, of outputs, where ``decision_function`` has none."""
    return scores[..., 0] if model.link.kind == "binary" else scores
