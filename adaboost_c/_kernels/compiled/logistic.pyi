import numpy as np
from numpy.typing import NDArray

def log_loss(
    totals: NDArray[np.float64],
    labels: NDArray[np.int32],
    weights: NDArray[np.float64] | None,
    scale: float,
    smoothing: float,
) -> tuple[float, float, float]: ...
def advance(
    shares: NDArray[np.float64],
    leaves: NDArray[np.int32],
    labels: NDArray[np.uint16],
    weights: NDArray[np.float64],
    values: NDArray[np.float64],
    growth: NDArray[np.float64],
) -> float: ...
