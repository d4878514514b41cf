"""Scoring a block's bin edges from its histogram, and listing the bins worth a look inside."""

from libc.string cimport memcpy

from .categories cimport Planes, search_categories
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
from .gain cimport Sweep, Target, best_valid, weight_of
from .scan cimport has_missing
from .state cimport LANES, Data, cut_of, extent_of, has_wide_codes
from .vectors cimport add_two, first_reaching
from .window cimport Window

cdef double zeros[LANES]


cdef inline const double *plane_of(
    const Target *t, const double *histogram, Py_ssize_t cells, const Window *window, int plane
) noexcept nogil:
    return histogram + (t.channel[plane] if window == NULL else plane) * cells


cdef inline int code_of(const Window *window, Py_ssize_t cell) noexcept nogil:
    return <int>(cell // LANES) if window == NULL else (&window.codes[0][0])[cell]


cdef inline void lay_prefixes(
    Sweep *s, const double *histogram, Py_ssize_t size, const Window *window, bint missing_left
) noexcept nogil:
    """Split `bin * LANES + lane` follows that bin."""
    cdef double running[LANES]
    cdef const double *cells
    cdef const double *nothing = zeros
    cdef double *left
    cdef Py_ssize_t i, count = s.count
    cdef int plane, lane
    for plane in range(s.target.n_planes):
        cells, left = plane_of(s.target, histogram, size, window, plane), s.left + plane * s.pitch
        memcpy(running, cells if missing_left else nothing, sizeof(running))
        memcpy(left, running, sizeof(running))
        i = LANES
        while i < count:
            for lane in range(LANES // 2):
                add_two(running + 2 * lane, cells + i + 2 * lane)
                memcpy(left + i + 2 * lane, running + 2 * lane, 2 * sizeof(double))
            i += LANES


cdef int offer_edges(
    Worker *w, const Sweep *s, const Window *window, const int *features, const Missing *missing,
    const double *missing_left, double floor,
) except -1 nogil:
    cdef Py_ssize_t i = first_reaching(s.gain, LANES, s.count, floor)
    cdef int lane, code
    while i < s.count:
        lane, code = i & (LANES - 1), code_of(window, i)
        if code and features[lane] >= 0 and is_valid(s, i, missing_left[lane]):
            offer(w, s, i, features[lane], missing[lane], cut_of(w.data, features[lane], code))
            floor = max(floor, floor_of(w, s.target))
        i = first_reaching(s.gain, i + 1, s.count, floor)
    return 0


cdef int sweep_side(
    Worker *w, Sweep *s, const Window *window, const int *features, const Missing *missing,
    const double *missing_left, bint has_inside,
) except -1 nogil:
    cdef const Target *t = s.target
    cdef Py_ssize_t n_bins = s.count - LANES if has_inside else 0, i
    cdef bint ranked = window != NULL and window.ranked
    cdef double floor
    cdef int lane, code
    cdef Sweep edges = s[0]
    if not has_inside:  # only a bound needs the edge before the first bin
        edges.left, edges.gain, edges.weight = s.left + LANES, s.gain + LANES, s.weight + LANES
        edges.count -= LANES
    score(w, &edges, has_inside)
    if edges.gain_reaches:
        # Starting from the best edge spares offering each one on the climb to it.
        floor = max(edges.floor, best_valid(&edges) - t.tolerance)
        offer_edges(w, s, window, features, missing, missing_left, floor)
        if floor_of(w, t) < floor:  # that edge may not be used
            offer_edges(w, s, window, features, missing, missing_left, edges.floor)
    floor = floor_of(w, t) - t.tolerance
    i = first_reaching(s.bound, 0, n_bins, floor)
    while i < n_bins:
        lane, code = i & (LANES - 1), code_of(window, i + LANES)
        # A rank has several rows only if the next one is not used.
        if features[lane] >= 0 and code and not (ranked and code_of(window, i + 2 * LANES)):
            if may_split(s, i):
                open_bin(w, s, i, features[lane], code, missing[lane], missing_left[lane])
        i = first_reaching(s.bound, i + 1, n_bins, floor)
    return 0


cdef inline bint spans_inside(
    const Data *data, const Window *window, const int *features
) noexcept nogil:
    """Tied features may have several values only in a rare bin or two, which few nodes reach."""
    cdef const double *extent
    cdef int lane, own
    for lane in range(LANES):
        for own in range(1, window.n_bins if features[lane] >= 0 else 0):
            extent = extent_of(data, features[lane], window.codes[own][lane])
            if extent[0] < extent[1]:
                return True
    return False


cdef int sweep_block(
    Worker *w, const Target *t, int block, const double *histogram, const Window *window,
    const unsigned char *allowed, bint has_inside,
) except -1 nogil:
    """The histogram has the block's bins and every channel, unless it is a window's."""
    cdef Py_ssize_t cells = (w.data.block_bins[block] if window == NULL else window.n_bins) * LANES
    cdef int features[LANES]
    cdef Missing missing[LANES]
    cdef double missing_left[LANES]
    cdef double *sums
    cdef bint any_numeric = False, any_missing = False
    cdef int lane, feature, plane, step, to_left
    cdef Sweep s
    for lane in range(LANES):
        feature = w.data.lane_feature[block * LANES + lane]
        features[lane], missing[lane], missing_left[lane] = -1, NONE_MISSING, 0
        if feature < 0 or allowed != NULL and not allowed[feature]:
            continue
        if w.data.n_categories[feature]:
            step = 1 if has_wide_codes(w.data, feature) else LANES
            search_categories(w, t, feature, Planes(histogram + lane, cells, step))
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
                sums[plane] = plane_of(t, histogram, cells, window, plane)[lane]
            if has_missing(t, sums, 1):
                missing[lane], any_missing = MISSING_RIGHT, True
    has_inside = has_inside and (window == NULL or spans_inside(w.data, window, features))
    if not (any_missing or has_inside) and s.count > LANES:
        s.count -= LANES  # the last edge has every row on its left
    for to_left in range(1 + any_missing):
        lay_prefixes(&s, histogram, cells, window, to_left)
        for lane in range(LANES if to_left else 0):
            features[lane] = features[lane] if missing[lane] == MISSING_RIGHT else -1
            missing[lane], missing_left[lane] = MISSING_LEFT, weight_of(t, s.left + lane, s.pitch)
        sweep_side(w, &s, window, features, missing, missing_left, has_inside)
    return 0


cdef int sweep_rounded(
    Worker *w, const Target *t, int block, const double *histogram
) except -1 nogil:
    """Offer no edge. The best is sure to gain so much, and the bin before it stays open."""
    cdef Py_ssize_t cells = w.data.block_bins[block] * LANES, i
    cdef double floor
    cdef int feature
    cdef Sweep s
    lay_out(&s, &w.coarse, t, cells, LANES)
    s.slack = w.rounding.slack
    lay_prefixes(&s, histogram, cells, NULL, False)
    score(w, &s, True)
    w.best[0] = max(w.best[0], best_valid(&s) - t.tolerance)
    floor = floor_of(w, t) - t.tolerance
    i = first_reaching(s.bound, 0, cells - LANES, floor)
    while i < cells - LANES:
        feature = w.data.lane_feature[block * LANES + i % LANES]
        if feature >= 0:
            open_bin(w, &s, i, feature, code_of(NULL, i + LANES), NONE_MISSING, 0)
        i = first_reaching(s.bound, i + 1, cells - LANES, floor)
    return 0
