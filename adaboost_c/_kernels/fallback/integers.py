"""Integers as float32."""

import numpy as np
from numpy.typing import NDArray


def narrow(integers: NDArray[np.int64], out: NDArray[np.float32]) -> bool:
    """Copy int64 into float32, and say if all lie in [-2**24, 2**24). Else ``out`` is of no use."""
    out[...] = integers
    return bool(integers.min(initial=0) >= -(2**24) and integers.max(initial=0) < 2**24)
