"""Weighted medians that take one tree at a time, in logarithmic time a row."""

import numpy as np

from .cpu cimport prefetch

cdef struct Vote:
    double value, weight

# Greatest value first. Its votes lie ``step`` apart, so two heaps can grow towards each other.
cdef struct Heap:
    Vote *top
    Py_ssize_t step, size


cdef inline void rise(Heap heap, Py_ssize_t at, Vote vote) noexcept nogil:
    while at and heap.top[((at - 1) >> 1) * heap.step].value < vote.value:
        heap.top[at * heap.step] = heap.top[((at - 1) >> 1) * heap.step]
        at = (at - 1) >> 1
    heap.top[at * heap.step] = vote


cdef inline void hand_over(Heap *source, Heap *target) noexcept nogil:
    """Move the top vote across the median. Values above the median are stored negated."""
    cdef Vote *top = source.top
    cdef Py_ssize_t at = 0, child = 1, step = source.step
    cdef Vote moved = Vote(-top.value, top.weight)
    source.size -= 1
    while child < source.size:
        child += top[(child + 1) * step].value > top[child * step].value
        top[at * step] = top[child * step]
        at, child = child, 2 * child + 1
    rise(source[0], at, top[source.size * step])
    # Only now: in a full row, the target's new place is the one that the source has just left.
    rise(target[0], target.size, moved)
    target.size += 1


cdef class RunningMedian:
    """Each row's median of the votes so far. ``capacity`` is the number of votes to expect."""

    cdef double[:, :, ::1] heaps  # by row: votes up to the median from the front, others behind
    cdef Py_ssize_t[::1] n_low
    cdef double[::1] low_weight
    cdef Py_ssize_t n_votes
    cdef double weight

    def __init__(self, Py_ssize_t n_rows, Py_ssize_t capacity=16):
        # Odd, because rows a power of two apart would compete for the same lines of the cache.
        self.heaps = np.empty((n_rows, capacity | 1, 2))
        self.n_low, self.low_weight = np.zeros(n_rows, np.intp), np.zeros(n_rows)

    def add(self, const double[:] votes, double weight):
        """Take one more tree's vote for each row, and return the medians."""
        cdef Py_ssize_t row, n_rows = self.heaps.shape[0], n = self.n_votes
        if votes.shape[0] != n_rows or not 0 <= weight < 1e308:
            raise ValueError("Each row needs one vote, and the tree a weight of 0 or more.")
        if n == self.heaps.shape[1]:
            full = self.heaps.base
            self.heaps = np.concatenate([full, full[:, :1], full], axis=1)
        medians = np.empty(n_rows)
        cdef double[::1] out = medians
        cdef Py_ssize_t capacity = self.heaps.shape[1]
        cdef Heap low, high, chosen
        cdef Vote *first
        cdef double held, total = self.weight + weight
        cdef bint lower
        self.n_votes, self.weight = n + 1, total
        with nogil:
            for row in range(n_rows):
                first = <Vote *> &self.heaps[row, 0, 0]
                if row + 8 < n_rows:
                    prefetch(first + 8 * capacity)
                    prefetch(first + 8 * capacity + self.n_low[row + 8])
                    prefetch(first + 9 * capacity - 1 - (n - self.n_low[row + 8]))
                low = Heap(first, 1, self.n_low[row])
                high = Heap(first + capacity - 1, -1, n - low.size)
                lower = n == 0 or votes[row] < first.value
                chosen = low if lower else high
                rise(chosen, chosen.size, Vote(votes[row] * (2 * lower - 1), weight))
                low.size += lower
                high.size += not lower
                held = self.low_weight[row] + weight * lower
                while 2 * held < total and high.size:
                    held += high.top.weight
                    hand_over(&high, &low)
                while 2 * (held - first.weight) >= total and low.size > 1:
                    held -= first.weight
                    hand_over(&low, &high)
                self.n_low[row], self.low_weight[row], out[row] = low.size, held, first.value
        return medians
