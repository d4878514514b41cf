"""A regressor's passes over its rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def measure(
    leaves: NDArray[np.int32],
    targets: Floats,
    weights: Floats,
    residuals: Floats,
    outputs: Floats,
    squares: Floats,
) -> float:
    """Fill in the residuals' sizes, and add their weighted squares by leaf. Return the largest."""
    np.abs(outputs[leaves] - targets, out=residuals)
    squares += np.bincount(leaves, weights * residuals**2, len(squares))
    return float(residuals.max(initial=0))


def weigh(weights: Floats, losses: Floats) -> float:
    return float(np.sum(weights * losses))


def shrink(weights: Floats, losses: Floats, alpha: float, worst: float) -> float:
    """Multiply weights by exp(alpha * (loss - worst)), at least exp(-200). Return their sum."""
    weights *= np.exp(np.maximum(alpha * (losses - worst), -200))
    return float(weights.sum())


def normalise(weights: Floats, targets: Floats, values: Floats, total: float, floor: float) -> None:
    """Divide the weights, and raise them to the floor. ``values`` gets w and w |target|."""
    values[:, 0] = np.maximum(weights / total, floor, out=weights)
    values[:, 1] = weights * np.abs(targets)
