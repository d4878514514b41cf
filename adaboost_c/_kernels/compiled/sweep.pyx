"""Scoring a block's bin edges from its histogram, and listing the bins worth a look inside."""

from libc.math cimport fabs
from libc.string cimport memcpy

from .categories cimport search_categories
from .contest cimport (
    MISSING_LEFT,
    MISSING_RIGHT,
    NONE_MISSING,
    Missing,
    Worker,
    floor_of,
    is_valid,
    lay_out,
    offer,
    score,
)
from .gain cimport Sweep, Target, weight_of
from .scan cimport has_missing
from .state cimport LANES, SQUARES, append, cut_of, extent_of, has_wide_codes
from .vectors cimport add_two


cdef inline void lay_prefixes(Sweep *s, const double *histogram, bint missing_left) noexcept nogil:
    """Split `code * LANES + lane` follows that code."""
    cdef double running[LANES]
    cdef const double *cells
    cdef double *left
    cdef Py_ssize_t i, count = s.count
    cdef int plane, lane
    for plane in range(s.target.n_planes):
        cells, left = histogram + s.target.channel[plane] * count, s.left + plane * s.pitch
        for lane in range(LANES):
            running[lane] = left[lane] = cells[lane] if missing_left else 0
        i = LANES
        while i < count:
            for lane in range(LANES // 2):
                add_two(running + 2 * lane, cells + i + 2 * lane)
                memcpy(left + i + 2 * lane, running + 2 * lane, 2 * sizeof(double))
            i += LANES


cdef inline bint may_split(const Sweep *s, Py_ssize_t below) noexcept nogil:
    """Whether the bin holds anything, and a split inside it can leave enough rows each side."""
    cdef const Target *t = s.target
    cdef const double *count = s.left + t.n_channels * s.pitch + below
    if min(s.weight[below + LANES], t.weight - s.weight[below]) < t.min_weight:
        return False
    if t.n_planes == t.n_channels:
        return t.criterion == SQUARES and s.weight[below + LANES] > s.weight[below] or (
            s.weight[below + LANES] - s.weight[below] > t.least_side / 64
        )
    return (
        count[LANES] - count[0] > 1
        and count[LANES] > t.min_rows
        and t.total[t.n_channels] - count[0] > t.min_rows
    )


cdef inline bint too_straight(
    const Sweep *s, Py_ssize_t below, double bend, double floor
) noexcept nogil:
    """Whether two classes are so evenly mixed along a bin that Gini can't reach the floor in it.

    The box bound allows for all of one class coming first. A scan measures how far one class
    really gets ahead, and reweighting can only add its wear to that.
    """
    cdef const double *a = s.left + below
    cdef const double *b = a + s.pitch
    cdef double weight = s.target.weight, total_a = s.target.total[0], total_b = s.target.total[1]
    cdef double lower = s.weight[below], upper = s.weight[below + LANES]
    cdef double excess = (
        max(fabs(b[0] * total_a - a[0] * total_b), fabs(b[LANES] * total_a - a[LANES] * total_b))
        + bend * min((b[LANES] - b[0]) * total_a, (a[LANES] - a[0]) * total_b)
    )
    return 2 * excess * excess < floor * weight * min(
        lower * (weight - lower), upper * (weight - upper)
    ) and floor > 0


cdef inline Py_ssize_t greatest_at(const double *gains, Py_ssize_t count) noexcept nogil:
    cdef double greatest[LANES]
    cdef Py_ssize_t i, best = 0
    cdef int lane
    memcpy(greatest, gains, sizeof(greatest))
    for i in range(1, count // LANES):
        for lane in range(LANES):
            greatest[lane] = max(greatest[lane], gains[i * LANES + lane])
    for lane in range(LANES):
        best = lane if greatest[lane] > greatest[best] else best
    i = best
    while i + LANES < count and gains[i] < greatest[best]:
        i += LANES
    return i


cdef int sweep_side(
    Worker *w, Sweep *s, const int *features, const Missing *missing, const double *missing_left,
    bint has_inside,
) except -1 nogil:
    cdef const Target *t = s.target
    cdef const double *extent
    cdef OpenBin *found
    cdef Py_ssize_t i
    cdef int lane, code, plane
    score(w, s, has_inside)
    cdef double floor = s.floor, bend
    if s.gain_reaches:
        # Starting from the best edge spares offering each one on the climb to it.
        i = LANES + greatest_at(s.gain + LANES, s.count - LANES)
        lane = i & (LANES - 1)
        if features[lane] >= 0 and is_valid(s, i, missing_left[lane]):
            floor = max(floor, s.gain[i] - t.tolerance)
    for i in range(LANES, s.count if s.gain_reaches else 0):
        if s.gain[i] >= floor:
            lane, code = i & (LANES - 1), <int>(i // LANES)
            if features[lane] >= 0 and is_valid(s, i, missing_left[lane]):
                offer(w, s, i, features[lane], missing[lane], cut_of(w.data, features[lane], code))
                floor = max(floor, floor_of(w, t))
    floor -= t.tolerance
    for i in range(s.count - LANES if s.bound_reaches else 0):
        if s.bound[i] >= floor and features[i & (LANES - 1)] >= 0:
            lane, code = i & (LANES - 1), <int>(i // LANES) + 1
            if w.straight_until != NULL:
                bend = w.straight_until[<Py_ssize_t>features[lane] * w.data.n_codes + code]
                if too_straight(s, i, 1 + w.rows.wear - bend, floor):
                    continue
            extent = extent_of(w.data, features[lane], code)
            if extent[0] < extent[1] and may_split(s, i):
                found = <OpenBin *>append(&w.bins, open_bin_size(t))
                found[0] = OpenBin(
                    s.bound[i], missing_left[lane], <int>(t - w.targets), features[lane], code,
                    missing[lane],
                )
                for plane in range(t.n_planes):
                    (<double *>(found + 1))[plane] = s.left[plane * s.pitch + i]
    return 0


cdef int sweep_block(
    Worker *w, const Target *t, int block, const double *histogram, const unsigned char *allowed,
    bint has_inside,
) except -1 nogil:
    cdef Py_ssize_t cells = w.data.block_bins[block] * LANES
    cdef int features[LANES]
    cdef Missing missing[LANES]
    cdef double missing_left[LANES]
    cdef double *sums
    cdef bint any_numeric = False, any_missing = False
    cdef int lane, feature, plane, step
    cdef Sweep s
    for lane in range(LANES):
        feature = w.data.lane_feature[block * LANES + lane]
        features[lane], missing[lane], missing_left[lane] = -1, NONE_MISSING, 0
        if feature < 0 or allowed != NULL and not allowed[feature]:
            continue
        if w.data.n_categories[feature]:
            step = 1 if has_wide_codes(w.data, feature) else LANES
            search_categories(w, t, feature, histogram + lane, cells, step)
        else:
            features[lane], any_numeric = feature, True
    if not any_numeric:
        return 0
    lay_out(&s, &w.coarse, t, cells, LANES)
    for lane in range(LANES):
        # Binning leaves a NaN in the extent of code 0 if the feature has missing values.
        if features[lane] >= 0 and not extent_of(w.data, features[lane], 0)[0] > 0:
            sums = s.left
            for plane in range(t.n_planes):
                sums[plane] = histogram[t.channel[plane] * cells + lane]
            if has_missing(t, sums, 1):
                missing[lane], any_missing = MISSING_RIGHT, True
    lay_prefixes(&s, histogram, False)
    sweep_side(w, &s, features, missing, missing_left, has_inside)
    if any_missing:
        lay_prefixes(&s, histogram, True)
        for lane in range(LANES):
            features[lane] = features[lane] if missing[lane] == MISSING_RIGHT else -1
            missing[lane], missing_left[lane] = MISSING_LEFT, weight_of(t, s.left + lane, s.pitch)
        sweep_side(w, &s, features, missing, missing_left, has_inside)
    return 0
