"""What the loop asks of an algorithm."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ..._kernels.buffers import Criterion
from ..._tree.part import Part
from ..._tree.rows import Rows

Floats = NDArray[np.float64]

#: Rounding can put a tree that is exactly as good as chance this far on either side.
CHANCE_MARGIN = 1e-10


class Problem(NamedTuple):
    #: The classes that have weight, or the labels of a multi-label target; 0 for regression.
    n_classes: int
    multilabel: bool
    total_weight: float
    #: The rows, with whole-number weights counted as repeats.
    n_repeats: float
    learning_rate: float
    criterion: int
    loss: str


class Rule(ABC):
    """Supplies what a tree is fitted to, its leaf values, the weight update and when to stop.

    A round calls ``outputs``, ``judge``, ``alpha`` and ``update``, in that order. Methods that
    take a part run where its rows are, on a copy of the rule.
    """

    name: ClassVar[str]
    #: The method by which a foreign learner can stand in for a tree, if any.
    foreign_method: ClassVar[str | None] = None
    #: Weights are raised to this, so that none underflows.
    floor: ClassVar[float] = 1e-60

    criterion: Criterion
    #: The largest size of a leaf's value, for the SQUARES criterion.
    limit = 1.0
    #: Turns totals into the algorithm's own log-odds.
    log_odds_scale = 1.0
    #: The loss of no trees at all.
    first_loss = math.inf
    #: For regression, the variance of the targets in each leaf of the tree that was judged last.
    variances: Floats | None = None
    #: For regression, what targets are divided by, so that no square overflows.
    unit = 1.0
    #: For regression, the largest residual, in that unit, that is only rounding.
    rounding = 0.0

    def __init__(self, problem: Problem) -> None:
        self.problem, self.learning_rate = problem, problem.learning_rate
        self.n_classes = problem.n_classes
        self.is_binary = problem.n_classes == 2 and not problem.multilabel
        self.n_outputs = 1 if problem.n_classes == 0 or self.is_binary else problem.n_classes
        #: What the algorithm minimises, over the training rows; None if it has no such thing.
        self.loss: float | None = None

    def begin(self, rows: Rows) -> None:
        rows.each(self.start)

    @abstractmethod
    def start(self, part: Part) -> None:
        """Arrange the rows and give them their first values."""

    @abstractmethod
    def outputs(self, stats: Floats) -> NDArray[Any]:
        """What leaves with these statistics say."""

    @abstractmethod
    def judge(self, rows: Rows, outputs: NDArray[Any]) -> float:
        """The weighted error of the tree that the rows have just gone down."""

    @abstractmethod
    def update(self, rows: Rows, outputs: NDArray[Any], alpha: float) -> None:
        """Reweight the rows after the tree that was judged last, and bring ``loss`` up to date."""

    def is_useful(self, error: float, outputs: NDArray[Any]) -> bool:
        # The first output nearly always settles it, and sooner.
        return abs(outputs.item(0)) > CHANCE_MARGIN or bool(np.abs(outputs).max() > CHANCE_MARGIN)

    def alpha(self, error: float) -> float:
        return self.learning_rate

    def is_final(self, error: float, index: int) -> bool:
        """Whether this tree leaves no row wrong, so that boosting is over."""
        return error == 0 and index == 0

    def scores(self, outputs: NDArray[Any], alpha: Any) -> Floats:
        """What leaves add to the totals; ``alpha`` is a number, or a column with one per leaf."""
        return outputs * alpha

    def from_foreign(self, answers: NDArray[Any]) -> NDArray[Any]:
        """The outputs for a foreign learner's answers, with a leaf per row."""
        return answers

    def row_weights(self, part: Part) -> Floats:
        values, step = part.true_values(), 2 if self.criterion == Criterion.SQUARES else 1
        return values[:, 0] if values.shape[1] == step else values[:, ::step].sum(1)

    def first_weights(self, part: Part) -> Floats:
        if part.layout.prior is None:
            return np.full(len(part.source), 1 / self.problem.total_weight)
        return np.maximum(part.layout.prior / self.problem.total_weight, self.floor)


class ExponentialRule(Rule):
    """A rule whose weights are each row's share of an exponential loss."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.criterion = Criterion(problem.criterion)
        self.first_loss, self._log_loss = 1.0, 0.0

    def start(self, part: Part) -> None:
        part.arrange(part.target, np.arange(self.n_classes, dtype=np.int32)[:, None])
        part.set_values(self.first_weights(part)[:, None])

    def grow_loss(self, log_factor: float) -> None:
        self._log_loss += log_factor
        self.loss = math.exp(self._log_loss if self._log_loss < 700 else 700)

    def reweight(self, rows: Rows, exponents: Floats) -> None:
        """Multiply by exp(exponents[leaf, channel]) and normalise, without overflow."""
        factors = np.array(exponents, order="C")
        self.grow_loss(_kernels.votes.exponentiate(rows.leaf_stats(), factors))
        rows.reweight(factors, self.floor)


def missed_share(class_weights: Floats, scores: Floats) -> float:
    """The error of leaves that vote for their greatest score; one score stands for (0, score)."""
    right, wrong = _kernels.votes.weigh_scores(class_weights, np.ascontiguousarray(scores))
    return wrong / (right + wrong)
