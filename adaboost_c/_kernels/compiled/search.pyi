import numpy as np
from numpy.typing import NDArray

from ..buffers import SplitRule
from .histogram import Histograms
from .partition import Partition

class Search:
    def __init__(self, partition: Partition, histograms: Histograms, rule: SplitRule) -> None: ...
    def search(
        self,
        first: int,
        last: int,
        deeper: bool,
        flat: bool,
        salt: int,
        allowed: NDArray[np.bool_] | None = None,
        given: NDArray[np.float64] | None = None,
    ) -> int: ...
    def split(self, first: int, last: int) -> int: ...
