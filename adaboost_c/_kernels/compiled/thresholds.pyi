from typing import Any

import numpy as np
from numpy.typing import NDArray

def float32_boundary(cuts: NDArray[np.float64]) -> NDArray[np.float64]: ...
def place(nodes: NDArray[Any]) -> None: ...
