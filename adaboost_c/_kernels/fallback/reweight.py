"""The weight update: a factor per leaf and channel."""

import numpy as np
from numpy.typing import NDArray

from .partition import Partition


class Reweighter:
    def __init__(self, partition: Partition) -> None:
        self.partition = partition

    def reweight(self, factors: NDArray[np.float64], floor: float) -> None:
        """Multiply each value by factors[leaf, channel], and raise nonzero ones to ``floor``."""
        values = self.partition.values
        leaves = np.empty(len(values), np.int32)
        self.partition.find_leaves(leaves)
        scaled = values * factors[leaves[:, None], self.partition.channels]
        np.maximum(scaled, floor, out=values, where=values > 0)

    def expect(self, least: NDArray[np.float64]) -> None:
        """This back end keeps nothing that it learnt of one tree's values for the next."""
