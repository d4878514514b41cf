"""The one boosting loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .learners import Learner
from .monitor import Monitor
from .rounds import Round
from .sampling import draw_sample
from .settings import Settings
from .tracking import ClassTracker

#: Samples drawn for one round before a useless tree ends the fit.
MOST_DRAWS = 10


def boost(
    learner: Learner, settings: Settings, monitor: Monitor, earlier: Sequence[Round] = ()
) -> tuple[list[Round], str]:
    """Return the rounds and the reason that there are no more.

    ``earlier`` rounds are replayed, not grown, which leaves the weights as they were then.
    """
    rows, rule = learner.rows, learner.rule
    rounds: list[Round] = []
    for index in range(settings.n_estimators):
        is_new = index >= len(earlier)
        if is_new:
            member, outputs, error, is_useful = _fit_member(learner, settings, index)
            if not is_useful and index:
                return rounds, "no_better_than_chance"
            if not is_useful:
                _check_first_round(rule.n_classes, error)
            step = learner.record(member, outputs, rule.alpha(error), error)
            if index and rule.is_final(error, index):
                step = step._replace(alpha=_decisive_alpha(learner, rounds, outputs))
                learner.visit(rows, step)
        else:
            step = earlier[index]
            outputs = learner.visit(rows, step)
            # A replayed tree may meet other rows than it was grown on.
            error = max(rule.judge(rows, outputs), step.error)
        rounds.append(step)
        rule.update(rows, outputs, step.alpha)
        reason = monitor.observe(index, step, outputs, is_new)
        if rule.is_final(error, index):
            return rounds, "perfect_fit"
        if not index and not rule.is_useful(step.error, outputs):
            return rounds, "no_better_than_chance"
        if reason:
            return rounds, reason
    return rounds, "n_estimators"


def _fit_member(
    learner: Learner, settings: Settings, index: int
) -> tuple[Any, NDArray[Any], float, bool]:
    """A member, its outputs, its error and whether it is of use. A sample may be drawn again."""
    rows, rule = learner.rows, learner.rule
    resample, trim = settings.resample, settings.weight_trim
    for draw in range(MOST_DRAWS if resample else 1 if trim is None else 2):
        seed = (settings.seed + (index * MOST_DRAWS + draw) * 0xD1B54A32D192ED03) & 2**64 - 1
        is_sampled = bool(resample) or trim is not None
        if is_sampled:
            draw_sample(rows, rule, resample, trim, seed)
        member, outputs = learner.fit(seed, is_sampled)
        error = rule.judge(rows, outputs)
        if rule.is_useful(error, outputs):
            return member, outputs, error, True
        trim = None  # where the heaviest rows alone teach nothing, the next draw takes them all
    return member, outputs, error, False


def _check_first_round(n_classes: int, error: float) -> None:
    """A regressor keeps its first tree, however poor, as that is still a fair predictor."""
    if n_classes:
        raise ValueError(
            f"The first round is no better than chance (error {error:.4g}), so there is nothing "
            "to boost. If features matter only in combination, as in XOR, use deeper trees "
            "(max_depth=2 or more) or a stronger estimator."
        )


def _decisive_alpha(learner: Learner, rounds: list[Round], outputs: NDArray[Any]) -> float:
    """The least weight, from 1 up, at which a perfect member leaves no training row wrong."""
    rule, total = learner.rule, sum(step.alpha for step in rounds)
    needed = total
    if rule.n_classes:
        rows = learner.rows
        # This leaves the totals as a monitor of the training rows had them.
        tracker = ClassTracker(rows, rule, 0)
        for step in rounds:
            tracker.add(learner.visit(rows, step), step.alpha)
        vote = rule.scores(outputs[:1], 1.0)
        needed = tracker.largest_deficit() / (np.ptp(vote) or np.abs(vote).max())
    return max(1.0, float(needed) + 1e-9 * total)
