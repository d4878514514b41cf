"""Weighted medians that take one tree at a time, in logarithmic time a row.

Most of that time is spent waiting for memory. So a row's heaps hold only the numbers of votes,
which all rows that reach a leaf share.
"""

import numpy as np

from libc.stdint cimport UINT32_MAX, int32_t, uint32_t
from libc.stdlib cimport free

from .arrays cimport bytes_of
from .cpu cimport prefetch
from .state cimport Buffer, bits_of, reserve

cdef enum:
    RECENT_BITS = 12
    AHEAD = 8  # rows between a prefetch and its use

cdef struct Vote:
    double value, weight

# Greatest `sign * value` first. Its votes lie `step` apart, so two heaps can share a row.
cdef struct Heap:
    uint32_t *top
    Py_ssize_t step, size
    double sign
    const Vote *votes


cdef inline double key_at(Heap heap, Py_ssize_t at) noexcept nogil:
    return heap.sign * heap.votes[heap.top[at * heap.step]].value


cdef inline void rise(Heap heap, Py_ssize_t at, uint32_t vote) noexcept nogil:
    cdef double key = heap.sign * heap.votes[vote].value
    while at and key_at(heap, (at - 1) >> 1) < key:
        heap.top[at * heap.step] = heap.top[((at - 1) >> 1) * heap.step]
        at = (at - 1) >> 1
    heap.top[at * heap.step] = vote


cdef inline void hand_over(Heap *source, Heap *target) noexcept nogil:
    """Move the top vote across the median."""
    cdef uint32_t *top = source.top
    cdef uint32_t moved = top[0]
    cdef Py_ssize_t at = 0, child = 1, step = source.step
    source.size -= 1
    while child < source.size:
        child += key_at(source[0], child + 1) > key_at(source[0], child)
        top[at * step] = top[child * step]
        at, child = child, 2 * child + 1
    rise(source[0], at, top[source.size * step])
    # Only now: in a full row, the target's new place is the one that the source has just left.
    rise(target[0], target.size, moved)
    target.size += 1


cdef class RunningMedian:
    """Each row's median of the votes so far. ``capacity`` is the number of votes to expect."""

    cdef object heaps  # by row: votes up to the median from the front, others behind
    cdef object n_low, low_weight
    cdef Buffer votes
    cdef uint32_t recent[1 << RECENT_BITS]  # by a hash of its value, the last vote that was listed
    cdef Py_ssize_t n_trees
    cdef double weight

    def __init__(self, Py_ssize_t n_rows, Py_ssize_t capacity=16):
        # Odd, because rows a power of two apart would compete for the same lines of the cache.
        self.heaps = np.empty((n_rows, capacity | 1), np.uint32)
        self.n_low, self.low_weight = np.zeros(n_rows, np.int32), np.zeros(n_rows)

    def __dealloc__(self):
        free(self.votes.data)

    cdef object number(self, values, double weight):
        """List one tree's votes, and return each row's."""
        cdef size_t first = self.votes.size // sizeof(Vote), count = first
        cdef size_t n_rows = len(values), row
        if first + n_rows > UINT32_MAX:
            raise MemoryError("A running median can't hold so many different votes.")
        numbers = np.empty(n_rows, np.uint32)
        cdef const double *value = <const double *>bytes_of(values, 8 * n_rows, False)
        cdef uint32_t *out = <uint32_t *>bytes_of(numbers, 4 * n_rows, True)
        cdef Vote *votes = <Vote *>reserve(&self.votes, (first + n_rows) * sizeof(Vote))
        cdef uint32_t *slot
        for row in range(n_rows):
            slot = self.recent + (bits_of(value[row]) * 0x9E3779B97F4A7C15ULL >> 64 - RECENT_BITS)
            if not first <= slot[0] < count or votes[slot[0]].value != value[row]:
                votes[count], slot[0], count = Vote(value[row], weight), <uint32_t>count, count + 1
            out[row] = slot[0]
        self.votes.size = count * sizeof(Vote)
        return numbers

    def add(self, values, double weight):
        """Take one more tree's vote for each row, and return the medians."""
        cdef Py_ssize_t row, n_rows = len(self.heaps), n = self.n_trees
        if len(values) != n_rows or not 0 <= weight < 1e308:
            raise ValueError("Each row needs one vote, and the tree a weight of 0 or more.")
        if n == self.heaps.shape[1]:
            self.heaps = np.concatenate([self.heaps, self.heaps[:, :1], self.heaps], axis=1)
        numbers, medians = self.number(np.ascontiguousarray(values), weight), np.empty(n_rows)
        cdef Py_ssize_t capacity = self.heaps.shape[1]
        cdef uint32_t *first = <uint32_t *>bytes_of(self.heaps, 4 * n_rows * capacity, True)
        cdef int32_t *n_low = <int32_t *>bytes_of(self.n_low, 4 * n_rows, True)
        cdef double *low_weight = <double *>bytes_of(self.low_weight, 8 * n_rows, True)
        cdef const uint32_t *added = <const uint32_t *>bytes_of(numbers, 4 * n_rows, False)
        cdef double *out = <double *>bytes_of(medians, 8 * n_rows, True)
        cdef const Vote *votes = <const Vote *>self.votes.data
        cdef Heap low, high, chosen
        cdef double held, total = self.weight + weight
        cdef bint lower
        self.n_trees, self.weight = n + 1, total
        with nogil:
            for row in range(n_rows):
                if row + AHEAD < n_rows:
                    prefetch(first + AHEAD * capacity)
                    prefetch(first + AHEAD * capacity + n_low[row + AHEAD])
                    prefetch(first + (AHEAD + 1) * capacity - 1 - (n - n_low[row + AHEAD]))
                low = Heap(first, 1, n_low[row], 1, votes)
                high = Heap(first + capacity - 1, -1, n - low.size, -1, votes)
                lower = n == 0 or votes[added[row]].value < votes[first[0]].value
                chosen = low if lower else high
                rise(chosen, chosen.size, added[row])
                low.size += lower
                high.size += not lower
                held = low_weight[row] + weight * lower
                while 2 * held < total and high.size:
                    held += votes[high.top[0]].weight
                    hand_over(&high, &low)
                while 2 * (held - votes[first[0]].weight) >= total and low.size > 1:
                    held -= votes[first[0]].weight
                    hand_over(&low, &high)
                n_low[row], low_weight[row] = <int32_t>low.size, held
                out[row], first = votes[first[0]].value, first + capacity
        return medians
