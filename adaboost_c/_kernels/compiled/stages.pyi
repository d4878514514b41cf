import numpy as np
from numpy.typing import NDArray

def add_squared_errors(
    ranks: NDArray[np.int32],
    values: NDArray[np.float64],
    vote_weights: NDArray[np.int64],
    alphas: NDArray[np.int64],
    targets: NDArray[np.float64],
    weights: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None: ...
