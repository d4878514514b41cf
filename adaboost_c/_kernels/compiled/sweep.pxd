from .contest cimport Missing, Worker, floor_of
from .gain cimport Sweep, Target, box_reaches, has_two_classes
from .state cimport SQUARES, append, extent_of
from .window cimport Window

cdef struct OpenBin:
    # A bin that may hold the best split. The sums at its two edges follow, plane by plane.
    double bound, missing_left
    double weight  # of its own rows
    int target, feature, code
    Missing missing
    bint is_rounded  # its sums are, and so its upper edge is yet to be tried


cdef inline size_t open_bin_size(const Target *t) noexcept nogil:
    return sizeof(OpenBin) + 2 * t.n_planes * sizeof(double)


cdef inline double *lower_edge(const OpenBin *found) noexcept nogil:
    return <double *>(found + 1)


cdef inline double *upper_edge(const OpenBin *found, const Target *t) noexcept nogil:
    return <double *>(found + 1) + t.n_planes


cdef inline bint may_split(const Sweep *s, Py_ssize_t below) noexcept nogil:
    """Whether the bin holds anything, and a split inside it can leave enough rows each side."""
    cdef const Target *t = s.target
    cdef const double *count = s.left + t.n_channels * s.pitch + below
    if min(s.weight[below + s.stride], t.weight - s.weight[below]) < t.min_weight:
        return False
    if t.n_planes == t.n_channels:
        return t.criterion == SQUARES and s.weight[below + s.stride] > s.weight[below] or (
            s.weight[below + s.stride] - s.weight[below] > t.least_side / 64
        )
    return (
        count[s.stride] - count[0] > 1
        and count[s.stride] > t.min_rows
        and t.total[t.n_channels] - count[0] > t.min_rows
    )


cdef inline int open_bin(
    Worker *w, const Sweep *s, Py_ssize_t below, int feature, int code, Missing missing,
    double missing_left,
) except -1 nogil:
    cdef const Target *t = s.target
    cdef OpenBin *found = <OpenBin *>append(&w.bins, open_bin_size(t))
    cdef int plane
    found.bound, found.target = s.bound[below], <int>(t - w.targets)
    found.feature, found.code = feature, code
    found.weight = s.weight[below + s.stride] - s.weight[below]
    found.missing, found.missing_left, found.is_rounded = missing, missing_left, s.slack != NULL
    for plane in range(t.n_planes):
        lower_edge(found)[plane] = s.left[plane * s.pitch + below]
        upper_edge(found, t)[plane] = s.left[plane * s.pitch + below + s.stride]
    return 0


cdef inline const OpenBin *next_bin(const Worker *w, const OpenBin *found) noexcept nogil:
    """The first of a worker's bins, or the one after `found`; NULL at the end."""
    cdef const char *place = w.bins.data
    if found != NULL:
        place = <const char *>found + open_bin_size(w.targets + found.target)
    return <const OpenBin *>place if w.bins.size and place < w.bins.data + w.bins.size else NULL


cdef inline bint bound_reaches(const Worker *w, const OpenBin *found) noexcept nogil:
    cdef const Target *t = w.targets + found.target
    return found.bound >= floor_of(w, t) - t.tolerance


cdef inline bint reaches_floor(const Worker *w, const OpenBin *found) noexcept nogil:
    """The dearer test, which waits until every edge has raised the floor."""
    cdef const Target *t = w.targets + found.target
    return bound_reaches(w, found) and (
        not has_two_classes(t)
        or box_reaches(t, lower_edge(found), upper_edge(found, t), 1, floor_of(w, t) - t.tolerance)
    )


cdef inline bint is_still_open(const Worker *w, const OpenBin *found) noexcept nogil:
    cdef const double *extent = extent_of(w.data, found.feature, found.code)
    return bound_reaches(w, found) and (found.is_rounded or extent[0] < extent[1])


cdef int sweep_block(
    Worker *w, const Target *t, int block, const double *histogram, const Window *window,
    const unsigned char *allowed, bint has_inside,
) except -1 nogil
cdef int sweep_rounded(
    Worker *w, const Target *t, int block, const double *histogram
) except -1 nogil
