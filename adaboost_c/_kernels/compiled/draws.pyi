import numpy as np
from numpy.typing import NDArray

def join_gaps(gaps: NDArray[np.float64], start: float, draws: NDArray[np.float64]) -> None: ...
def count_hits(
    weights: NDArray[np.float64],
    start: float,
    scale: float,
    draws: NDArray[np.float64],
    unit: float,
    counts: NDArray[np.float64],
    factors: NDArray[np.float64],
) -> None: ...
def scale_rows(
    values: NDArray[np.float64],
    factors: NDArray[np.float64],
    out: NDArray[np.float64],
    chosen: NDArray[np.uint8],
) -> None: ...
