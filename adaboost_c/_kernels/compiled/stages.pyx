"""A regressor's error after each round, when all the votes are known.

Taking sorted votes away, last round first, moves the median only a step or so along a list. That
costs a third of what a running median's heaps do.
"""

from libc.stdint cimport int32_t
from libc.stdlib cimport free, malloc

from .arrays cimport bytes_of

cdef struct Link:
    double value, weight
    int32_t lower, higher


cdef void add_row(
    Link *votes, const int32_t *place_of, Py_ssize_t n_rounds, double total, double target,
    double row_weight, double *sums,
) noexcept nogil:
    """Place 0 is below every vote. `held` is the weight up to the median, and its own."""
    cdef Py_ssize_t median = 0, place, turn
    cdef double held = 0, miss
    cdef Link gone
    for turn in range(n_rounds - 1, -1, -1):
        while median == 0 or 2 * held < total and votes[median].higher <= n_rounds:
            median = votes[median].higher
            held += votes[median].weight
        while 2 * (held - votes[median].weight) >= total and votes[median].lower:
            held -= votes[median].weight
            median = votes[median].lower
        miss = votes[median].value - target
        sums[turn] += row_weight * miss * miss
        place = place_of[turn]
        gone = votes[place]
        votes[gone.lower].higher, votes[gone.higher].lower = gone.higher, gone.lower
        total, held = total - gone.weight, held - gone.weight * (place <= median)
        median = gone.lower if place == median else median


def add_squared_errors(ranks, values, rounds, alphas, targets, weights, sums):
    """Add to ``sums`` the rows' weighted squared errors after each round.

    A row of ``ranks`` names its votes in rising order, as places in ``values`` and ``rounds``.
    Sums of ``alphas`` must be exact.
    """
    cdef Py_ssize_t n_rows = len(ranks), n_votes = len(values), row
    cdef int32_t n_rounds = len(alphas), k
    cdef const int32_t *rank = <const int32_t *>bytes_of(ranks, 4 * n_rows * n_rounds, False)
    cdef const int32_t *round_of = <const int32_t *>bytes_of(rounds, 4 * n_votes, False)
    cdef const double *value = <const double *>bytes_of(values, 8 * n_votes, False)
    cdef const double *alpha = <const double *>bytes_of(alphas, 8 * len(alphas), False)
    cdef const double *target = <const double *>bytes_of(targets, 8 * n_rows, False)
    cdef const double *weight = <const double *>bytes_of(weights, 8 * n_rows, False)
    cdef double *out = <double *>bytes_of(sums, 8 * len(alphas), True)
    cdef double total = alphas.sum()
    cdef Link *votes = <Link *>malloc((n_rounds + 2) * (sizeof(Link) + sizeof(int32_t)))
    if votes == NULL:
        raise MemoryError()
    cdef int32_t *place_of = <int32_t *>(votes + n_rounds + 2)
    with nogil:
        for row in range(n_rows):
            votes.higher = 1
            for k in range(n_rounds):
                votes[k + 1] = Link(value[rank[k]], alpha[round_of[rank[k]]], k, k + 2)
            for k in range(n_rounds):
                place_of[round_of[rank[k]]] = k + 1
            add_row(votes, place_of, n_rounds, total, target[row], weight[row], out)
            rank += n_rounds
    free(votes)
