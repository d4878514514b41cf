"""Rows in this process."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.matrix import SparseMatrix
from .._kernels.buffers import BYTE_CODES, Bins, SplitRule
from .._threads import Team
from .columns import coarsen, dense_if_quicker, plan_bins, zero_ends
from .cuts import (
    GRID_ROWS,
    QUANTILE_ROWS,
    ROWS_PER_CUT,
    exact_codes,
    quantile_thresholds,
    search_cuts,
    snap_to_grids,
    spread_positions,
)
from .part import Part
from .rows import Rows, T, rows_at
from .tree import Tree


class LocalRows(Rows):
    """Rows in this process, where the search can look inside bins."""

    def __init__(self, part: Part, team: Team) -> None:
        self.part, part.team = part, team
        self._zero_ends: NDArray[np.float64] | None = None
        #: Rows derived from the same ones, such as a twin's, share their bins.
        self._plans: dict[str, Any] = {}

    def each(self, function: Callable[..., T], *args: Any) -> list[T]:
        return [function(self.part, *args)]

    def derive(self, function: Callable[..., Part], *args: Any) -> Self:
        derived = type(self)(function(self.part, *args), self.part.team)
        derived._plans = self._plans
        return derived

    def bind(self, n_categories: NDArray[np.int32], max_bins: int | None, rule: SplitRule) -> None:
        part, matrix, bins = self.part, self.part.matrix, None
        self.is_exact, is_sparse = max_bins is None, isinstance(matrix, SparseMatrix)
        if max_bins is None and isinstance(matrix, SparseMatrix) and rule.depth > 1:
            matrix = dense_if_quicker(matrix)
        elif max_bins is not None and (is_sparse or max_bins > BYTE_CODES):
            thresholds = self._shared("thresholds", self._thresholds, n_categories, max_bins)
            self._zero_ends = zero_ends(thresholds, len(n_categories)) if is_sparse else None
            matrix = coarsen(matrix, thresholds)
        elif max_bins is not None:
            bins = self._shared("quantiles", self.quantile_bins, n_categories, max_bins)
        if bins is None and isinstance(matrix, np.ndarray):
            kind = "exact" if self.is_exact else "coarse"
            bins = self._shared(kind, self._plan_exact, matrix, n_categories, rule)
        part.bind(matrix, n_categories, bins, rule)
        self.table, self._rule = part.table, rule
        part.notes["search"] = None

    def plant(self, sampled: bool) -> None:
        self._leaf_stats = None
        self.part.plant(sampled)

    def search(
        self, first: int, last: int, deeper: bool, flat: bool, salt: int, allowed: Any = None
    ) -> int:
        part = self.part
        if (kernel := part.notes["search"]) is None:  # validation rows never need one
            kernel = _kernels.search.Search(part.partition, part.histograms, self._rule)
            part.notes["search"] = kernel
        return kernel.search(first, last, deeper, flat, salt, allowed)

    def split(self, first: int, last: int) -> int:
        return self.part.notes["search"].split(first, last)

    def apply(self, tree: Tree) -> None:
        self._leaf_stats = None
        self.part.apply(tree)

    def reweight(self, factors: NDArray[np.float64], floor: float) -> None:
        self.part.reweighter.reweight(factors, floor)

    def settle(self, nodes: NDArray[Any]) -> None:
        if self._zero_ends is not None:
            at_zero = (nodes["lower"] == 0) & (nodes["left"] > 0)
            nodes["lower"][at_zero] = self._zero_ends[nodes["feature"][at_zero]]
        super().settle(nodes)

    def _shared(self, kind: str, make: Callable[..., T], *args: Any) -> T:
        if kind not in self._plans:
            self._plans[kind] = make(*args)
        return self._plans[kind]

    def _plan_exact(self, matrix: NDArray[Any], n_categories: Any, rule: SplitRule) -> Bins:
        source = self.part.source
        n_codes = exact_codes(len(source), len(n_categories), self.part.layout.n_channels, rule)
        count = n_codes * ROWS_PER_CUT * min(rule.depth, 8)
        # With every row seen, no rare value shares a bin that would then need a bound.
        rows = source if 2 * count > len(source) else source[spread_positions(len(source), count)]
        sample = np.ascontiguousarray(matrix[rows].T)
        cuts, has_ties = search_cuts(sample, n_codes, len(rows) == len(source))
        grid_steps: Any = 0.0
        if len(source) >= GRID_ROWS:
            grid_steps = snap_to_grids(cuts, ~has_ties & (n_categories == 0))
        return plan_bins(cuts, n_categories, True, has_ties, grid_steps)

    def _thresholds(
        self, n_categories: NDArray[np.int32], max_bins: int
    ) -> dict[int, NDArray[np.float64]]:
        matrix = self.part.matrix
        max_bins -= max_bins == BYTE_CODES
        rows = rows_at(self.part, *self._spread(max(QUANTILE_ROWS, 8 * (max_bins - 256)), True))
        if not isinstance(matrix, SparseMatrix):
            numeric = np.flatnonzero(n_categories == 0).tolist()
            return {f: quantile_thresholds(matrix[rows, f], max_bins) for f in numeric}
        times, found = np.bincount(rows, minlength=matrix.shape[0]), {}
        for feature in np.flatnonzero(np.diff(matrix.indptr)).tolist():
            stored = slice(*matrix.indptr[feature : feature + 2])
            repeats = times[matrix.indices[stored]]
            found[feature] = quantile_thresholds(
                np.append(matrix.data[stored], [0]),
                max_bins,
                np.append(repeats, len(rows) - repeats.sum()),
            )
        return found
