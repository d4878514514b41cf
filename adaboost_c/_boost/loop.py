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
    is_sampled = bool(settings.resample) or settings.weight_trim is not None
    n_rows = rows.size()[0] if is_sampled else 0
    rounds: list[Round] = []
    for index in range(settings.n_estimators):
        is_new = index >= len(earlier)
        if is_new:
            for draw in range(MOST_DRAWS if settings.resample else 1 + is_sampled):
                seed = (settings.seed + (index * MOST_DRAWS + draw) * 0xD1B54A32D192ED03) % 2**64
                # Where the heaviest rows alone teach nothing, the next draw takes them all.
                trim = None if draw else settings.weight_trim
                if is_sampled:
                    draw_sample(rows, rule, settings.resample, trim, n_rows, seed)
                member, outputs = learner.fit(seed, bool(settings.resample) or trim is not None)
                error = rule.judge(rows, outputs)
                if rule.is_useful(error, outputs):
                    break
            else:
                if index:
                    return rounds, "no_better_than_chance"
                _check_first_round(rule.n_classes, error)
            step = learner.record(member, outputs, rule.alpha(error), error)
            if index and rule.is_final(error, index):
                step = step._replace(alpha=_decisive_alpha(learner, rounds, outputs))
                learner.visit(rows, step)
        else:
            step = earlier[index]
            outputs = learner.visit(rows, step)
            error = rule.judge(rows, outputs)
        rounds.append(step)
        rule.update(rows, outputs, step.alpha)
        reason = monitor.observe(index, step, outputs, is_new)
        # A replayed tree may meet other rows than it was grown on.
        if rule.is_final(max(error, step.error), index):
            return rounds, "perfect_fit"
        if not index and not rule.is_useful(step.error, outputs):
            return rounds, "no_better_than_chance"
        if reason:
            return rounds, reason
    return rounds, "n_estimators"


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
