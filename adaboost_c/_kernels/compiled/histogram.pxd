cimport cython

from .accumulate cimport Addition
from .contest cimport Worker
from .partition cimport Partition
from .reweight cimport Reweighter
from .state cimport Buffer

cdef enum Method:
    SKIP, READY, BUILD, UPDATE, SUBTRACT

cdef struct Plan:
    Method method
    bint needed  # by the cache or by a sibling, whatever the search itself wants
    double *kept  # the node's histogram of all blocks, if it has one
    bint in_integers
    int n_planes  # those that it has, which `planes_of` lists
    double drift  # a bound on its error, as a share of the node's weight


@cython.final
cdef class Histograms:
    cdef Partition partition
    cdef Reweighter reweighter
    cdef int n_planes, criterion, n_planned, first
    cdef bint counts_rows
    cdef Py_ssize_t most_unplanned  # the rows of a node that is never filled, as windows serve it
    cdef Worker *workers  # for their scratch
    cdef Py_ssize_t trees, most_cells, size, spare_budget
    cdef Buffer plan_buffer, block_start, root_drift, owned, unused, plane_lists, units

    cdef Plan *plan_of(self, int node) noexcept nogil
    cdef double *take(self) except? NULL
    cdef double *units_of(self, int node) noexcept nogil
    cdef double plan_units(self, int node, double n_rows) noexcept nogil
    cdef int plan_root(self, bint keep) except -1
    cdef int plan_pair(self, int left, const bint *wanted, bint keep) except -1
    cdef int plan(self, int first, int last, const bint *wanted, bint keep) except -1
    cdef double rows_to_add(self, int node) noexcept nogil
    cdef int release(self, int first, int last) except -1
    cdef int in_order(self, int node) noexcept nogil
    cdef double *fill(self, int node, int block, Buffer *scratch) except NULL nogil
    cdef double *place(self, int node, int block, Buffer *scratch) noexcept nogil
    cdef int begin(self, Addition *a, int node, int block, Buffer *scratch) except -1 nogil
    cdef void build(self, Addition *a, int node) noexcept nogil
    cdef void add_changes(self, Addition *a, int first, int last) noexcept nogil
    cdef double *of_changes(self, int block, Buffer *scratch) except NULL nogil
    cdef void update(self, Addition *a, int first, int last) noexcept nogil
    cdef void subtract(self, Addition *a, int node, Buffer *scratch) noexcept nogil
    cdef int share_update(self, Worker *workers) except -1
    cdef int update_part(self, int part) except -1 nogil
