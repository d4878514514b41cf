"""The best split of each node, by trying every one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..buffers import SplitRule
from .binning import codes_of
from .gain import Sums, Target
from .histogram import Histograms
from .partition import Partition
from .scan import Contender, running_sums, scan_categories, scan_columns

#: Sums worked on at once: few enough to stay in cache.
CELLS = 2**16
#: Rows of a column that are bounded together.
CHUNK = 32


def turn_of(salt: int, feature: int) -> int:
    """A feature's place in this round's order: SplitMix64's finaliser."""
    z = (salt + int(feature) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


class Search:
    def __init__(self, partition: Partition, histograms: Histograms, rule: SplitRule) -> None:
        self.partition, self.histograms, self.rule = partition, histograms, rule
        self.columns = columns = partition.columns
        matrix, bins = columns.matrix, columns.bins
        if bins is None:
            row_of = np.full(matrix.shape[0], -1)
            row_of[columns.source] = np.arange(len(columns.source))
            features = np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))
            rows = row_of[matrix.indices]
            order = np.lexsort((matrix.data, features))
            order = order[(rows[order] >= 0) & (matrix.data[order] != 0)]
            self.entries = features[order], rows[order], matrix.data[order]
            return
        self.values = np.ascontiguousarray(matrix[columns.source].T, None if bins.exact else float)
        for feature in np.flatnonzero((columns.n_categories == 0) & (not bins.exact)).tolist():
            cuts = np.append(np.nan, bins.cuts[feature, 1:])
            self.values[feature] = cuts[codes_of(columns, feature)]
        self.order = np.argsort(self.values, axis=1)
        self.sorted = np.take_along_axis(self.values, self.order, axis=1)

    def search(
        self,
        first: int,
        last: int,
        deeper: bool,
        flat: bool,
        salt: int,
        allowed: NDArray[np.bool_] | None = None,
        given: Sums | None = None,
    ) -> int:
        """Write each node's best split. Return the number of impure nodes left without one."""
        table, unsplit = self.partition.table, 0
        for index in range(first, last):
            node = table.nodes[index]
            target = Target(self.rule, table.stats[index], node["n_rows"], flat, table.stats[0])
            if node["feature"] >= 0 or not target.is_open:
                continue
            usable = np.ones(len(self.columns.n_categories), bool)
            if allowed is not None:
                usable = allowed[index - first]
            if given is not None:
                contenders = list(self._from_histogram(target, given[index - first], usable))
            elif self.columns.bins is None:
                contenders = list(self._from_sparse(target, index, usable))
            else:
                contenders = list(self._from_dense(target, index, usable))
            best = max((contender.gain for contender in contenders), default=-np.inf)
            if best <= target.least_gain:
                unsplit += 1
                continue
            winner = min(
                (
                    contender
                    for contender in contenders
                    if contender.gain >= best - target.tolerance
                ),
                key=lambda c: (turn_of(salt, c.feature), c.learned_left, c.position),
            )
            node["feature"], node["missing_left"] = winner.feature, winner.missing_left
            node["gain"] = winner.gain if winner.gain > target.tolerance else 0
            table.bits[index] = 0
            if winner.members is None:
                node["threshold"] = node["lower"] = winner.position
                node["upper"] = np.nan
            else:
                codes = np.flatnonzero(winner.members).astype(np.uint32)
                np.bitwise_or.at(table.bits[index], codes >> 5, np.uint32(1) << (codes & 31))
        return unsplit

    def split(self, first: int, last: int) -> int:
        """Make the splits found for these nodes. Return the tree's new size."""
        count = self.partition.branch(first, last)
        self.partition.split(first, last, True)
        return count

    def _row_sums(self, target: Target, rows: NDArray[np.intp]) -> Sums:
        """What each row adds to each plane, with shape (planes, rows)."""
        partition = self.partition
        plane_of = np.zeros(self.histograms.n_planes, np.intp)
        plane_of[target.planes] = np.arange(len(target.planes))
        sums = np.zeros((len(target.planes), len(rows)))
        cells = plane_of.take(partition.channels.take(rows, axis=0)) * len(rows)
        sums.ravel()[cells + np.arange(len(rows))[:, None]] = partition.values.take(rows, axis=0)
        sums[target.n_channels :] = 1
        return sums

    def _from_dense(self, target: Target, node: int, usable: Any) -> Iterator[Contender]:
        rows, n_categories = self.partition.members[node], self.columns.n_categories
        sums = self._row_sums(target, rows)
        numeric = np.flatnonzero(usable & (n_categories == 0))
        is_root = len(rows) == self.order.shape[1]
        if is_root and len(sums) == target.n_channels == 2 and not target.min_weight:
            gappy = np.isnan(self.sorted[numeric, -1])
            yield from self._from_chunks(target, sums, numeric[~gappy])
            numeric = numeric[gappy]
        step = max(1, CELLS // sums.size)
        for start in range(0, len(numeric), step):
            features = numeric[start : start + step]
            if is_root:
                order, values = self.order[features], self.sorted[features]
            else:
                values = self.values[features[:, None], rows]
                order = np.argsort(values, axis=1)
                values = np.take_along_axis(values, order, axis=1)
            yield from scan_columns(target, features, values, sums.take(order, axis=1))
        for feature in np.flatnonzero(usable & (n_categories > 0)).tolist():
            cells = self.histograms.of_feature(node, feature, n_categories[feature] + 1)
            yield from scan_categories(target, feature, cells[target.planes])

    def _from_chunks(self, target: Target, sums: Sums, features: Any) -> Iterator[Contender]:
        """With two classes, no split among some sorted rows beats the corners of their box."""
        every = slice(None) if len(features) == len(self.order) else features
        order, values, n_rows = self.order[every], self.sorted[every], sums.shape[1]
        starts, pairs = np.arange(0, n_rows, CHUNK), sums[0] + 1j * sums[1]  # one gather for both
        chunks = np.add.reduceat(pairs.take(order), starts, axis=1)
        upper = running_sums(np.stack([chunks.real, chunks.imag]))
        lower = np.concatenate([np.zeros_like(upper[:, :, :1]), upper[:, :, :-1]], axis=2)
        edges = target.gains(upper)
        parted = values[:, starts[1:] - 1] < values[:, starts[1:]]
        best = edges[:, :-1].max(where=parted, initial=-np.inf)
        corners = [np.stack([lower[0], upper[1]]), np.stack([upper[0], lower[1]])]
        bounds = np.maximum(*map(target.gains, corners))
        bounds[:, 1:] = np.maximum(bounds[:, 1:], edges[:, :-1])
        may_tie = best <= target.least_gain + 2 * target.tolerance
        which, chunk = np.nonzero(
            (np.maximum(bounds, edges) >= best - 2 * target.tolerance) | may_tie
        )
        # Each open chunk is scanned as a column of its own, with the next chunk's first row.
        places = which[:, None], np.minimum(starts[chunk, None] + np.arange(CHUNK + 1), n_rows - 1)
        cells = sums.take(order[places], axis=1)
        cells[:, :, 0] += lower[:, which, chunk]
        yield from scan_columns(target, features[which], values[places], cells)

    def _from_sparse(self, target: Target, node: int, usable: Any) -> Iterator[Contender]:
        """Columns of like length are padded with weightless NaN; one slot stands for the zeros."""
        members = self.partition.members[node]
        sums = self._row_sums(target, members)
        place = np.full(len(self.columns.source), -1)
        place[members] = np.arange(len(members))
        kept = (place[self.entries[1]] >= 0) & usable[self.entries[0]]
        features, rows, data = (array[kept] for array in self.entries)
        counts = np.bincount(features, minlength=len(usable))
        negatives = np.bincount(features[data < 0], minlength=len(usable))
        slots = np.arange(len(features)) - (counts.cumsum() - counts)[features] + ~(data < 0)
        sizes = np.frexp(counts)[1]
        for size in np.unique(sizes[counts > 0]):
            batch, entries = np.flatnonzero(sizes == size), sizes[features] == size
            at = np.searchsorted(batch, features[entries]), slots[entries]
            values = np.full((len(batch), counts[batch].max() + 1), np.nan)
            cells = np.zeros((len(sums), *values.shape))
            values[at], cells[:, *at] = data[entries], sums[:, place[rows[entries]]]
            zeros = np.arange(len(batch)), negatives[batch]
            has_zeros = counts[batch] < len(members)
            cells[:, *zeros] = (target.total[:, None] - cells.sum(axis=2)) * has_zeros
            values[zeros] = 0
            yield from scan_columns(target, batch, values, cells)

    def _from_histogram(self, target: Target, histogram: Sums, usable: Any) -> Iterator[Contender]:
        assert self.columns.bins is not None
        for feature in np.flatnonzero(usable).tolist():
            cells = self.histograms.cells_of(histogram, feature)[target.planes]
            if n_categories := self.columns.n_categories[feature]:
                yield from scan_categories(target, feature, cells[:, : n_categories + 1])
            else:
                values = np.append(self.columns.bins.cuts[feature, 1 : cells.shape[1]], np.nan)
                cells = np.roll(cells, -1, axis=1)[:, None]
                yield from scan_columns(target, np.array([feature]), values[None], cells)
