from typing import Any

import numpy as np
from numpy.typing import NDArray

def first_fault(forest: Any, n_categories: NDArray[np.int32]) -> str | None: ...
def greatest_sum(forest: Any, median: bool) -> float: ...
def number_nodes(
    left: NDArray[np.int32], number: NDArray[np.int32], depth: NDArray[np.int32]
) -> None: ...
