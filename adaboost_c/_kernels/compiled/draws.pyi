import numpy as np
from numpy.typing import NDArray

def count_hits(
    weights: NDArray[np.float64],
    start: float,
    scale: float,
    draws: NDArray[np.float64],
    counts: NDArray[np.float64],
) -> None: ...
