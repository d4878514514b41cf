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
) -> float: ...
def weigh(weights: Floats, losses: Floats) -> float: ...
def shrink(weights: Floats, losses: Floats, alpha: float, worst: float) -> float: ...
def normalise(
    weights: Floats, targets: Floats, values: Floats, total: float, floor: float
) -> None: ...
