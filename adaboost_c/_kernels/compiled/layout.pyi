from typing import Any

import numpy as np
from numpy.typing import NDArray

class Layout:
    def __init__(self, forest: Any, n_categories: NDArray[np.int32], median: bool) -> None: ...
