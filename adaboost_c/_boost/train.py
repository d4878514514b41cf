"""A whole fit: hold out, boost, cut back, calibrate."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Schema
from .._model.forest import Link
from .._model.model import Model
from .._tree.part import Part
from .._tree.rows import Rows
from .by_value import sample_by_value, split_by_value
from .dataset import ClassCoding, Counted, Dataset
from .keep_best import staged_squared_errors
from .learners import Learner, TreeLearner
from .loop import boost
from .monitor import Monitor, current_weights
from .rounds import Round, tree_importances
from .rules import RULES, Rule
from .rules.base import Problem
from .scale import fit_scale
from .settings import Settings
from .strata import hold_out

#: With this many rows for each leaf, the training rows' scale is as good as a held-out one.
ROWS_PER_LEAF = 20
#: Unless the fit all but separates them, and leaves less log loss than this for each leaf.
LOSS_PER_LEAF = 0.05
#: The twin's share of the rounds, like its share of the rows. That keeps its cost down.
TWIN_ROUNDS = 0.8
#: Being weaker, a twin is less sure than the fit may be. This factor was chosen on ten real sets.
TWIN_SHORTFALL = 1.06


@dataclass(frozen=True)
class Fit:
    algorithm: str
    criterion: str
    seed: int
    #: Every round grown; the ensemble has the first ``n_kept``.
    rounds: Sequence[Round]
    n_kept: int
    stop_reason: str
    history: dict[str, NDArray[np.float64]]
    #: A ``Model``, or a ``Committee`` of foreign learners.
    ensemble: Any
    #: Whether staged probabilities follow the scores divided by the alpha so far.
    rescales: bool = False

    @cached_property
    def importances(self) -> NDArray[np.float64]:
        if not isinstance(self.ensemble, Model):
            return self.ensemble.importances()
        return tree_importances(self.rounds[: self.n_kept], self.ensemble.n_features_in_)


class Trainer:
    def __init__(
        self, data: Dataset, settings: Settings, absent: tuple[int, ...] | None = None
    ) -> None:
        """``absent`` fixes the classes to leave out, in place of those that have no weight."""
        self.data, self.coding = data, ClassCoding(data, settings.class_weight, absent)
        if self.coding.is_lone:  # one leaf says it all, and no other rule or learner allows it
            settings = replace(settings, algorithm="SAMME", foreign=None, calibration="none")
            settings = replace(settings, resample=False, n_iter_no_change=None)
        self.settings = settings

    def fit(self, earlier: Sequence[Round] = ()) -> Fit:
        settings, (rows, validation) = self.settings, self._split()
        training = self.coding.apply(rows)
        learner = self._learner(training, settings)
        monitor = Monitor(learner, settings, validation)
        try:
            rounds, reason = boost(learner, settings, monitor, earlier)
        finally:
            monitor.close()
        training.rows.each(Part.release)
        history = {name: np.array(values) for name, values in monitor.history.items()}
        n_kept = self._count_kept(learner, training.rows, rounds, reason, monitor, history)
        self._check_descent(history, learner.rule)

        kept, rule = rounds[:n_kept], learner.rule
        ensemble = self._assemble(learner, kept)
        scale, rescales = rule.log_odds_scale, settings.calibration == "sklearn"
        if rescales:
            scale = 1 / (_total_alpha(kept) * (rule.n_classes - 1))
        elif settings.calibration == "auto" and validation is not None:
            scale, _ = fit_scale(validation, ensemble, rule)
        elif settings.calibration == "auto":
            scale, rescales = self._calibrate(rows, training, learner, kept, ensemble)
        link = replace(ensemble.link, scale=scale)
        if self.coding.absent:
            kind = "binary" if self.coding.n_classes <= 2 else "softmax"
            link = replace(link, kind=kind, absent=self.coding.absent)
            ensemble = learner.assemble(kept, link, self.data.classes)
        ensemble = ensemble.with_link(link)
        return Fit(
            settings.algorithm,
            settings.criterion.name.lower(),
            settings.seed,
            rounds,
            n_kept,
            reason,
            history,
            ensemble,
            rescales,
        )

    def replay_weights(self, rounds: Sequence[Round]) -> NDArray[np.float64]:
        """The rows' weights after these rounds."""
        settings = _unwatched(self.settings, len(rounds))
        learner = self._learner(self.coding.apply(self.data.rows), settings)
        boost(learner, settings, Monitor(learner, settings, None), rounds)
        return current_weights(learner.rows, learner.rule)

    def _split(self) -> tuple[Rows, Counted | None]:
        rows, validation, settings = self.data.rows, self.data.validation, self.settings
        if validation is None and settings.n_iter_no_change is not None:
            n_strata = 1 if self.data.multilabel else max(1, self.coding.n_classes)
            rows, validation = hold_out(rows, n_strata, settings.validation_fraction, settings.seed)
        if validation is None:
            return rows, None
        counted = self.coding.apply(validation, may_be_unknown=True)
        if not counted.n_repeats:
            raise ValueError("No validation row has one of the classes that the fit is given.")
        return rows, counted

    def _learner(self, training: Counted, settings: Settings) -> Learner:
        rows, labels, multilabel = training.rows, self.coding.labels, self.data.multilabel
        schema: Schema = self.data.schema
        n_classes = 0 if labels is None else max(2, len(labels))
        sizes = n_classes, multilabel, rows.size()[1], training.n_repeats
        problem = Problem(*sizes, settings.learning_rate, settings.criterion, settings.loss)
        rule = RULES[settings.algorithm](problem)
        rule.begin(rows)
        if settings.foreign is None:
            return TreeLearner(rows, rule, schema, settings.tree, settings.n_estimators)
        from .foreign import ForeignLearner

        return ForeignLearner(rows, rule, schema, settings.foreign, labels)

    def _assemble(self, learner: Learner, rounds: Sequence[Round]) -> Any:
        """The ensemble over the classes that the rule saw."""
        rule = learner.rule
        if not rule.n_classes:
            return learner.assemble(rounds, Link("median"), None)
        kind: Any = "binary" if rule.is_binary else "softmax"
        divisor = _total_alpha(rounds) if rule.name == "SAMME" else 1.0
        link = Link("multilabel" if self.data.multilabel else kind, divisor)
        return learner.assemble(rounds, link, self.coding.labels)

    def _count_kept(
        self,
        learner: Learner,
        rows: Rows,
        rounds: list[Round],
        reason: str,
        monitor: Monitor,
        history: dict[str, NDArray[np.float64]],
    ) -> int:
        settings, losses = self.settings, np.array(monitor.losses)
        if settings.keep_best:
            alphas, unit = [step.alpha for step in rounds], learner.rule.unit
            sums = rows.each(staged_squared_errors, self._assemble(learner, rounds), alphas, unit)
            training_losses = np.sum(sums, axis=0) / learner.rule.problem.total_weight
            with np.errstate(over="ignore"):
                history["train_loss"] = training_losses * unit * unit
            losses = losses if len(losses) else training_losses
        elif settings.n_iter_no_change is None or reason == "target_error":
            return len(rounds)
        least = losses.min() * (1 + 1e-12) + learner.rule.rounding**2
        return int(np.argmax(losses <= least)) + 1

    def _check_descent(self, history: dict[str, NDArray[np.float64]], rule: Rule) -> None:
        losses, rate = history.get("train_loss"), self.settings.learning_rate
        if losses is None or rate <= 1:
            return
        if losses[-1] > min(1.5 * losses.min(), rule.first_loss * (1 + 1e-9)):
            warnings.warn(
                f"The training loss grew during the fit, so learning_rate={rate:g} is too high "
                "for this data. Rates up to 1 are safe.",
                RuntimeWarning,
                stacklevel=5,
            )

    def _calibrate(
        self, rows: Rows, training: Counted, learner: Learner, kept: list[Round], ensemble: Any
    ) -> tuple[float, bool]:
        """The scale, and whether it came from a twin because the training rows flatter the fit."""
        rows_per_leaf, scale = training.n_repeats / learner.count_leaves(kept), None
        if rows_per_leaf >= ROWS_PER_LEAF:
            training = self._affordable(training, learner.rule, len(kept))
            scale, loss = fit_scale(training, ensemble, learner.rule)
            if rows_per_leaf * loss >= LOSS_PER_LEAF:
                return scale, False
        per_alpha = self._twin_scale(rows, math.ceil(TWIN_ROUNDS * len(kept)))
        if per_alpha is not None:
            return per_alpha / _total_alpha(kept), True
        return scale or fit_scale(training, ensemble, learner.rule)[0], False

    def _affordable(self, training: Counted, rule: Rule, n_rounds: int) -> Counted:
        """A sample of the rows, if scoring them all would cost more than the fit did.

        A row costs the scale more with each class, and the fit with each feature and round.
        """
        excess = (10 + 7 * rule.n_outputs) / (8 + self.data.schema.n_features + n_rounds)
        if excess < 1:
            return training
        sample = sample_by_value(training.rows, round(5 * excess), rule.n_classes)
        return training._replace(rows=sample)

    def _twin_scale(self, rows: Rows, n_rounds: int) -> float | None:
        """The best scale, times the total alpha, of a twin on the rows that it didn't see."""
        if not rows.affords_twin or (sides := split_by_value(rows)) is None:
            return None
        training, held = map(self.coding.apply, sides)
        if not training.n_repeats or not held.n_repeats:
            return None
        settings = _unwatched(self.settings, n_rounds)
        learner = self._learner(training, settings)
        try:
            rounds, _ = boost(learner, settings, Monitor(learner, settings, None))
        except ValueError:  # no better than chance, or too few rows for a foreign learner
            return None
        # Smoothing by the held-out rows' number alone would leave small fits underconfident.
        held = held._replace(n_repeats=training.n_repeats + held.n_repeats)
        scale, _ = fit_scale(held, self._assemble(learner, rounds), learner.rule)
        return TWIN_SHORTFALL * scale * _total_alpha(rounds)


def _total_alpha(rounds: Sequence[Round]) -> float:
    return sum(step.alpha for step in rounds)


def _unwatched(settings: Settings, n_rounds: int) -> Settings:
    return replace(settings, n_estimators=n_rounds, verbose=False, callback=None, target_error=None)
