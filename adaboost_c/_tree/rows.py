"""The one object through which training reaches its rows, wherever they are."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import reduce
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._kernels.buffers import BYTE_CODES, Bins, NodeTable, SplitRule
from .columns import plan_bins
from .cuts import QUANTILE_ROWS, quantile_thresholds, spread_positions
from .part import Part
from .tree import Tree

T = TypeVar("T")


def count_repeats(part: Part) -> tuple[int, float, bool]:
    """The present rows, their weight, and whether all weights are whole numbers."""
    if part.weight is None:
        return len(part.target), float(len(part.target)), True
    whole = bool((part.weight == np.floor(part.weight)).all())
    return int(np.count_nonzero(part.weight > 0)), float(part.weight.sum()), whole


def rows_at(part: Part, positions: NDArray[np.int64], starts: Any, repeated: bool) -> NDArray[Any]:
    first, last = np.searchsorted(positions, starts[part.index : part.index + 2])
    positions = positions[first:last] - starts[part.index]
    if part.weight is None:
        return positions
    ends = (part.weight if repeated else part.weight > 0).cumsum()
    return np.searchsorted(ends, positions, side="right")


def _take(part: Part, what: str, *where: Any) -> NDArray[Any]:
    return getattr(part, what)[rows_at(part, *where)]


class Rows(ABC):
    """Rows in one or more parts, and the tree that is being grown on them."""

    #: The present tree, with statistics summed over the parts.
    table: NodeTable
    #: Whether thresholds may lie anywhere, or only between the bins that ``max_bins`` gave.
    is_exact = True
    #: Whether a second fit, only to calibrate, is a fair price.
    affords_twin = True
    #: ``plant`` and ``apply`` must reset this.
    _leaf_stats: NDArray[np.float64] | None = None
    _counts: list[tuple[int, float, bool]] | None = None

    @abstractmethod
    def each(self, function: Callable[..., T], *args: Any) -> list[T]:
        """Return ``function(part, *args)`` for each part, in order.

        A function that is annotated to return None may only be queued.
        """

    @abstractmethod
    def derive(self, function: Callable[..., Part], *args: Any) -> Self:
        """Return the rows whose parts are ``function(part, *args)``."""

    @abstractmethod
    def bind(self, n_categories: NDArray[np.int32], max_bins: int | None, rule: SplitRule) -> None:
        """Prepare arranged rows for trees."""

    @abstractmethod
    def plant(self, sampled: bool) -> None:
        """Start a tree of one node."""

    @abstractmethod
    def search(
        self, first: int, last: int, deeper: bool, flat: bool, salt: int, allowed: Any = None
    ) -> int:
        """Find these nodes' best splits, as the search kernel does."""

    @abstractmethod
    def split(self, first: int, last: int) -> int:
        """Make the splits found for these nodes. Return the tree's new size."""

    @abstractmethod
    def apply(self, tree: Tree) -> None:
        """Send all rows down a finished tree."""

    @abstractmethod
    def reweight(self, factors: NDArray[np.float64], floor: float) -> None:
        """Multiply the rows' values by a factor per leaf and channel."""

    def copy(self) -> Self:
        """The same rows, with no state of a fit."""
        copied = self.derive(Part.copy)
        copied._counts = self._counts
        return copied

    def total(self, function: Callable[..., NDArray[Any]], *args: Any) -> NDArray[Any]:
        """The sum of ``function(part, *args)``, added up where the parts are."""
        return reduce(np.add, self.each(function, *args))

    def leaf_stats(self) -> NDArray[np.float64]:
        """The finished tree's statistics, with a row per leaf. They must not be changed."""
        if self._leaf_stats is None:
            table = self.table
            if table.count == 3:
                self._leaf_stats = table.stats[1:3].copy()
            else:
                self._leaf_stats = table.stats.compress(table.left[: table.count] == 0, 0)
        return self._leaf_stats

    def settle(self, nodes: NDArray[Any]) -> None:
        """Move thresholds from where the search left them to where the model has them."""
        if self.is_exact:
            _kernels.thresholds.place(nodes)
        else:
            nodes["threshold"] = nodes["upper"] = nodes["lower"]

    def size(self) -> tuple[int, float, float]:
        """The present rows; their weight; and their number, with whole weights as repeats."""
        counts, weights, wholes = self._count_parts()
        total = sum(weights)
        return sum(counts), total, total if all(wholes) and total < 2**53 else sum(counts)

    def sample(self, what: str, count: int) -> NDArray[Any]:
        """The "matrix" or "target" of rows spread over the data, however it is partitioned."""
        return np.concatenate(self.each(_take, what, *self._spread(count, True)))

    def quantile_bins(self, n_categories: NDArray[np.int32], max_bins: int) -> Bins:
        sample = self.sample("matrix", QUANTILE_ROWS)
        max_bins = min(max_bins, BYTE_CODES - 1)
        cuts = np.full((len(n_categories), max_bins - 1), np.inf)
        for feature in np.flatnonzero(n_categories == 0):
            thresholds = quantile_thresholds(sample[:, feature], max_bins)
            cuts[feature, : len(thresholds)] = thresholds
        return plan_bins(cuts, n_categories, exact=False)

    def _count_parts(self) -> Any:
        self._counts = self._counts or self.each(count_repeats)
        return zip(*self._counts, strict=True)

    def _spread(self, count: int, repeats: bool) -> tuple[NDArray[np.int64], Any, bool]:
        counts, weights, wholes = self._count_parts()
        repeated = repeats and all(wholes) and sum(weights) < 2**53
        starts = np.cumsum([0, *(weights if repeated else counts)]).astype(np.int64)
        return spread_positions(int(starts[-1]), count), starts, repeated
