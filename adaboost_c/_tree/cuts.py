"""Where bins end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.buffers import BYTE_CODES
from .tree import threshold_between

#: Rows whose quantiles give the thresholds when ``max_bins`` is set.
QUANTILE_ROWS = 2**15
#: Rows sampled for each bin of an exact search.
ROWS_PER_CUT = 12


def spread_positions(total: int, count: int) -> NDArray[np.int64]:
    """Rising positions below ``total``, one in each of ``count`` strata, in no periodic pattern."""
    if total <= count:
        return np.arange(total)
    steps = np.arange(count)
    return ((steps + steps * 0.6180339887498949 % 1) * (total / count)).astype(np.int64)


def exact_codes(n_rows: int) -> int:
    """More bins mean fewer rows to scan, but more edges to score in every node."""
    return min(BYTE_CODES, max(16, 1 << (n_rows // 48).bit_length()))


def search_cuts(sample: NDArray[Any], n_codes: int) -> NDArray[np.float64]:
    """Cuts for an exact search, from a (features, rows) sample that is sorted in place.

    They decide only its speed. Bins narrow towards both ends, where a bound is loosest, and a
    common value gets a bin of its own, which never needs a scan. Unused cuts are infinite.
    """
    sample.sort(axis=1)
    n_cuts = n_codes - 2
    rises = sample[:, 1:] > sample[:, :-1]
    cuts = np.full((len(sample), n_cuts), np.inf)
    few = np.count_nonzero(rises, axis=1) <= n_cuts
    if not few.all():
        many = np.flatnonzero(~few)
        even = np.arange(1, n_cuts + 1) / (n_cuts + 1)
        levels = 0.25 * even + 0.75 * np.square(np.sin(even * (np.pi / 2)))
        n_values = np.count_nonzero(sample == sample, axis=1)[many, None]
        picks = sample[many[:, None], (levels * n_values).astype(np.intp)].astype(np.float64)
        again = picks[:, 1:] == picks[:, :-1]
        if again.any():
            picks[:, 1:][again] = np.nextafter(picks[:, 1:][again], -np.inf)
            picks[:, 2:][again[:, 1:] & again[:, :-1]] = np.inf
            picks.sort(axis=1)
        cuts[many] = picks
        rises[many] = False
    features, places = np.divmod(np.flatnonzero(rises), max(1, rises.shape[1]))
    ranks = np.arange(len(features)) - np.searchsorted(features, features)
    cuts[features, ranks] = sample[features, places]
    return cuts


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
