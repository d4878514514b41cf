"""Numbers the distinct values of a column."""

import numpy as np
from numpy.typing import NDArray


def code_keys(keys: NDArray[np.uint8], codes: NDArray[np.int32], firsts: NDArray[np.int32]) -> int:
    width = keys.shape[1]
    whole = keys.view(f"u{width}" if width in (1, 2, 4, 8) else f"V{width}")[:, 0]
    _, first, inverse = np.unique(whole, return_index=True, return_inverse=True)
    if len(first) > len(firsts):
        return -1
    firsts[: len(first)] = np.sort(first)
    codes[:] = first.argsort().argsort()[inverse]
    return len(first)
