import numpy as np
from numpy.typing import NDArray

from .partition import Partition

class Reweighter:
    def __init__(self, partition: Partition) -> None: ...
    def reweight(self, factors: NDArray[np.float64], floor: float) -> None: ...
