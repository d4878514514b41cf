cimport cython

from .contest cimport Worker
from .gain cimport Target
from .histogram cimport Histograms
from .scan cimport Stray
from .state cimport Buffer, Data, Rows
from .sweep cimport OpenBin

cdef struct Path:
    # A Stray for each channel follows.
    Py_ssize_t tree, node
    double weight


@cython.final
cdef class Paths:
    cdef Histograms histograms
    cdef const Data *data
    cdef const Rows *rows
    cdef Py_ssize_t tree
    # Within a tree: a Path per feature and code.
    cdef bint deeper
    cdef Buffer of_nodes
    # From tree to tree. Two arrays like the root's histogram: that as it was last seen, and how far
    # each channel strays, as a share of that. A block's are good if its stamp is the present one.
    cdef bint follows_root
    cdef Buffer root_sums, root_strays, stamps
    cdef Py_ssize_t stamp, n_reweighted, n_given
    cdef double root_weight, last_weight

    cdef int begin(self, bint deeper) except -1
    cdef int follow_root(self, Worker *w, int block, const double *histogram) except -1 nogil
    cdef Path *path_of(self, const OpenBin *found) noexcept nogil
    cdef Py_ssize_t root_cell(self, const OpenBin *found, Py_ssize_t *pitch) noexcept nogil
    cdef bint is_heaviest(self, const OpenBin *found) noexcept nogil
    cdef bint wants(self, const Target *t, const OpenBin *found) noexcept nogil
    cdef void note(self, const Target *t, const OpenBin *found, const Stray *strays) noexcept nogil
    cdef bint recall(self, const Target *t, const OpenBin *found, Stray *strays) noexcept nogil
    cdef int may_reach(self, Worker *w, const OpenBin *found) except -1 nogil
