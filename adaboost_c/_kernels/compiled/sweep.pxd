from .contest cimport Missing, Worker, floor_of
from .gain cimport Target, box_reaches, has_two_classes
from .state cimport extent_of
from .window cimport Window

cdef struct OpenBin:
    # A bin that may hold the best split. The sums below it follow, one per plane.
    double bound, missing_left
    double upper[2]  # the first two planes' sums at its upper edge
    int target, feature, code
    Missing missing
    bint is_rounded  # its sums are, and so its upper edge is yet to be tried


cdef inline size_t open_bin_size(const Target *t) noexcept nogil:
    return sizeof(OpenBin) + t.n_planes * sizeof(double)


cdef inline bint is_still_open(const Worker *w, const OpenBin *found) noexcept nogil:
    """The dearer tests, which wait until every edge has raised the floor.

    A scan of the root measures a bin's bend, and reweighting can only add its wear to that.
    """
    cdef const Target *t = w.targets + found.target
    cdef double floor = floor_of(w, t) - t.tolerance, bend = 1
    cdef const double *extent = extent_of(w.data, found.feature, found.code)
    if found.bound < floor or not (found.is_rounded or extent[0] < extent[1]):
        return False
    if w.straight_until != NULL:
        bend += w.rows.wear
        bend -= w.straight_until[<Py_ssize_t>found.feature * w.data.n_codes + found.code]
    return not has_two_classes(t) or box_reaches(
        t, <const double *>(found + 1), &found.upper[0], bend, floor
    )


cdef int sweep_block(
    Worker *w, const Target *t, int block, const double *histogram, const Window *window,
    const unsigned char *allowed, bint has_inside,
) except -1 nogil
cdef int sweep_rounded(
    Worker *w, const Target *t, int block, const double *histogram
) except -1 nogil
