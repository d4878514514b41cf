"""The buffers that the training kernels of both back ends read and fill.

Rows are numbered in training order: sorted by group (a class, as a rule), with ``source`` giving
each one's row in the matrix. A row carries ``width`` non-negative values, and its group decides
which channel each value adds to. A node's statistics are its sums per channel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

#: Gains within this share of a node's weight are equal, and a lighter side counts as empty.
TOLERANCE = 1e-12
#: A split is useful if it gains more than this many tolerances.
USEFUL = 4
#: A node takes a split of no gain only if at least this share of its weight is impurity.
MIXED = 1e-3
#: Keeps the slope of AdaBoost.MH's square root finite at a pure side.
ROOT_SMOOTHING = 2.0**-20
#: With more outputs than this, categories are ordered for the heaviest ones only.
CATEGORY_ORDERS = 8
#: Shares are rounded to this many steps before sorting, so that rounding can't reorder equal ones.
SHARE_STEPS = 1e9 * np.pi
#: Features are binned and histogrammed side by side, this many to a block.
LANES = 8
#: Codes in a byte. Code 0 is "missing".
BYTE_CODES = 256
#: A feature's grid has this many slots, of this many steps each.
GRID_SLOTS, SLOT_STEPS = 4096, 256


class Criterion(IntEnum):
    """What a split maximises, and so what the channels mean."""

    GINI = 0  # a weight per class
    ENTROPY = 1
    ERROR = 2
    SIGN_SQUARES = 3  # per output, the weight of the -1 rows and of the +1 rows
    SIGN_ROOTS = 4
    SQUARES = 5  # per output, a weight and the weighted targets' negative and positive sums


#: Near a pure side, these criteria's slopes magnify rounding this much, and so the tolerance.
SLOPES = {Criterion.ENTROPY: 2.0**5, Criterion.SIGN_ROOTS: 2.0**10}

NODE = np.dtype(
    [
        ("feature", np.int32),  # -1 until a split is found
        ("left", np.int32),  # 0 at a leaf; the right child follows the left
        ("missing_left", np.int32),
        ("parent", np.int32),
        ("n_rows", np.int64),
        ("threshold", np.float64),
        ("lower", np.float64),  # the values either side of the threshold;
        ("upper", np.float64),  # upper is NaN if only missing values go right
        ("gain", np.float64),
        ("cover", np.float64),
    ]
)


def as_words(nodes: NDArray[Any]) -> NDArray[np.int64]:
    return nodes.view(np.int64).reshape(len(nodes), -1)


class Runner(Protocol):
    """Lends threads to a ``Crew``, which only the compiled kernels have."""

    def crew(self, kind: Callable[..., Any]) -> Any: ...


class NodeTable:
    """The tree being grown or applied, with room to spare."""

    def __init__(self, n_channels: int, n_categories: NDArray[np.int32]) -> None:
        self.count = 0
        self.nodes: NDArray[Any] = np.zeros(16, NODE)
        self.stats = np.zeros((16, n_channels))
        self.bits = np.zeros((16, (int(n_categories.max()) + 31) // 32), np.uint32)
        #: The nodes as plain words, which NumPy copies and joins several times quicker.
        self.words, self.left = as_words(self.nodes), self.nodes["left"]

    def reserve(self, count: int) -> None:
        if count > len(self.nodes):
            self.nodes, self.stats, self.bits = (
                np.concatenate([old, np.zeros((2 * count - len(old), *old.shape[1:]), old.dtype)])
                for old in (self.nodes, self.stats, self.bits)
            )
            self.words, self.left = as_words(self.nodes), self.nodes["left"]


@dataclass(frozen=True)
class Bins:
    """How dense columns map to codes, and codes to histogram cells.

    A block's histogram is a plane of ``block_bins * LANES`` cells per channel, and cell
    ``code * LANES + lane`` belongs to that lane's feature. A feature with too many categories for
    a byte has a block to itself, with two-byte codes that are cell numbers.
    """

    #: (features, a power of two). Code b holds ``cuts[b - 1] < x <= cuts[b]``, from b = 1.
    cuts: NDArray[np.float64]
    #: (blocks, LANES); -1 in an unused lane.
    lane_feature: NDArray[np.int32]
    block_bins: NDArray[np.int32]
    #: (features,) ``block * LANES + lane``.
    feature_lane: NDArray[np.int32]
    #: (features,) Whether binning finds each bin's true extent; else its cuts stand for it.
    measured: NDArray[np.bool_]
    #: (features,) A power of two, the steps in a unit, if the feature's cuts lie on a grid; else 0.
    #: Each cut is then half a step past the start of a slot, and they span at most 7/8 of the grid.
    grid_steps: NDArray[np.float64]
    #: Whether the search also looks inside bins.
    exact: bool


@dataclass(frozen=True)
class Columns:
    """The training rows' features: a dense array with its bins, or sparse columns."""

    matrix: Any
    source: NDArray[np.int32]
    n_categories: NDArray[np.int32]
    bins: Bins | None
    #: (blocks, rows, LANES)
    codes: NDArray[np.uint8]
    #: (features, codes, 2): limits on the values in each bin. Code 0 starts with NaN if it is used.
    extents: NDArray[np.float64]
    #: (features, rows), for an exact search: room for each feature's rows in order of value. Until
    #: then, a feature on a grid has a byte a row there, which says how far into its bin the row is.
    order: NDArray[np.uint32]


@dataclass(frozen=True)
class RowLayout:
    """Which rows add to which channels.

    A stripe is a run of rows of one group. Threads take whole stripes, and sums are formed stripe
    by stripe, so the number of threads can't change one.
    """

    #: (groups, width). Where the width is 1, a group is its own channel.
    channel_of: NDArray[np.int32]
    n_channels: int
    group: NDArray[np.uint16]
    #: (stripes + 1,)
    stripe_start: NDArray[np.int32]
    #: The weights that ``cover`` sums; None counts rows.
    prior: NDArray[np.float64] | None
    #: (2,) With two groups of one value, a reweighting may leave each group's common factor here,
    #: to spare a pass over the rows. Their values are then to be multiplied by it. Else ones.
    owed: NDArray[np.float64]


@dataclass(frozen=True)
class SplitRule:
    criterion: Criterion
    min_rows: int = 1
    #: SQUARES only: the largest size of a leaf's value.
    limit: float = 1.0
    #: About how many levels the trees have, and so how much care their bins deserve.
    depth: int = 1
    #: The least share of the root's weight on each side.
    min_share: float = 0.0
    #: About how many trees there will be.
    rounds: int = 1

    @property
    def least_share(self) -> float:
        """A side that has exactly ``min_share`` may be a rounding short of it."""
        return self.min_share * (1 - TOLERANCE)

    @property
    def counts_rows(self) -> bool:
        """Whether histograms have a last plane that counts rows."""
        return self.min_rows > 1
