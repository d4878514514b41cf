from typing import Any

import numpy as np
from numpy.typing import NDArray

class Rule:
    def __init__(self, link: Any, n_outputs: int, n_classes: int) -> None: ...
    def apply(self, totals: NDArray[np.float64], method: int, out: NDArray[Any]) -> None: ...
