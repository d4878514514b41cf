"""Where bins end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.buffers import BYTE_CODES, GRID_SLOTS, SLOT_STEPS, Criterion, SplitRule
from .tree import threshold_between

#: Rows whose quantiles give the thresholds when ``max_bins`` is set.
QUANTILE_ROWS = 2**15
#: Rows sampled for each bin of an exact search.
ROWS_PER_CUT = 12
#: From 0 for bins of equal weight to 1 for bins as wide as sqrt(p (1 - p)) at quantile p.
TAPER = 0.8
#: With fewer rows, a grid's table takes longer to fill than it saves.
GRID_ROWS = 2**12


def spread_positions(total: int, count: int) -> NDArray[np.int64]:
    """Rising positions below ``total``, one in each of ``count`` strata, in no periodic pattern."""
    if total <= count:
        return np.arange(total)
    steps = np.arange(count)
    return ((steps + steps * 0.6180339887498949 % 1) * (total / count)).astype(np.int64)


def exact_codes(n_rows: int, n_features: int, n_channels: int, rule: SplitRule) -> int:
    """More bins mean fewer rows to scan, but more edges to score in every node.

    Bins stay open where the best gain is small: late in a fit of shallow trees, and with few
    features to choose from. Many channels make each edge dearer, and squared errors have looser
    bounds. The powers are fitted to times on 23 real and made sets.
    """
    lateness = (rule.rounds / 50) ** (0.2 / rule.depth)
    best = 4.3 * n_rows**0.5 * lateness / rule.depth**0.3 / n_features ** (1 / 6)
    best *= min(1, 12 / n_channels) ** 0.25
    fewest = 30 + 10 * rule.depth if rule.criterion == Criterion.SQUARES else 26
    return min(BYTE_CODES, max(fewest, round(best)))


def search_cuts(
    sample: NDArray[Any], n_codes: int, is_all: bool = False
) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """Cuts for an exact search, and whether each feature has repeated values.

    ``sample`` is (features, rows), and is sorted in place. The cuts decide only the search's speed.
    Bins narrow towards both ends, where a bound is loosest, and a common value gets a bin of its
    own, which never needs a scan. Unused cuts are infinite.
    """
    sample.sort(axis=1)
    n_cuts = n_codes - 2
    rises = sample[:, 1:] > sample[:, :-1]
    n_rises, n_values = rises.sum(axis=1), (sample == sample).sum(axis=1)
    cuts = np.full((len(sample), n_cuts), np.inf)
    if len(many := np.flatnonzero(n_rises > n_cuts - 2)):
        even = np.arange(1, n_cuts + 1) / (n_cuts + 1)
        levels = even + TAPER * (np.square(np.sin(even * (np.pi / 2))) - even)
        places = (levels * n_values[many, None]).astype(np.intp)
        picks = sample[many[:, None], places].astype(np.float64)
        again = picks[:, 1:] == picks[:, :-1]
        if again.any():
            picks[:, 1:][again] = np.nextafter(picks[:, 1:][again], -np.inf)
            picks[:, 2:][again[:, 1:] & again[:, :-1]] = np.inf
            picks.sort(axis=1)
        cuts[many], rises[many] = picks, False
    if len(few := np.flatnonzero((n_rises <= n_cuts - 2) & (n_values > 0))):
        features, places = np.divmod(np.flatnonzero(rises), max(1, rises.shape[1]))
        ranks = np.arange(len(features)) - np.searchsorted(features, features)
        cuts[features, ranks] = sample[features, places]
    if len(few) and not is_all:
        # Values that the sample missed mustn't join the commonest, which is the median if any is.
        median = sample[few, n_values[few] // 2].astype(np.float64)
        cuts[few, -1] = np.nextafter(median, -np.inf)
        cuts[few, -2] = np.where(median == sample[few, n_values[few] - 1], median, np.inf)
        cuts[few] = np.sort(cuts[few], axis=1)
    return cuts, n_rises < 0.97 * (n_values - 1)


def snap_to_grids(cuts: NDArray[np.float64], eligible: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Move evenly spread features' cuts to a grid, in place, and return ``Bins.grid_steps``.

    A value's bin is then one look-up, not a search.
    """
    with np.errstate(all="ignore"):
        span = cuts[:, -1:] - cuts[:, :1]
        per_unit = np.ldexp(0.5, np.frexp(GRID_SLOTS * 0.87 / span)[1])
        slots = np.rint(cuts * per_unit)
        again = slots[:, 1:] == slots[:, :-1]
        fits = (np.abs(slots).max(axis=1) < 2**40) & (np.abs(np.log2(span[:, 0])) < 500)
        eligible = eligible & fits & (3 * again.sum(axis=1) < cuts.shape[1])
        slots[:, 1:][again] = np.inf
        cuts[eligible] = np.sort(((slots + 0.5 / SLOT_STEPS) / per_unit)[eligible], axis=1)
        return np.where(eligible, per_unit[:, 0] * SLOT_STEPS, 0)


def quantile_thresholds(
    values: NDArray[Any], max_bins: int, repeats: NDArray[Any] | None = None
) -> NDArray[np.float64]:
    """The thresholds of at most ``max_bins`` bins with about equally many of these values."""
    if repeats is None:
        distinct, counts = np.unique(values[values == values], return_counts=True)
    else:
        kept = (values == values) & (repeats > 0)
        distinct, which = np.unique(values[kept], return_inverse=True)
        counts = np.bincount(which, repeats[kept])
    ends = np.arange(len(distinct) - 1)
    if len(distinct) > max_bins:
        # A common value can use only one bin, so the others share those that it would span.
        heaviest = np.sort(counts)[: -max_bins - 1 : -1]
        sizes = (counts.sum() - heaviest.cumsum() + heaviest) / np.arange(max_bins, 0, -1)
        reached = np.minimum(counts, sizes.min()).cumsum()
        levels = np.arange(1, max_bins) * (reached[-1] / max_bins) - 1e-6
        ends = np.unique(np.minimum(np.searchsorted(reached, levels), len(distinct) - 2))
    distinct = distinct.astype(np.float64)
    return threshold_between(distinct[ends], distinct[ends + 1])
