import numpy as np
from numpy.typing import NDArray

def narrow(integers: NDArray[np.int64], out: NDArray[np.float32]) -> bool: ...
