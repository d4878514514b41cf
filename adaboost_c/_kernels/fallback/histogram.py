"""Whole histograms, for searches that run away from the rows."""

import numpy as np
from numpy.typing import NDArray

from ..buffers import BYTE_CODES, LANES, SplitRule
from .binning import codes_of
from .partition import Partition
from .reweight import Reweighter


class Histograms:
    def __init__(self, partition: Partition, reweighter: Reweighter, rule: SplitRule) -> None:
        self.partition, self.rule = partition, rule
        self.n_planes = partition.layout.n_channels + rule.counts_rows

    def cells_of(self, histogram: NDArray[np.float64], feature: int) -> NDArray[np.float64]:
        """A view of one feature's cells, of shape (planes, codes)."""
        columns = self.partition.columns
        assert columns.bins is not None
        block, lane = divmod(int(columns.bins.feature_lane[feature]), LANES)
        sizes = columns.bins.block_bins[: block + 1].astype(np.intp) * LANES * self.n_planes
        planes = histogram[sizes[:-1].sum() : sizes.sum()].reshape(self.n_planes, -1)
        return planes if columns.n_categories[feature] >= BYTE_CODES else planes[:, lane::LANES]

    def of_feature(self, node: int, feature: int, n_codes: int) -> NDArray[np.float64]:
        partition = self.partition
        rows = partition.members[node]
        codes = codes_of(partition.columns, feature)[rows]
        cells = partition.channels[rows].astype(np.intp) * n_codes + codes[:, None]
        sums = np.bincount(cells.ravel(), partition.values[rows].ravel(), self.n_planes * n_codes)
        planes = np.asarray(sums, np.float64).reshape(self.n_planes, n_codes)
        if self.rule.counts_rows:
            planes[-1] = np.bincount(codes, minlength=n_codes)
        return planes

    def add_to(self, first: int, last: int, keep: bool, out: NDArray[np.float64]) -> None:
        """Add the whole histograms of the root, or of pairs of siblings, to the rows of ``out``."""
        for node in range(first, last):
            for feature in range(len(self.partition.columns.n_categories)):
                cells = self.cells_of(out[node - first], feature)
                cells += self.of_feature(node, feature, cells.shape[1])
