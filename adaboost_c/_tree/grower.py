"""The order in which a tree's nodes are searched and split."""

import heapq
from collections.abc import Callable

import numpy as np

from .rows import Rows
from .tree import TreeSettings

#: Splits of no gain stop at this depth: a chain of them can take one row off at a time.
DEEPEST_FLAT_SPLIT = 16
#: Nodes whose features are drawn at once.
DRAWN_NODES = 256


class Grower:
    """Grows trees in ``rows.table``."""

    def __init__(self, rows: Rows, settings: TreeSettings, n_features: int) -> None:
        self.rows, self.settings, self.n_features = rows, settings, n_features
        self.max_depth = settings.max_depth or 2**31
        self.draws_features = (settings.max_features or n_features) < n_features
        self.flat_depth = min(self.max_depth - 1, DEEPEST_FLAT_SPLIT)

    def grow(self, seed: int, sampled: bool) -> None:
        """``seed`` settles ties and draws features; ``sampled`` trains on the drawn rows only."""
        rows = self.rows
        rows.plant(sampled)
        search: Callable[..., object] = rows.search
        if self.draws_features:
            self._random, search = np.random.default_rng(seed), self._search_some
        if self.settings.max_leaf_nodes is not None:
            self._grow_best_first(search, seed, self.settings.max_leaf_nodes)
            return
        first, last, depth = 0, 1, 0
        while first < last and depth < self.max_depth:
            search(first, last, depth + 1 < self.max_depth, depth < self.flat_depth, seed)
            first, last, depth = last, rows.split(first, last), depth + 1

    def _grow_best_first(self, search: Callable[..., object], seed: int, max_leaves: int) -> None:
        waiting: list[tuple[float, int, int]] = []
        first, last, depth = 0, 1, 0
        for _ in range(max_leaves - 1):
            if depth < self.max_depth:
                search(first, last, depth + 1 < self.max_depth, depth < self.flat_depth, seed)
                nodes = self.rows.table.nodes
                features, gains = nodes["feature"], nodes["gain"]
                for index in range(first, last):
                    if features.item(index) >= 0:
                        # Single precision, so that rounding can't order equal gains.
                        heapq.heappush(waiting, (-float(np.float32(gains[index])), index, depth))
            if not waiting:
                break
            _, index, depth = heapq.heappop(waiting)
            first, last, depth = last, self.rows.split(index, index + 1), depth + 1

    def _search_some(self, first: int, last: int, deeper: bool, flat: bool, seed: int) -> None:
        for start in range(first, last, DRAWN_NODES):
            stop = min(last, start + DRAWN_NODES)
            turns = np.tile(np.arange(self.n_features, dtype=np.int32), (stop - start, 1))
            self._random.permuted(turns, axis=1, out=turns)
            # As in scikit-learn, a node looks at more features while it has no split.
            count = self.settings.max_features or 1
            while self.rows.search(start, stop, deeper, flat, seed, turns < count):
                if count >= self.n_features:
                    break
                count *= 2
