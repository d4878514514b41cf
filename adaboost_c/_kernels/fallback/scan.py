"""Trying every threshold of sorted columns, and the prefixes of ordered categories."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..buffers import CATEGORY_ORDERS, SHARE_STEPS, Criterion
from .gain import Sums, Target

#: Rounding grows with the number of terms in one sum.
LONGEST_SUM = 2**14


class Contender(NamedTuple):
    gain: float
    feature: int
    #: Whether missing values were put left on purpose; of tied splits, those come last.
    learned_left: bool
    position: float
    missing_left: bool
    #: Whether each category goes left.
    members: NDArray[np.bool_] | None = None


def running_sums(sums: Sums) -> Sums:
    for start in range(0, sums.shape[-1], LONGEST_SUM):
        part = sums[..., start : start + LONGEST_SUM]
        np.cumsum(part, axis=-1, out=part)
        if start:
            part += sums[..., start - 1 : start]
    return sums


def _near_best(target: Target, gains: Sums) -> Iterator[tuple[int, int]]:
    """The splits that could win: near the best, and better than those before them in a row."""
    bests = gains.max(axis=1)
    floor = max(bests.max(), target.least_gain) - target.tolerance
    for row in np.flatnonzero(bests >= floor):
        near = np.flatnonzero(gains[row] >= floor)
        records = np.maximum.accumulate(gains[row, near])
        for split in near[np.append(True, records[1:] > records[:-1])]:
            yield int(row), split


def scan_columns(
    target: Target, features: NDArray[Any], values: NDArray[Any], sums: Sums
) -> Iterator[Contender]:
    """``values`` is (features, m), sorted with NaN last. ``sums`` has planes first; it is spent."""
    missing = np.zeros((*sums.shape[:2], 1))
    tied = values[:, :-1] == values[:, 1:]
    gappy = np.isnan(values[:, -1])
    if gappy.any():
        blank = np.isnan(values)
        missing = sums.sum(axis=2, where=blank, keepdims=True)
        tied |= blank[:, :-1]
    if target.rule.counts_rows:
        learns = missing[-1, :, 0] > 0
    else:
        learns = target.weight_of(missing)[:, 0] > target.least_side
    left = running_sums(sums)[:, :, :-1]
    if not left.size:
        return
    gains = target.gains(left)
    gains[tied] = -np.inf
    for row, split in _near_best(target, gains):
        heavier = not learns[row] and target.is_heavier(left[:, row, split])
        yield Contender(gains[row, split], features[row], False, values[row, split], heavier)
    if learns.any():
        gains = target.gains(left + missing, target.weight_of(missing))
        gains[tied | ~learns[:, None]] = -np.inf
        for row, split in _near_best(target, gains):
            yield Contender(gains[row, split], features[row], True, values[row, split], True)


def _means(target: Target, sums: Sums) -> tuple[Sums, Sums]:
    """Each output's mean in each category, and its size in the node."""
    sums, total = sums[: target.n_channels], target.total[: target.n_channels]
    if target.by_class:
        kept = slice(1, None) if len(total) == 2 else slice(None)
        return sums[kept] / sums.sum(axis=0), total[kept]
    if target.criterion == Criterion.SQUARES:
        unit = np.maximum(total[1::3] + total[2::3], 1e-100) / total[::3].clip(target.least_side)
        means = (sums[2::3] - sums[1::3]) / sums[::3].clip(target.least_side)
        return means / unit[:, None], total[::3]
    return sums[1::2] / np.maximum(sums[::2] + sums[1::2], target.least_side), total[1::2]


def scan_categories(target: Target, feature: int, sums: Sums) -> Iterator[Contender]:
    """``sums`` is (planes, codes). Categories that the node lacks go where missing values do."""
    # What a histogram's rounding leaves of nothing would reorder light categories that tie.
    undusted = np.where(sums > target.least_side, sums, 0)
    present = np.flatnonzero(target.weight_of(undusted))
    if len(present) < 2:
        return
    means, sizes = _means(
        target, (sums if target.criterion == Criterion.SQUARES else undusted)[:, present]
    )
    outputs = np.argsort(-np.floor(sizes / target.weight * SHARE_STEPS + 0.5), kind="stable")
    keys = np.floor(means[outputs[:CATEGORY_ORDERS]] * SHARE_STEPS + 0.5).clip(-4e18, 4e18)
    orders = present[np.argsort(keys, axis=1, kind="stable")]
    left = sums[:, orders].cumsum(axis=2)[:, :, :-1]
    gains = target.gains(left)
    for turn, split in _near_best(target, gains):
        chosen = orders[turn, : split + 1]
        missing_left = 0 in chosen if present[0] == 0 else target.is_heavier(left[:, turn, split])
        members = np.full(sums.shape[1], missing_left)
        members[present] = False
        members[chosen] = True
        position = turn * len(members) + split
        yield Contender(gains[turn, split], feature, False, position, missing_left, members[1:])
