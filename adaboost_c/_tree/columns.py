"""Laying features out for the kernels."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.matrix import Matrix, SparseMatrix
from .._kernels.buffers import BYTE_CODES, LANES, Bins, Columns
from .._threads import Team

#: Cells binned between two chances for Ctrl-C.
CHUNK_CELLS = 2**24
#: A sparse matrix with at most this many cells to a stored value, and in all, is made dense.
DENSE_CELLS_A_VALUE, MOST_DENSE_CELLS = 6, 2**24


def plan_bins(
    inner_cuts: NDArray[np.float64],
    n_categories: NDArray[np.int32],
    exact: bool,
    measured: Any = True,
    grid_steps: Any = 0.0,
) -> Bins:
    """Put features of one kind, and with about as many bins, in the same blocks."""
    n_cuts = np.where(n_categories, 0, np.count_nonzero(inner_cuts < np.inf, axis=1))
    most = int(n_cuts.max())
    cuts = np.full((len(n_cuts), 1 << (most + 1).bit_length()), np.inf)
    cuts[:, 0] = -np.inf
    cuts[:, 1 : most + 1] = inner_cuts[:, :most]
    wide = n_categories >= BYTE_CODES
    n_bins = np.where(n_categories, n_categories + 1, n_cuts + 2)
    n_bins[wide] = -(-n_bins[wide] // LANES)

    feature_lane, start = np.empty(len(n_bins), np.int32), 0
    for kind, step in ((n_categories == 0, 1), ((n_categories > 0) & ~wide, 1), (wide, LANES)):
        if len(features := np.flatnonzero(kind)):
            features = features[np.argsort(-np.frexp(n_bins[features] - 1)[1], kind="stable")]
            feature_lane[features] = start + step * np.arange(len(features))
            start += -(-step * len(features) // LANES) * LANES
    lane_feature = np.full((start // LANES, LANES), -1, np.int32)
    lane_feature.ravel()[feature_lane] = np.arange(len(n_bins))
    block_bins = np.append(n_bins, 0)[lane_feature].max(axis=1).astype(np.int32)
    measured, grid_steps = np.full(len(cuts), measured), np.full(len(cuts), grid_steps)
    return Bins(cuts, lane_feature, block_bins, feature_lane, measured, grid_steps, exact)


def build_columns(
    matrix: Matrix,
    source: NDArray[np.int32],
    n_categories: NDArray[np.int32],
    bins: Bins | None,
    team: Team,
) -> Columns:
    # Pages count only once they are used, and NumPy asks for large ones.
    order = np.empty((len(n_categories), len(source) if bins and bins.exact else 0), np.uint32)
    if bins is None:
        no_codes, no_extents = np.empty(0, np.uint8), np.empty(0)
        return Columns(matrix, source, n_categories, None, no_codes, no_extents, order)
    codes = np.zeros((len(bins.block_bins), len(source), LANES), np.uint8)
    extents = np.empty((*bins.cuts.shape, 2))
    extents[:, :, 0], extents[:, :, 1] = np.inf, -np.inf
    assumed = ~bins.measured
    extents[assumed, 1:, 0], extents[assumed, 1:, 1] = (
        bins.cuts[assumed, :-1],
        bins.cuts[assumed, 1:],
    )
    columns = Columns(matrix, source, n_categories, bins, codes, extents, order)
    _fill_codes(columns, team if codes.size >= 2**17 else Team(1))
    return columns


def _fill_codes(columns: Columns, team: Team) -> None:
    """Threads take blocks of features if those are many. Else they take rows."""
    (n_blocks, n_rows, _), bin_rows = columns.codes.shape, _kernels.binning.bin_rows
    n_shares = 1 if n_blocks >= 8 * team.size else team.size
    shares = [
        columns,
        *(replace(columns, extents=columns.extents.copy()) for _ in range(1, n_shares)),
    ]

    def fill(start: int, stop: int, part: int) -> None:
        if n_shares == 1:
            bin_rows(columns, start, stop, part, team.size)
        else:
            first, last = (start + (stop - start) * end // n_shares for end in (part, part + 1))
            bin_rows(shares[part], first, last, 0, 1)

    step = max(4096, CHUNK_CELLS // (n_blocks * LANES)) * n_shares
    for start in range(0, n_rows, step):
        team.run(partial(fill, start, min(start + step, n_rows)))
    for share in shares[1:]:
        for end, widest in enumerate((np.minimum, np.maximum)):
            widest(
                columns.extents[..., end], share.extents[..., end], out=columns.extents[..., end]
            )


def dense_if_quicker(matrix: SparseMatrix) -> Matrix:
    """Below the root, well filled columns are searched sooner as dense blocks."""
    n_rows, n_features = matrix.shape
    if n_rows * n_features > min(DENSE_CELLS_A_VALUE * len(matrix.data), MOST_DENSE_CELLS):
        return matrix
    dense = np.zeros(matrix.shape, matrix.data.dtype, order="F")
    dense[matrix.indices, np.repeat(np.arange(n_features), np.diff(matrix.indptr))] = matrix.data
    return dense


def coarsen(matrix: Matrix, thresholds: dict[int, NDArray[np.float64]]) -> Matrix:
    """Move each value up to its bin's threshold, for bins that byte codes can't serve.

    An exact search then cuts only there. In sparse columns, the bin of zero stays at zero.
    """
    is_dense = isinstance(matrix, np.ndarray)
    coarse: Any = np.array(matrix if is_dense else matrix.data, np.float64, order="F")
    for feature, inner in thresholds.items():
        ends = np.append(inner, np.inf)
        if isinstance(matrix, np.ndarray):
            values = coarse[:, feature]
        else:
            values = coarse[matrix.indptr[feature] : matrix.indptr[feature + 1]]
            ends[np.searchsorted(inner, 0)] = 0
        np.copyto(values, ends[np.searchsorted(inner, values)], where=values == values)
    return coarse if isinstance(matrix, np.ndarray) else replace(matrix, data=coarse)


def zero_ends(thresholds: dict[int, NDArray[np.float64]], n_features: int) -> NDArray[np.float64]:
    """The thresholds of the bins that ``coarsen`` leaves at zero."""
    ends = np.full(n_features, np.inf)
    for feature, inner in thresholds.items():
        ends[feature] = inner[inner >= 0].min(initial=np.inf)
    return ends
