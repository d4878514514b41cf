import numpy as np
from numpy.typing import NDArray

def code_keys(
    keys: NDArray[np.uint8], codes: NDArray[np.int32], firsts: NDArray[np.int32]
) -> int: ...
