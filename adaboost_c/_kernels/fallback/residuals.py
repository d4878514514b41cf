"""A regressor's passes over its rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def measure(
    outputs: Floats,
    leaves: NDArray[np.int32],
    targets: Floats,
    weights: Floats,
    residuals: Floats,
    squares: Floats,
) -> float:
    """Fill in the residuals' sizes, and add their weighted squares by leaf. Return the largest."""
    np.abs(outputs[leaves] - targets, out=residuals)
    squares += np.bincount(leaves, weights * residuals**2, len(squares))
    return float(residuals.max(initial=0))


def shrink(weights: Floats, losses: Floats, alpha: float, worst: float) -> None:
    """Multiply the weights by exp(alpha * (loss - worst)), but by no less than exp(-200)."""
    weights *= np.exp(np.maximum(alpha * (losses - worst), -200))


def normalise(weights: Floats, targets: Floats, total: float, floor: float, values: Floats) -> None:
    """Divide the weights, and raise them to the floor. ``values`` gets w and w |target|."""
    values[:, 0] = np.maximum(weights / total, floor, out=weights)
    values[:, 1] = weights * np.abs(targets)
