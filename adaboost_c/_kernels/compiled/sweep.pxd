from .contest cimport Missing, Worker
from .gain cimport Target
from .window cimport Window

cdef struct OpenBin:
    # A bin that may hold the best split. The sums below it follow, one per plane.
    double bound, missing_left
    int target, feature, code
    Missing missing


cdef inline size_t open_bin_size(const Target *t) noexcept nogil:
    return sizeof(OpenBin) + t.n_planes * sizeof(double)


cdef int sweep_block(
    Worker *w, const Target *t, int block, const double *histogram, const Window *window,
    const unsigned char *allowed, bint has_inside,
) except -1 nogil
