from typing import Any

import numpy as np
from numpy.typing import NDArray

def hash_rows(matrix: Any, hashes: NDArray[np.uint64]) -> None: ...
