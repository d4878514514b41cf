from typing import Any

import numpy as np
from numpy.typing import NDArray

class Explainer:
    def __init__(self, plan: Any, max_rows: int) -> None: ...
    def add_contributions(self, columns: NDArray[np.float64], out: NDArray[np.float64]) -> None: ...
