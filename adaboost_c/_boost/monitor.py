"""Watching a fit: its history, its progress bar, and the user's reasons to stop it."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._tree.part import Part
from .._tree.rows import Rows
from .learners import Learner
from .rounds import Round
from .rules import Rule
from .settings import Settings
from .tracking import ClassTracker, ValueTracker


@dataclass(frozen=True)
class Progress:
    """What ``callback`` is given after each round."""

    #: From 0.
    index: int
    error: float
    alpha: float
    #: The updated weights, in the order of X's rows and summing to 1.
    sample_weight: NDArray[np.float64]


def _weights_in_order(part: Part, rule: Rule) -> NDArray[np.float64]:
    weights = np.zeros(len(part.target))
    weights[part.source] = rule.row_weights(part)
    return weights


def current_weights(rows: Rows, rule: Rule) -> NDArray[np.float64]:
    weights = np.concatenate(rows.each(_weights_in_order, rule))
    return weights / weights.sum()


class Monitor:
    """Tracks only what the settings need."""

    def __init__(self, learner: Learner, settings: Settings, validation: Any) -> None:
        """``validation`` is None, or its rows and their number with repeats."""
        self.learner, self.settings, self.rule = learner, settings, learner.rule
        self.history: dict[str, list[float]] = defaultdict(list)
        #: The validation losses, in the tracker's units.
        self.losses: list[float] = []
        self._least_loss, self._last_gain = math.inf, 0
        self._training = self._validation = self._bar = None
        classifies = self.rule.n_classes > 0
        if validation is not None:
            tracker = ClassTracker if classifies else ValueTracker
            self._validation = tracker(learner.admit(validation[0]), self.rule, validation[1])
        if classifies and (settings.verbose or validation or settings.target_error is not None):
            self._training = ClassTracker(learner.rows, self.rule, self.rule.problem.n_repeats)
        if settings.verbose:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=settings.n_estimators, desc=self.rule.name, unit="round")
        watchers = self._training, self._validation, self._bar, settings.callback
        self._is_idle = all(watcher is None for watcher in watchers)

    def observe(self, index: int, step: Round, outputs: NDArray[Any], is_new: bool) -> str | None:
        """Note a round that the training rows have just gone through. Return a reason to stop."""
        history = self.history
        history["error"].append(step.error)
        history["alpha"].append(step.alpha)
        if (loss := self.rule.loss) is not None:
            history["train_loss"].append(loss)
        if self._is_idle:
            return None
        settings, reason = self.settings, None
        if self._training is not None:
            history["train_error"].append(error := self._training.add(outputs, step.alpha))
            if settings.target_error is not None and error <= settings.target_error * (1 + 1e-12):
                reason = "target_error"
        if self._validation is not None and self._has_stalled(self._validation, index, step):
            reason = reason or "early_stopping"
        if self._bar is not None:
            shown = {name: values[-1] for name, values in history.items() if "error" in name}
            self._bar.set_postfix(shown, refresh=False)
            self._bar.update()
        if settings.callback is not None and is_new:
            weights = current_weights(self.learner.rows, self.rule)
            wish = settings.callback(Progress(index, step.error, step.alpha, weights))
            if isinstance(wish, bool | np.bool_) and wish:
                reason = reason or "callback"
        return reason

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _has_stalled(self, tracker: ClassTracker | ValueTracker, index: int, step: Round) -> bool:
        error = tracker.add(self.learner.visit(tracker.rows, step), step.alpha)
        self.losses.append(loss := tracker.loss())
        self.history["val_error"].append(error)
        unit = self.rule.unit
        self.history["val_loss"].append(loss * unit * unit)
        if loss < self._least_loss - self.settings.tol / unit / unit:
            self._least_loss, self._last_gain = loss, index
        patience = self.settings.n_iter_no_change
        return patience is not None and index - self._last_gain >= patience
