from typing import Any

import numpy as np
from numpy.typing import NDArray

def read_rows(rows: Any, schema: Any, out: NDArray[np.float64]) -> bool: ...
