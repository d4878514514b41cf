"""Values to bin codes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..buffers import BYTE_CODES, LANES, Columns


def codes_of(columns: Columns, feature: int) -> NDArray[Any]:
    """A view of one feature's codes."""
    assert columns.bins is not None
    block, lane = divmod(int(columns.bins.feature_lane[feature]), LANES)
    if columns.n_categories[feature] >= BYTE_CODES:
        return columns.codes[block].view(np.uint16)[:, 0]
    return columns.codes[block, :, lane]


def bin_rows(columns: Columns, start: int, stop: int, part: int, parts: int) -> None:
    """Fill the codes and widen the extents for these rows, in one part of the blocks."""
    assert columns.bins is not None
    features = columns.bins.lane_feature[part::parts]
    for feature in features[features >= 0]:
        values = columns.matrix[columns.source[start:stop], feature].astype(np.float64)
        if columns.n_categories[feature]:
            codes_of(columns, feature)[start:stop] = np.nan_to_num(values + 1)
            continue
        codes = np.searchsorted(columns.bins.cuts[feature, 1:], values) + 1
        codes[np.isnan(values)] = 0
        codes_of(columns, feature)[start:stop] = codes
        extents = columns.extents[feature]
        if not codes.all():
            extents[0, 0] = np.nan
        if columns.bins.measured[feature]:
            np.minimum.at(extents[:, 0], codes[codes > 0], values[codes > 0])
            np.maximum.at(extents[:, 1], codes[codes > 0], values[codes > 0])
