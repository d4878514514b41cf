"""A grown tree, and the settings that shape it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._kernels.buffers import NODE


@dataclass(frozen=True)
class TreeSettings:
    max_depth: int | None = 1
    max_leaf_nodes: int | None = None
    #: A count, or a share of the rows.
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    #: A count, or None for all.
    max_features: int | None = None
    max_bins: int | None = None


class Thin(NamedTuple):
    """A table that is mostly zeros."""

    shape: tuple[int, ...]
    places: NDArray[np.intp]
    values: NDArray[np.float64]


def thinned(stats: NDArray[np.float64]) -> NDArray[np.float64] | Thin:
    """Deep leaves have few of many classes, whose zeros would be most of a fit's memory."""
    places = np.flatnonzero(stats != 0)
    if 4 * len(places) > stats.size:
        return stats
    return Thin(stats.shape, places, stats.take(places))


class Tree(NamedTuple):
    """Copies of the used part of a ``NodeTable``."""

    words: NDArray[np.int64]
    leaves: NDArray[np.float64] | Thin
    bits: NDArray[np.uint32]

    @property
    def stats(self) -> NDArray[np.float64]:
        """Of the leaves only."""
        if not isinstance(self.leaves, Thin):
            return self.leaves
        stats = np.zeros(self.leaves.shape)
        stats.put(self.leaves.places, self.leaves.values)
        return stats

    @property
    def nodes(self) -> NDArray[Any]:
        return np.frombuffer(self.words, NODE)


def threshold_between(
    lower: NDArray[np.float64], upper: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The thresholds that splits between these values get."""
    nodes = np.ones(len(lower), NODE)
    nodes["lower"], nodes["upper"] = lower, upper
    _kernels.thresholds.place(nodes)
    return nodes["threshold"]
