"""Growing a tree on rows that are elsewhere: workers sum, the client searches."""

import weakref
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._kernels.buffers import BYTE_CODES, LANES, Bins, NodeTable, SplitRule
from .._tree.part import Part
from .._tree.rows import Rows
from .._tree.tree import Tree
from .crew import Crew
from .holder import Command

T = TypeVar("T")

#: The histogram cells, of all workers together, that one round trip may bring the client.
MESSAGE_CELLS = 2**22


def _bind(part: Part, n_categories: NDArray[np.int32], bins: Bins, rule: SplitRule) -> None:
    part.bind(None, n_categories, bins, rule)


def _channels(part: Part) -> NDArray[np.int32] | None:
    return part.layout.channel_of if part.index == 0 else None


def _split(part: Part, first: int, nodes: NDArray[Any], bits: NDArray[np.uint32]) -> None:
    part.load(first, nodes, bits)
    part.partition.branch(first, first + len(nodes))
    part.partition.split(first, first + len(nodes), False)


def _reweight(part: Part, factors: NDArray[np.float64], floor: float) -> None:
    part.reweighter.reweight(factors, floor)


def _node_sums(part: Part, first: int, last: int) -> NDArray[np.float64]:
    nodes = part.table.nodes[first:last]
    return np.column_stack([nodes["n_rows"], nodes["cover"], part.table.stats[first:last]])


def _add_histograms(part: Part, total: Any, first: int, last: int, keep: bool, cells: int) -> Any:
    total = np.zeros((last - first, cells)) if total is None else total
    part.histograms.add_to(first, last, keep, total)
    return total


def _add_result(part: Part, total: Any, function: Callable[..., Any], *args: Any) -> Any:
    return function(part, *args) if total is None else total + function(part, *args)


class ClusterRows(Rows):
    """The client keeps the tree in a part of its own, whose statistics are the workers' sums.

    Those are fetched only when they are read, with the histograms if a search needs any. A tree
    then takes a round trip for each level, and one for its leaves.
    """

    is_exact = False
    affords_twin = False

    def __init__(self, crew: Crew, group: int) -> None:
        self.crew, self.group = crew, group
        #: The nodes whose statistics are up to date, and those whose histograms are in ``_given``.
        self._n_summed, self._given_nodes = 0, (0, 0)
        weakref.finalize(self, crew.drop, group)

    def each(self, function: Callable[..., T], *args: Any) -> list[T]:
        """A function that is declared to return None is only queued, and gives no results."""
        if getattr(function, "__annotations__", {}).get("return", ...) is None:
            self.crew.tell(Command("run", self.group, function, args))
            return []
        return self.crew.each(self.group, function, *args)

    def total(self, function: Callable[..., NDArray[Any]], *args: Any) -> NDArray[Any]:
        return self.crew.ask(Command("sum", self.group, _add_result, (function, *args)))[0]

    def derive(self, function: Callable[..., Part], *args: Any) -> Self:
        return type(self)(self.crew, self.crew.derive(self.group, function, *args))

    def bind(self, n_categories: NDArray[np.int32], max_bins: int | None, rule: SplitRule) -> None:
        """Without ``max_bins`` the rows are only sent down trees, for which any bins will do."""
        channel_of: Any = self.each(_channels)[0]
        bins = self.quantile_bins(n_categories, max_bins or BYTE_CODES)
        self.each(_bind, n_categories, bins, rule)
        # The search looks for missing values only in features that had some when they were binned.
        own = self._own = Part(np.full((1, len(n_categories)), np.nan), np.zeros(1), None)
        own.arrange(own.target, channel_of)
        own.set_values(np.ones((1, channel_of.shape[1])))
        _bind(own, n_categories, bins, rule)
        self._search = _kernels.search.Search(own.partition, own.histograms, rule)
        n_planes = own.layout.n_channels + rule.counts_rows
        self._cells = int(bins.block_bins.sum()) * LANES * n_planes
        self._batch = 2 * max(1, MESSAGE_CELLS // (2 * self._cells * len(self.crew.threads)))

    @property
    def table(self) -> NodeTable:  # type: ignore[override]
        self._fetch()
        return self._own.table

    def plant(self, sampled: bool) -> None:
        self.each(Part.plant, sampled)
        self._own.plant()
        self._forget()

    def search(
        self, first: int, last: int, deeper: bool, flat: bool, salt: int, allowed: Any = None
    ) -> int:
        unsplit = 0
        for start in range(first, last, self._batch):
            stop = min(last, start + self._batch)
            # Nodes that draw their features are searched again until they have a split.
            if (self._own.table.nodes["feature"][start:stop] >= 0).all():
                continue
            if self._given_nodes != (start, stop):
                wanted = start, stop, deeper, self._cells
                (self._given,) = self._fetch(Command("sum", self.group, _add_histograms, wanted))
                self._given_nodes = start, stop
            mask = None if allowed is None else allowed[start - first : stop - first]
            unsplit += self._search.search(start, stop, deeper, flat, salt, mask, self._given)
        return unsplit

    def split(self, first: int, last: int) -> int:
        table = self._own.table
        self.each(_split, first, table.nodes[first:last], table.bits[first:last])
        return self._own.partition.branch(first, last)

    def apply(self, tree: Tree) -> None:
        self.each(Part.apply, tree)
        self._own.apply(tree)
        self._forget()

    def reweight(self, factors: NDArray[np.float64], floor: float) -> None:
        self.each(_reweight, factors, floor)

    def _forget(self) -> None:
        self._n_summed, self._given_nodes, self._leaf_stats = 0, (0, 0), None

    def _fetch(self, *commands: Command) -> list[Any]:
        """Bring the table's statistics up to date, and answer these commands on the same trip."""
        table = self._own.table
        first, last = self._n_summed, table.count
        if first == last:
            return self.crew.ask(*commands) if commands else []
        parts, *answers = self.crew.ask(
            Command("each", self.group, _node_sums, (first, last)), *commands
        )
        # In the order of the parts, so that it can't matter which worker has which.
        sums, nodes = np.sum(parts, axis=0), table.nodes[first:last]
        nodes["n_rows"], nodes["cover"] = sums[:, 0], sums[:, 1]
        table.stats[first:last] = sums[:, 2:]
        self._n_summed = last
        return answers
