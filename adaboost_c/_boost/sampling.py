"""Choosing the rows that a round trains on, and those held out of a fit.

Rows are laid end to end by group, then by part, then in their own order. That is the same line
however the data is partitioned, so the same rows are drawn.
"""

from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._threads import Team
from .._tree.part import Part
from .._tree.rows import Rows
from .rules import Rule

#: About this many of the uniform numbers come from one seed, so a part makes only its own.
DRAWS_A_SEED = 2**16
#: Weights are multiplied by this before their bits are compared, so that equal weights such as
#: 1/1024 don't lie on a boundary where rounding would part them.
OFF_BOUNDARY = 1.2345678901


def _starts(sizes: NDArray[Any]) -> NDArray[Any]:
    """Where each (part, group) starts within its group."""
    return sizes.cumsum(axis=0) - sizes


def _pick(part: Part, strata: list[Any], sizes: Any, wanted: Any, seed: int) -> NDArray[np.intp]:
    """This part's share of ``wanted[s]`` rows drawn without replacement from each stratum.

    Each cell of a stratum gives its due share, from its own seed, so a part draws only its own.
    """
    random, picked = np.random.default_rng(seed), [np.empty(0, np.intp)]
    starts = _starts(sizes)[part.index]
    for rows, start, size, count in zip(strata, starts, sizes.sum(axis=0), wanted, strict=True):
        start, size, count = int(start), int(size), int(count)
        offset, key = int(random.integers(max(size, 1))), int(random.integers(2**62))
        for low in range(start - start % DRAWS_A_SEED, start + len(rows), DRAWS_A_SEED):
            high = min(size, low + DRAWS_A_SEED)
            due = (high * count + offset) // size - (low * count + offset) // size
            drawn = np.random.default_rng([key, low]).choice(high - low, due, False, shuffle=False)
            ranks = drawn + (low - start)
            picked.append(rows[ranks[(ranks >= 0) & (ranks < len(rows))]])
    return np.concatenate(picked)


def _strata(part: Part, n_strata: int) -> list[NDArray[np.intp]]:
    present = part.present()
    if n_strata == 1:
        return [present]
    labels = part.target[present]
    ends = np.bincount(labels, minlength=n_strata).cumsum()
    return np.split(present[labels.argsort(kind="stable")], ends[:-1])


def _count_strata(part: Part, n_strata: int) -> list[int]:
    return [len(rows) for rows in _strata(part, n_strata)]


def keep_rows(part: Part, kept: NDArray[np.bool_]) -> Part:
    return part.with_weight(kept.astype(np.float64) if part.weight is None else part.weight * kept)


def _one_side(part: Part, held_out: bool, sizes: Any, wanted: Any, seed: int) -> Part:
    is_held = np.zeros(len(part.target), bool)
    is_held[_pick(part, _strata(part, len(wanted)), sizes, wanted, seed)] = True
    return keep_rows(part, is_held == held_out)


def hold_out(rows: Rows, n_strata: int, fraction: float, seed: int) -> tuple[Rows, Rows]:
    """Training and validation rows. Every stratum keeps a training row."""
    sizes = np.array(rows.each(_count_strata, n_strata))
    totals = sizes.sum(axis=0)
    wanted = np.diff(np.ceil(fraction * totals.cumsum() - 1e-9).astype(int), prepend=0)
    wanted = np.minimum(wanted, np.maximum(totals - 1, 0))
    if not wanted.any():
        raise ValueError(
            f"Early stopping can't hold any of these {totals.sum()} samples out. Pass X_val and "
            "y_val, or leave n_iter_no_change at None."
        )
    return (
        rows.derive(_one_side, False, sizes, wanted, seed),
        rows.derive(_one_side, True, sizes, wanted, seed),
    )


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
    part.notes["sample"][_pick(part, _eligible_strata(part), sizes, wanted, seed)] = 1


def _group_weights(part: Part) -> list[float]:
    """Also note the stripes: each one's rows, group, and stretch of its group's weight."""
    layout, stripes = part.layout, []
    totals = [0.0] * len(layout.channel_of)
    for first, last in pairwise(layout.stripe_start.tolist()):
        group, weight = layout.group[first], float(part.notes["eligible"][first:last].sum())
        stripes.append((slice(first, last), group, totals[group], weight))
        totals[group] += weight
    part.notes["stripes"] = stripes
    return totals


def _sorted_draws(team: Team, cells: list[int], n_cells: int, n_draws: int, seed: int) -> Any:
    """Of ``n_draws`` uniform numbers below ``n_cells``, those whose whole part is in ``cells``."""
    in_cell: Any = [n_draws]
    if n_cells > 1:
        in_cell = np.random.default_rng(seed).multinomial(n_draws, np.full(n_cells, 1 / n_cells))
    starts = list(accumulate((in_cell[cell] for cell in cells), initial=0))
    draws = np.empty(starts[-1] + 4)
    draws[-4:] = np.inf

    def fill(one: slice) -> None:
        for cell in cells[one]:
            # Sums of exponential gaps, scaled, are sorted uniform numbers.
            gaps = np.random.default_rng([seed, cell]).standard_exponential(in_cell[cell] + 1)
            _kernels.draws.join_gaps(gaps, cell, draws[starts[one.start] : starts[one.stop]])

    team.map_rows(fill, len(cells), 1)
    return draws


def _draw_by_weight(part: Part, weights: list[list[float]], n_draws: int, seed: int) -> None:
    """Count how many of ``n_draws`` uniform numbers hit each row's bucket."""
    line = list(accumulate(chain(*zip(*weights, strict=True)), initial=0.0))
    n_cells, group_start = n_draws // DRAWS_A_SEED + 1, line[part.index :: len(weights)]
    scale, eligible, cells = n_cells / line[-1], part.notes["eligible"], set[int]()
    stripes = []
    for rows, group, before, weight in part.notes["stripes"]:
        start = group_start[group] + before
        # The stripe's weight was summed in another order than its buckets' ends are.
        end = (start + weight) * (1 + 1e-6) * scale
        cells.update(range(min(int(start * scale), n_cells - 1), min(int(end) + 1, n_cells)))
        stripes.append((rows, start))
    draws = _sorted_draws(part.team, sorted(cells), n_cells, n_draws, seed)
    counts, factors = np.empty(len(eligible)), np.empty(len(eligible))

    def count(run: slice) -> None:
        for rows, start in (one for one in stripes if run.start <= one[0].start < run.stop):
            _kernels.draws.count_hits(eligible[rows], start, scale, draws, counts[rows])
            each = counts[rows] * (line[-1] / n_draws)
            np.divide(each, np.maximum(eligible[rows], 1e-300), out=factors[rows])

    part.team.map_rows(count, len(eligible))
    part.notes["draws"], part.notes["sample"] = counts, factors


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
        rows.each(_draw_by_weight, rows.each(_group_weights), rows.size()[0], seed)
