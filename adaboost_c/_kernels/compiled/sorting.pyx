"""A stable sort for the rows of one bin or small node, whose values are spread fairly evenly."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

cdef enum:
    SHORT = 20
    MOST_BUCKETS = 2048


cdef inline void insertion_sort(Entry *entries, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef Entry entry
    for i in range(1, count):
        if entries[i].key < entries[i - 1].key:
            entry, j = entries[i], i
            while j and entry.key < entries[j - 1].key:
                entries[j] = entries[j - 1]
                j -= 1
            entries[j] = entry


cdef void spread(Entry *entries, Entry *spare, Py_ssize_t count) noexcept nogil:
    """Deal the entries into buckets until each is short or of one key."""
    cdef uint32_t ends[MOST_BUCKETS]
    cdef uint64_t least = entries[0].key, greatest = least
    cdef uint64_t n_buckets = <uint64_t>min(2 * count, <Py_ssize_t>MOST_BUCKETS), bucket
    cdef uint32_t start = 0, size, longest = 0
    cdef Py_ssize_t i
    cdef int shift = 0, step = 32
    for i in range(count):
        least, greatest = min(least, entries[i].key), max(greatest, entries[i].key)
    if least == greatest:
        return
    while step:
        shift += step if (greatest - least) >> (shift + step - 1) >= n_buckets else 0
        step //= 2
    n_buckets = ((greatest - least) >> shift) + 1
    memset(ends, 0, n_buckets * sizeof(uint32_t))
    for i in range(count):
        ends[(entries[i].key - least) >> shift] += 1
    for bucket in range(n_buckets):
        size, ends[bucket] = ends[bucket], start
        start += size
        longest = max(longest, size)
    for i in range(count):
        bucket = (entries[i].key - least) >> shift
        spare[ends[bucket]] = entries[i]
        ends[bucket] += 1
    memcpy(entries, spare, count * sizeof(Entry))
    if longest > SHORT:
        start = 0
        for bucket in range(n_buckets):
            if ends[bucket] - start > SHORT:
                spread(entries + start, spare, ends[bucket] - start)
            start = ends[bucket]


cdef void sort_entries(Entry *entries, Py_ssize_t count) noexcept nogil:
    """Sort by key. The array needs room for twice `count` entries."""
    if count > SHORT:
        spread(entries, entries + count, count)
    insertion_sort(entries, count)
