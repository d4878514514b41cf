"""Which rows are in which node, and the nodes' statistics."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..buffers import Columns, NodeTable, RowLayout, Runner


class Partition:
    def __init__(self, columns: Columns, layout: RowLayout, table: NodeTable, team: Runner) -> None:
        self.columns, self.layout, self.table = columns, layout, table
        self.channels = layout.channel_of[layout.group]
        self.members: dict[int, NDArray[np.intp]] = {}

    def plant(
        self, values: NDArray[np.float64] | None = None, chosen: NDArray[np.uint8] | None = None
    ) -> None:
        """Start a tree of one node, with all rows or the chosen ones."""
        if values is not None:
            self.values = values
        self.table.count = 1
        self._make_leaf(0, -1)
        self.members = {}
        self._fill(0, np.arange(len(self.values)) if chosen is None else np.flatnonzero(chosen))

    def branch(self, first: int, last: int) -> int:
        """Give two empty children to each of these nodes that has a split. Return the new size."""
        table = self.table
        table.reserve(table.count + 2 * (last - first))
        for node in first + np.flatnonzero(table.nodes["feature"][first:last] >= 0):
            table.nodes["left"][node] = table.count
            self._make_leaf(slice(table.count, table.count + 2), node)
            table.count += 2
        return table.count

    def split(self, first: int, last: int, measure: bool) -> None:
        """Send these nodes' rows to their children. If ``measure``, set lower and upper too."""
        bins = self.columns.bins
        for index in first + np.flatnonzero(self.table.nodes["left"][first:last]):
            node, rows = self.table.nodes[index], self.members.pop(int(index))
            values = self.read(node["feature"], rows)
            missing = np.isnan(values)
            if self.columns.n_categories[node["feature"]]:
                codes = np.where(missing, 0, values).astype(np.intp)
                left = (self.table.bits[index, codes >> 5] >> (codes & 31)) & 1 == 1
            else:
                left = values <= node["threshold"]
                if measure and (bins is None or bins.exact):
                    node["lower"] = np.fmax.reduce(values[left], initial=np.nan)
                    node["upper"] = np.fmin.reduce(values[~left], initial=np.nan)
            left[missing] = node["missing_left"]
            self._fill(node["left"], rows[left])
            self._fill(node["left"] + 1, rows[~left])

    def find_leaves(self, leaves: NDArray[np.int32]) -> None:
        """Write each row's leaf, counting leaves in node order."""
        for leaf, node in enumerate(sorted(self.members)):
            leaves[self.members[node]] = leaf

    def read(self, feature: int, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        matrix, source = self.columns.matrix, self.columns.source[rows]
        if self.columns.bins is not None:
            return matrix[:, feature][source].astype(np.float64)
        stored = slice(*matrix.indptr[feature : feature + 2])
        indices = np.append(matrix.indices[stored], [-1])
        data = np.concatenate([matrix.data[stored], [0]], dtype=np.float64)
        place = np.searchsorted(indices[:-1], source)
        return np.where(indices[place] == source, data[place], 0).astype(np.float64)

    def _make_leaf(self, node: Any, parent: Any) -> None:
        self.table.nodes[node] = (-1, 0, 0, parent, 0, 0, 0, 0, 0, 0)

    def _fill(self, node: int, rows: NDArray[np.intp]) -> None:
        self.members[int(node)] = rows
        nodes, prior = self.table.nodes, self.layout.prior
        nodes["n_rows"][node] = len(rows)
        nodes["cover"][node] = len(rows) if prior is None else prior[rows].sum()
        stats = self.table.stats[node]
        stats[:] = 0
        if len(rows):
            # Unlike bincount's, these sums are pairwise, and keep their digits.
            starts = np.unique(np.searchsorted(rows, self.layout.stripe_start[:-1]))
            starts = starts[starts < len(rows)]
            sums = np.add.reduceat(self.values.take(rows, axis=0), starts)
            np.add.at(stats, self.channels[rows[starts]], sums)
