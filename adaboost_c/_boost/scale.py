"""The one scale between scores and probabilities that gives the least log loss."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._tree.part import Part
from .._tree.rows import Rows
from .dataset import Counted
from .rules import Rule

#: The scale stays within this factor of the algorithm's own. It is never 0 or less, which would
#: make another class the most probable than the one predicted.
REACH = 1e9
MOST_STEPS = 60


def note_labels(part: Part, rows: Any, total_weight: float) -> None:
    """Keep these rows' labels and shares of the weight, as ``notes["totals"]`` will have them."""
    labels = part.target[rows]
    if part.weight is None:
        weights = np.full(len(labels), 1 / total_weight)
    else:
        weights = part.weight[rows] / total_weight
    if labels.ndim == 2:  # multi-label: each cell is a two-class case
        weights = np.repeat(weights / labels.shape[1], labels.shape[1])
    part.notes["labels"], part.notes["shares_of_weight"] = (
        np.asarray(labels, np.int32).ravel(),
        weights,
    )


def cases(part: Part) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.float64]]:
    """The totals, labels and weights, with a row for each case."""
    totals = part.notes["totals"]
    totals = totals.reshape(-1, 1) if part.target.ndim == 2 else totals
    return totals, part.notes["labels"], part.notes["shares_of_weight"]


def _log_loss(part: Part, scale: float, smoothing: float) -> NDArray[np.float64]:
    sums = part.team.map_arrays(_kernels.logistic.log_loss, cases(part), scale, smoothing)
    return np.add.reduce(sums)


def best_scale(rows: Rows, n_repeats: float, own: float, start: float) -> tuple[float, float]:
    """The best scale for the noted totals, and the mean loss there, by safeguarded Newton steps.

    Labels are trusted all but 1 / (n + 2), or rows without a mistake would want an endless scale.
    """
    smoothing, scale = 1 / (n_repeats + 2), start
    low, high, has_looked_low = own / REACH, own * REACH, False
    for _ in range(MOST_STEPS):
        loss, slope, curvature = rows.total(_log_loss, scale, smoothing).tolist()
        step = -slope / curvature if curvature > 0 else -math.copysign(math.inf, slope)
        if scale + step <= 0 and not has_looked_low:
            # Scores that are worse than none want no scale at all, which steps only creep up to.
            has_looked_low, (least, rise, _) = True, rows.total(_log_loss, own / REACH, smoothing)
            if rise >= 0:
                return own / REACH, float(least)
        if slope == 0 or high - low < 1e-9 * low:
            break
        if abs(step) < 2e-3 * scale:
            return scale + step, loss + slope * step / 2
        low, high = (scale, high) if slope < 0 else (low, scale)
        scale = min(max(scale + step, scale / 4), scale * 4)
        if not low < scale < high:
            scale = math.sqrt(low) * math.sqrt(high)
    return scale, loss


def _note_totals(part: Part, ensemble: Any, total_weight: float) -> None:
    present: Any = slice(None) if part.weight is None else part.present()
    matrix, n_jobs = part.matrix, part.team.size
    if (
        isinstance(matrix, np.ndarray)
        and part.weight is not None
        and 1.5 * len(present) < len(matrix)
    ):
        part.notes["totals"] = ensemble.totals(matrix[present], n_jobs)
    else:
        part.notes["totals"] = ensemble.totals(matrix, n_jobs)[present]
    note_labels(part, present, total_weight)


def fit_scale(counted: Counted, ensemble: Any, rule: Rule) -> tuple[float, float]:
    """The ensemble's best scale on these rows, and its mean loss there."""
    rows, own = counted.rows, rule.log_odds_scale
    rows.each(_note_totals, ensemble, rows.size()[1])
    return best_scale(rows, counted.n_repeats, own, own / max(1, rule.learning_rate))
