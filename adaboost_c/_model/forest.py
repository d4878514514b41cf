"""The trees of an ensemble, and how their leaves become answers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Forest:
    """All trees as flat arrays with one entry per node. A child comes after its parent.

    A row goes left at a numeric split if ``x <= threshold``, and at a categorical split if the
    bit of its category code is set. NaN goes left if ``missing_left``.
    """

    #: (trees + 1,) Each tree's root, then the number of nodes.
    tree_start: NDArray[np.int32]
    #: (trees,) Each round's alpha. Sums have it in ``values`` already; the median weighs by it.
    tree_weight: NDArray[np.float64]
    #: The column that a node tests; -1 at a leaf.
    feature: NDArray[np.int32]
    #: At a split, the left child's index in these arrays; the right child is next to it.
    #: At a leaf, its row in ``values``. Leaves may share a row.
    child: NDArray[np.int32]
    #: Never NaN; +inf splits "missing or not". 0 at leaves and categorical splits.
    threshold: NDArray[np.float64]
    missing_left: NDArray[np.uint8]
    #: Where a categorical split's ceil(categories / 32) words start in ``category_bits``; else -1.
    category_start: NDArray[np.int32]
    #: Code c is bit ``c % 32`` of word ``c // 32``.
    category_bits: NDArray[np.uint32]
    #: Sample weight of the training rows that reach the node, before any boosting.
    cover: NDArray[np.float64]
    #: (leaf rows, outputs). One output for up to two classes and for regression.
    values: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Link:
    """Turns the leaves that a row reaches into decision values, probabilities and labels.

    With ``total`` the sum of those leaves' values, ``decision_function`` is ``total / divisor``.

    - "binary": the second class has probability ``sigmoid(scale * total)``, and is predicted
      if ``total > cut``. It also serves a lone class.
    - "softmax": probabilities are ``softmax(scale * total)``; the first greatest total wins.
    - "multilabel": each output on its own, as in "binary"; predictions are a 0/1 matrix.
    - "median": the least leaf value whose trees, with those of lower values, hold half of
      ``tree_weight``.
    """

    kind: Literal["binary", "softmax", "multilabel", "median"]
    divisor: float = 1.0
    scale: float = 1.0
    cut: float = 0.0
    #: Positions in ``classes_`` that had no weight in training: probability 0, never predicted.
    absent: tuple[int, ...] = ()
