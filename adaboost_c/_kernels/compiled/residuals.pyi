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
) -> float: ...
def shrink(weights: Floats, losses: Floats, alpha: float, worst: float) -> None: ...
def normalise(
    weights: Floats, targets: Floats, total: float, floor: float, values: Floats
) -> None: ...
