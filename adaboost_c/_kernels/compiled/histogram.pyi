import numpy as np
from numpy.typing import NDArray

from ..buffers import SplitRule
from .partition import Partition
from .reweight import Reweighter

class Histograms:
    def __init__(self, partition: Partition, reweighter: Reweighter, rule: SplitRule) -> None: ...
    def add_to(self, first: int, last: int, keep: bool, out: NDArray[np.float64]) -> None: ...
