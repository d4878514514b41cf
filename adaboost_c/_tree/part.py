"""The rows that one process holds."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.matrix import Matrix
from .._kernels.buffers import Bins, NodeTable, RowLayout, SplitRule
from .._threads import Team
from .columns import build_columns
from .tree import Tree

STRIPE_ROWS = 2**14
MOST_STRIPES = 32
#: Up to this many, a pass for each group is quicker than a sort.
FEW_GROUPS = 4


class Part:
    """Some rows of a data set, numbered ``index`` among its parts. Rows of zero weight are absent.

    ``matrix``, ``target`` and ``weight`` are in the user's order. ``arrange`` puts the present
    rows in training order, which all other arrays follow.
    """

    #: The threads that work on these rows may use.
    team = Team(1)
    source: NDArray[np.int32]
    group_start: NDArray[np.intp]
    layout: RowLayout
    #: (rows, width): what each row adds to its channels.
    values: NDArray[np.float64]
    #: The values, if they have changed behind the kernels' back.
    _unseen: NDArray[np.float64] | None

    def __init__(
        self,
        matrix: Matrix,
        target: NDArray[Any],
        weight: NDArray[np.float64] | None,
        index: int = 0,
    ) -> None:
        self.matrix, self.target, self.weight, self.index = matrix, target, weight, index
        #: Per-row state that a rule, a sampler or a monitor keeps between calls.
        self.notes: dict[str, Any] = {}

    def with_weight(self, weight: NDArray[np.float64] | None) -> "Part":
        return Part(self.matrix, self.target, weight, self.index)

    def copy(self) -> "Part":
        return self.with_weight(self.weight)

    def present(self) -> NDArray[np.intp]:
        if self.weight is None:
            return np.arange(len(self.target))
        return np.flatnonzero(self.weight > 0)

    def arrange(self, groups: NDArray[Any], channel_of: NDArray[np.int32]) -> None:
        groups = groups.astype(np.uint16)
        if self.weight is not None:
            groups[self.weight == 0] = len(channel_of)
        if len(channel_of) <= FEW_GROUPS:
            runs = [np.flatnonzero(groups == group) for group in range(len(channel_of))]
            sizes, order = np.array(list(map(len, runs))), np.concatenate(runs, dtype=np.int32)
        else:
            sizes = np.bincount(groups, minlength=len(channel_of))[: len(channel_of)]
            order = groups.argsort(kind="stable").astype(np.int32)
        self.group_start = np.append(0, sizes.cumsum())
        n_rows = int(self.group_start[-1])
        self.source = order[:n_rows]
        step, bounds = max(STRIPE_ROWS, -(-n_rows // MOST_STRIPES)), self.group_start.tolist()
        stripes = [row for ends in pairwise(bounds) for row in range(*ends, step)]
        self.layout = RowLayout(
            channel_of,
            int(channel_of.max()) + 1,
            np.repeat(np.arange(len(sizes), dtype=np.uint16), sizes),
            np.array([*stripes, n_rows], np.int32),
            None if self.weight is None else self.weight[self.source],
            np.ones(2),
        )

    def prior(self) -> NDArray[np.float64]:
        """The sample weights, in training order."""
        return np.ones(len(self.source)) if self.layout.prior is None else self.layout.prior

    def set_values(self, values: NDArray[np.float64]) -> None:
        """Call this too after changing ``values`` in place."""
        self.values, self._unseen = values, values
        self.layout.owed[:] = 1

    def true_values(self) -> NDArray[np.float64]:
        """The values, with any factor that the kernels still owe them."""
        owed = self.layout.owed
        return (
            self.values if owed[0] == owed[1] == 1 else self.values * owed[self.layout.group, None]
        )

    def bind(
        self,
        matrix: Matrix | None,
        n_categories: NDArray[np.int32],
        bins: Bins | None,
        rule: SplitRule,
    ) -> None:
        """Bin the rows and set the kernels up; ``matrix`` stands in for the part's own."""
        matrix = self.matrix if matrix is None else matrix
        columns = build_columns(matrix, self.source, n_categories, bins, self.team)
        self.table = NodeTable(self.layout.n_channels, n_categories)
        self.partition = _kernels.partition.Partition(columns, self.layout, self.table, self.team)
        self.reweighter = _kernels.reweight.Reweighter(self.partition)
        self.histograms = _kernels.histogram.Histograms(self.partition, self.reweighter, rule)

    def plant(self, sampled: bool = False) -> None:
        """Start a tree on all rows, or on those that ``notes["sample"]`` gives a factor."""
        if sampled:
            self.set_values(self.true_values())
            factors, values = self.notes["sample"], np.empty_like(self.values)
            chosen = np.empty(len(factors), np.uint8)
            self.team.map_arrays(_kernels.draws.scale_rows, (self.values, factors, values, chosen))
            self.partition.plant(values, chosen)
        else:
            self.partition.plant(self._unseen)
            self._unseen = None

    def load(self, first: int, nodes: NDArray[Any], bits: NDArray[np.uint32]) -> None:
        """Take over splits found elsewhere, but not their counts of rows."""
        table, last = self.table, first + len(nodes)
        table.reserve(last)
        for field in ("feature", "left", "missing_left", "parent", "threshold"):
            table.nodes[field][first:last] = nodes[field]
        table.bits[first:last] = bits
        table.count = max(table.count, last)

    def apply(self, tree: Tree) -> None:
        """Send all rows down a finished tree."""
        self.plant()
        self.load(0, tree.nodes, tree.bits)
        self.partition.split(0, len(tree.words), False)

    def leaves(self) -> NDArray[np.int32]:
        """Each row's leaf in the present tree."""
        leaves = np.empty(len(self.source), np.int32)
        self.partition.find_leaves(leaves)
        return leaves

    def release(self) -> None:
        """Free all but the data itself."""
        self.__dict__ = vars(self.copy()) | {"team": self.team}
