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
#: The bits of a weight that trimming compares, in digits that are settled one after another.
DIGIT_BITS = 11, 10, 10
KEY_BITS = sum(DIGIT_BITS)


def _note_weights(part: Part, rule: Rule) -> None:
    part.notes["eligible"] = np.ascontiguousarray(rule.row_weights(part))


def _weigh_digits(part: Part, prefix: int, shift: int, width: int) -> NDArray[Any]:
    """The weight in each value of ``width`` bits from ``shift`` up, among keys with this prefix."""
    if shift + width == KEY_BITS:
        weights = part.notes["eligible"]
        keys = part.notes["keys"] = (weights * OFF_BOUNDARY).view(np.int64) >> 63 - KEY_BITS
        digits = keys >> shift
    else:
        keys, weights = part.notes["undecided"]
        (within,) = (keys >> shift + width == prefix).nonzero()
        keys, weights = keys.take(within), weights.take(within)
        digits = keys >> shift & (1 << width) - 1
    part.notes["undecided"] = keys, weights
    return np.bincount(digits, weights, 1 << width)


def _drop_lighter(part: Part, least_key: int) -> None:
    heavy = part.notes["sample"] = (part.notes.pop("keys") >= least_key).astype(np.float64)
    part.notes["eligible"] = part.notes["eligible"] * heavy


def _trim(rows: Rows, share: float) -> None:
    """Keep the heaviest rows that hold this share, and those that tie with them to six digits."""
    prefix, shift, needed = 0, KEY_BITS, None
    for width in DIGIT_BITS:
        shift -= width
        above = rows.total(_weigh_digits, prefix, shift, width)[::-1].cumsum()
        needed = share * above[-1] * (1 - 1e-12) if needed is None else min(needed, above[-1])
        step = int(above.searchsorted(needed))
        needed -= above[step - 1] if step else 0
        prefix = prefix << width | len(above) - 1 - step
    rows.each(_drop_lighter, prefix)


def _group_sizes(part: Part) -> list[int]:
    """Also note each group's eligible rows."""
    (rows,) = (part.notes["eligible"] > 0).nonzero()
    ends = rows.searchsorted(part.group_start).tolist()
    part.notes["strata"] = [rows[start:stop] for start, stop in pairwise(ends)]
    return [stop - start for start, stop in pairwise(ends)]


def _draw_balanced(part: Part, sizes: Any, seed: int) -> None:
    totals = sizes.sum(axis=0)
    wanted = np.minimum(totals, totals[totals > 0].min())
    part.notes["sample"] = np.zeros(len(part.source))
    part.notes["sample"][pick(part, part.notes.pop("strata"), sizes, wanted, seed)] = 1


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
