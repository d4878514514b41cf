"""The weak learner as the loop sees it, and the built-in trees as one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Schema
from .._kernels.buffers import NODE, Criterion, SplitRule, as_words
from .._model.forest import Link
from .._model.model import Model
from .._tree.grower import Grower
from .._tree.part import Part
from .._tree.rows import Rows
from .._tree.tree import Tree, TreeSettings, thinned
from .rounds import Round, build_forest
from .rules import Rule

#: Small trees share an array of this many nodes, and are settled together.
SHEET_NODES = 1536
SMALL_TREE = SHEET_NODES // 8


def widen(values: NDArray[np.float64], n_classes: int, absent: tuple[int, ...]) -> NDArray[Any]:
    """Add the classes that had no weight to scores of the others, each with the least score."""
    if not absent or n_classes <= 2:
        return values
    if values.shape[1] == 1:
        values = values * np.array([-0.5, 0.5])
    wide = np.repeat(values.min(axis=1, keepdims=True), n_classes, axis=1)
    wide[:, np.delete(np.arange(n_classes), absent)] = values[:, : n_classes - len(absent)]
    return wide


def arrange_as_is(part: Part) -> None:
    """Arrange rows that are only ever sent down trees."""
    part.arrange(np.zeros(len(part.target)), np.zeros((1, 1), np.int32))
    part.set_values(part.prior()[:, None])


class Learner(ABC):
    def __init__(self, rows: Rows, rule: Rule, schema: Schema) -> None:
        self.rows, self.rule, self.schema = rows, rule, schema

    @abstractmethod
    def fit(self, seed: int, sampled: bool) -> tuple[Any, NDArray[Any]]:
        """Train one member and send all training rows through it. Return it and its outputs."""

    @abstractmethod
    def admit(self, rows: Rows) -> Rows:
        """Prepare other rows for ``visit``."""

    @abstractmethod
    def visit(self, rows: Rows, step: Round) -> NDArray[Any]:
        """Send rows through a round's member, and return its outputs."""

    @abstractmethod
    def record(self, member: Any, outputs: NDArray[Any], alpha: float, error: float) -> Round:
        """The round to keep for the member that was fitted last."""

    @abstractmethod
    def assemble(self, rounds: Sequence[Round], link: Link, classes: Any) -> Any:
        """The ensemble of these rounds."""

    def count_leaves(self, rounds: Sequence[Round]) -> float:
        """How many values the rounds fitted, as a measure of their room to overfit."""
        return math.inf


class TreeLearner(Learner):
    def __init__(
        self, rows: Rows, rule: Rule, schema: Schema, settings: TreeSettings, n_rounds: int
    ) -> None:
        super().__init__(rows, rule, schema)
        min_rows = settings.min_samples_leaf
        if isinstance(min_rows, float):
            min_rows = math.ceil(min_rows * rows.size()[0])
        depth = settings.max_depth or (settings.max_leaf_nodes or 2**20).bit_length()
        split_rule = SplitRule(
            rule.criterion, min_rows, rule.limit, depth, settings.min_weight_fraction_leaf, n_rounds
        )
        rows.bind(schema.n_categories, settings.max_bins, split_rule)
        self._grower = Grower(rows, settings, schema.n_features)
        self._sheet = as_words(np.empty(SHEET_NODES, NODE))
        #: In between, the sheet's thresholds are still where the search left them.
        self._n_settled = self._n_used = 0

    def fit(self, seed: int, sampled: bool) -> tuple[Any, NDArray[Any]]:
        rows = self.rows
        self._grower.grow(seed, sampled)
        stats = rows.leaf_stats()
        tree, outputs = self._keep_tree(stats), self.rule.outputs(stats)
        if sampled:
            self._settle()
            rows.apply(tree)
            tree.nodes["cover"] = rows.table.nodes["cover"][: len(tree.words)]
        return tree, outputs

    def admit(self, rows: Rows) -> Rows:
        rows.each(arrange_as_is)
        rows.bind(self.schema.n_categories, None, SplitRule(Criterion.GINI))
        return rows

    def visit(self, rows: Rows, step: Round) -> NDArray[Any]:
        self._settle()
        rows.apply(step.member)
        return step.outputs

    def record(self, member: Any, outputs: NDArray[Any], alpha: float, error: float) -> Round:
        return Round(member, outputs, alpha, error, self.rule.variances)

    def assemble(self, rounds: Sequence[Round], link: Link, classes: Any) -> Model:
        self._settle()
        forest = build_forest(rounds, self.rule, self.schema.n_categories)
        if link.absent:
            forest = replace(forest, values=widen(forest.values, len(classes), link.absent))
        return Model(forest, link, self.schema, classes, trusted=True)

    def count_leaves(self, rounds: Sequence[Round]) -> float:
        return sum(len(step.outputs) for step in rounds)

    def _keep_tree(self, stats: NDArray[np.float64]) -> Tree:
        table = self.rows.table
        count = table.count
        if self._n_used + count > len(self._sheet):
            self._settle()
            self._sheet = as_words(np.empty(count if count > SMALL_TREE else SHEET_NODES, NODE))
            self._n_settled = self._n_used = 0
        words, bits = self._sheet[self._n_used : self._n_used + count], table.bits[:count]
        words[...] = table.words[:count]
        self._n_used += count
        return Tree(
            words,
            thinned(stats) if count > SMALL_TREE else stats,
            bits.copy() if bits.size else bits,
        )

    def _settle(self) -> None:
        """Done for many trees at once, as it takes longer than growing a small one."""
        if self._n_settled < self._n_used:
            self.rows.settle(np.frombuffer(self._sheet[self._n_settled : self._n_used], NODE))
            self._n_settled = self._n_used
