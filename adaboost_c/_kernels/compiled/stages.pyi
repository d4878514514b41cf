import numpy as np
from numpy.typing import NDArray

def add_squared_errors(
    ranks: NDArray[np.int32],
    values: NDArray[np.float64],
    rounds: NDArray[np.int32],
    alphas: NDArray[np.float64],
    targets: NDArray[np.float64],
    weights: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None: ...
