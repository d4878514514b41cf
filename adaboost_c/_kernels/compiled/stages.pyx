"""A regressor's error after each round, when all the votes are known.

A new vote moves a row's median only a step or so among its earlier votes. Those are kept as a set
of ranks, which needs no sorting, and costs far less than a running median's heaps.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport calloc, free

from .arrays cimport bytes_of
from .vectors cimport highest_bit, lowest_bit

cdef enum:
    ABREAST = 64  # rows that take each round together
    MOST_LEVELS = 6

cdef struct Votes:
    # A set has a bit for each rank; then, level by level, a bit for each word that isn't 0.
    Py_ssize_t level_start[MOST_LEVELS + 1]
    int n_levels
    Py_ssize_t n_rounds
    const double *value
    const int64_t *weight
    const int64_t *alpha


cdef inline size_t next_above(const Votes *votes, const uint64_t *words, size_t at) noexcept nogil:
    cdef uint64_t word = words[at >> 6] >> (at & 63) >> 1
    cdef int level = 0
    while not word:
        at, level = at >> 6, level + 1
        word = words[votes.level_start[level] + (at >> 6)] >> (at & 63) >> 1
    at += 1 + lowest_bit(word)
    while level:
        level -= 1
        at = 64 * at + lowest_bit(words[votes.level_start[level] + at])
    return at


cdef inline size_t next_below(const Votes *votes, const uint64_t *words, size_t at) noexcept nogil:
    cdef uint64_t word = words[at >> 6] << (~at & 63) << 1
    cdef int level = 0
    while not word:
        at, level = at >> 6, level + 1
        word = words[votes.level_start[level] + (at >> 6)] << (~at & 63) << 1
    at -= 64 - highest_bit(word)
    while level:
        level -= 1
        at = 64 * at + highest_bit(words[votes.level_start[level] + at])
    return at


cdef void add_rows(
    Votes votes, Py_ssize_t count, const int32_t *ranks, const double *targets,
    const double *weights, uint64_t *sets, double *sums,
) noexcept nogil:
    """Rows whose medians must rise or fall are listed, as a branch would be mispredicted."""
    cdef Py_ssize_t n_rounds = votes.n_rounds, size = votes.level_start[votes.n_levels]
    cdef Py_ssize_t n_rising, n_falling, n_listed, turn, row, i
    cdef int32_t median[ABREAST]
    cdef int32_t rank[ABREAST]
    cdef int64_t spare[ABREAST]  # the weight up to the median and its own, less that above it
    cdef int32_t rising[ABREAST + 1]
    cdef int32_t falling[ABREAST + 1]
    cdef double miss, total
    cdef int level
    for row in range(count):
        median[row], spare[row] = ranks[row * n_rounds], 0
    for turn in range(n_rounds):
        for row in range(count):
            rank[row] = ranks[row * n_rounds + turn]
        for level in range(votes.n_levels):
            for row in range(count):
                i = rank[row] >> 6 * level
                sets[row * size + votes.level_start[level] + (i >> 6)] |= 1ULL << (i & 63)
        for row in range(count):
            spare[row] += votes.alpha[turn] * (2 * (rank[row] <= median[row]) - 1)
        n_rising = n_falling = 0
        for row in range(count):
            rising[n_rising] = falling[n_falling] = <int32_t>row
            n_rising += spare[row] < 0
            n_falling += spare[row] >= 2 * votes.weight[median[row]]
        while n_rising:
            n_listed, n_rising = n_rising, 0
            for i in range(n_listed):
                row = rising[n_rising] = rising[i]
                median[row] = <int32_t>next_above(&votes, sets + row * size, median[row])
                spare[row] += 2 * votes.weight[median[row]]
                n_rising += spare[row] < 0
        while n_falling:
            n_listed, n_falling = n_falling, 0
            for i in range(n_listed):
                row = falling[n_falling] = falling[i]
                spare[row] -= 2 * votes.weight[median[row]]
                median[row] = <int32_t>next_below(&votes, sets + row * size, median[row])
                n_falling += spare[row] >= 2 * votes.weight[median[row]]
        total = 0
        for row in range(count):
            miss = votes.value[median[row]] - targets[row]
            total += weights[row] * miss * miss
        sums[turn] += total
    if size < 8 * n_rounds:
        for i in range(count * size):
            sets[i] = 0
        return
    for row in range(count):
        for level in range(votes.n_levels):
            for turn in range(n_rounds):
                i = <size_t>ranks[row * n_rounds + turn] >> 6 * level + 6
                sets[row * size + votes.level_start[level] + i] = 0


def add_squared_errors(ranks, values, vote_weights, alphas, targets, weights, sums):
    """Add to ``sums`` the rows' weighted squared errors after each round.

    ``ranks[row, round]`` is a place in the rising ``values`` and their ``vote_weights``, where it
    has that round's alpha. Alphas are positive integers.
    """
    cdef Py_ssize_t n_rows = len(ranks), n_rounds = len(alphas), size = len(values), row = 0
    cdef const int32_t *rank = <const int32_t *>bytes_of(ranks, 4 * n_rows * n_rounds, False)
    cdef const double *target = <const double *>bytes_of(targets, 8 * n_rows, False)
    cdef const double *weight = <const double *>bytes_of(weights, 8 * n_rows, False)
    cdef double *out = <double *>bytes_of(sums, 8 * n_rounds, True)
    cdef Votes votes
    votes.value = <const double *>bytes_of(values, 8 * size, False)
    votes.weight = <const int64_t *>bytes_of(vote_weights, 8 * size, False)
    votes.alpha = <const int64_t *>bytes_of(alphas, 8 * n_rounds, False)
    votes.n_rounds, votes.n_levels, votes.level_start[0] = n_rounds, 0, 0
    while size > 1:
        size, votes.n_levels = (size + 63) // 64, votes.n_levels + 1
        votes.level_start[votes.n_levels] = votes.level_start[votes.n_levels - 1] + size
    cdef uint64_t *sets = <uint64_t *>calloc(votes.level_start[votes.n_levels] + 1, 8 * ABREAST)
    if sets == NULL:
        raise MemoryError()
    with nogil:
        while row < n_rows:
            size = min(n_rows - row, <Py_ssize_t>ABREAST)
            add_rows(votes, size, rank + row * n_rounds, target + row, weight + row, sets, out)
            row += size
    free(sets)
