"""Choosing the rows that a round trains on."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._tree.part import Part
from .._tree.rows import Rows
from .bootstrap import draw_by_weight
from .rules import Rule
from .strata import pick

#: Weights are multiplied by this before their bits are compared, so that equal weights such as
#: 1/1024 don't lie on a boundary where rounding would part them.
OFF_BOUNDARY = 1.2345678901


def _weight_digits(part: Part, prefix: int, shift: int) -> NDArray[Any]:
    """The weight in each value of the 16 bits from ``shift`` up, among rows with this prefix."""
    weights = part.notes["eligible"]
    keys = (weights * OFF_BOUNDARY).view(np.int64) >> shift
    within = keys >> 16 == prefix
    return np.bincount(keys[within] & 0xFFFF, weights[within], 2**16)


def _note_weights(part: Part, rule: Rule) -> None:
    part.notes["eligible"] = np.ascontiguousarray(rule.row_weights(part))


def _drop_lighter(part: Part, least_key: int) -> None:
    weights = part.notes["eligible"]
    heavy = (weights * OFF_BOUNDARY).view(np.int64) >> 32 >= least_key
    part.notes["eligible"], part.notes["sample"] = weights * heavy, heavy.astype(np.float64)


def _trim(rows: Rows, share: float) -> None:
    """Keep the heaviest rows that hold this share, and those that tie with them to six digits."""
    prefix, needed = 0, None
    for shift in (48, 32):
        above = rows.total(_weight_digits, prefix, shift)[::-1].cumsum()
        needed = share * above[-1] * (1 - 1e-12) if needed is None else min(needed, above[-1])
        step = int(np.searchsorted(above, needed))
        needed -= above[step - 1] if step else 0
        prefix = prefix << 16 | 0xFFFF - step
    rows.each(_drop_lighter, prefix)


def _eligible_strata(part: Part) -> list[NDArray[np.intp]]:
    weights = part.notes["eligible"]
    return [
        start + np.flatnonzero(weights[start:stop]) for start, stop in pairwise(part.group_start)
    ]


def _group_sizes(part: Part) -> list[int]:
    return [len(rows) for rows in _eligible_strata(part)]


def _draw_balanced(part: Part, sizes: Any, seed: int) -> None:
    totals = sizes.sum(axis=0)
    wanted = np.minimum(totals, totals[totals > 0].min())
    part.notes["sample"] = np.zeros(len(part.source))
    part.notes["sample"][pick(part, _eligible_strata(part), sizes, wanted, seed)] = 1


def draw_sample(
    rows: Rows, rule: Rule, resample: bool | str, trim: float | None, seed: int
) -> None:
    """Leave in ``notes["sample"]`` what each row's values are multiplied by for this round."""
    rows.each(_note_weights, rule)
    if trim is not None:
        _trim(rows, trim)
    if resample == "balanced":
        rows.each(_draw_balanced, np.array(rows.each(_group_sizes)), seed)
    elif resample:
        draw_by_weight(rows, seed)
