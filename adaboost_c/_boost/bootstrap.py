"""Drawing rows by weight, with replacement.

The rows' weights are laid end to end by group, then by part, then in their own order. That is the
same line however the data is partitioned, so the same rows are drawn.
"""

from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from .. import _kernels
from .._threads import Team
from .._tree.part import Part
from .._tree.rows import Rows
from .strata import DRAWS_A_SEED


def draw_by_weight(rows: Rows, seed: int) -> None:
    """Draw as many rows as there are, by ``notes["eligible"]``. Fill in "draws" and "sample"."""
    rows.each(_count_draws, rows.each(_group_weights), rows.size()[0], seed)


def _group_weights(part: Part) -> list[float]:
    """Also note the stripes: each one's rows, group, and stretch of its group's weight."""
    layout, eligible, stripes = part.layout, part.notes["eligible"], []
    totals = [0.0] * len(layout.channel_of)
    weights = np.add.reduceat(eligible, layout.stripe_start[:-1]).tolist()
    for (first, last), weight in zip(pairwise(layout.stripe_start.tolist()), weights, strict=True):
        group = layout.group.item(first)
        stripes.append((slice(first, last), group, totals[group], weight))
        totals[group] += weight
    part.notes["stripes"] = stripes
    return totals


def _sorted_draws(team: Team, cells: list[int], n_cells: int, n_draws: int, seed: int) -> Any:
    """Of ``n_draws`` uniform numbers below ``n_cells``, those whose whole part is in ``cells``."""
    in_cell: Any = [n_draws]
    if n_cells > 1:
        in_cell = np.random.default_rng(seed).multinomial(n_draws, np.full(n_cells, 1 / n_cells))
    starts = list(accumulate([in_cell[cell] for cell in cells], initial=0))
    draws = np.empty(starts[-1])

    def fill(one: slice) -> None:
        for cell in cells[one]:
            # Sums of exponential gaps, scaled, are sorted uniform numbers.
            gaps = np.random.default_rng([seed, cell]).standard_exponential(in_cell[cell] + 1)
            _kernels.draws.join_gaps(gaps, cell, draws[starts[one.start] : starts[one.stop]])

    team.map_rows(fill, len(cells), 1)
    return draws


def _count_draws(part: Part, weights: list[list[float]], n_draws: int, seed: int) -> None:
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
    count_hits, unit = _kernels.draws.count_hits, line[-1] / n_draws

    def count(run: slice) -> None:
        for rows, start in stripes:
            if run.start <= rows.start < run.stop:
                count_hits(eligible[rows], start, scale, draws, unit, counts[rows], factors[rows])

    part.team.map_rows(count, len(eligible))
    part.notes["draws"], part.notes["sample"] = counts, factors
