"""Sums over a tree's leaves. On small data, NumPy's calls would cost more than the search."""

from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t

from .arrays cimport bytes_of

from ..buffers import TOLERANCE

cdef double tolerance = TOLERANCE

cdef struct Table:
    double *cells
    Py_ssize_t n_leaves, width


cdef inline Table open_table(array) except *:
    cdef Table table
    table.n_leaves, table.width = array.shape
    table.cells = <double *>bytes_of(array, 8 * table.n_leaves * table.width, False)
    return table


cdef inline void weigh_leaf(
    Table stats, Py_ssize_t leaf, Py_ssize_t vote, double *right, double *wrong
) noexcept:
    cdef Py_ssize_t k
    for k in range(stats.width):
        right[0] += stats.cells[leaf * stats.width + k] if k == vote else 0
        wrong[0] += 0 if k == vote else stats.cells[leaf * stats.width + k]


def choose(stats, votes):
    """Fill in each leaf's heaviest class, or the first of those that only rounding sets apart.

    Return what ``weigh`` would.
    """
    cdef Table table = open_table(stats)
    cdef int32_t *out = <int32_t *>bytes_of(votes, 4 * table.n_leaves, True)
    cdef const double *weights
    cdef double heaviest, right = 0, wrong = 0
    cdef Py_ssize_t leaf, k
    for leaf in range(table.n_leaves):
        weights, heaviest = table.cells + leaf * table.width, 0
        for k in range(table.width):
            heaviest = max(heaviest, weights[k])
        out[leaf] = 0
        while weights[out[leaf]] < heaviest * (1 - tolerance):
            out[leaf] += 1
        weigh_leaf(table, leaf, out[leaf], &right, &wrong)
    return right, wrong


def weigh(stats, votes):
    """The weight that the votes get right, and the weight that they get wrong."""
    cdef Table table = open_table(stats)
    cdef const int32_t *vote = <const int32_t *>bytes_of(votes, 4 * table.n_leaves, False)
    cdef double right = 0, wrong = 0
    cdef Py_ssize_t leaf
    for leaf in range(table.n_leaves):
        weigh_leaf(table, leaf, vote[leaf], &right, &wrong)
    return right, wrong


def weigh_scores(stats, scores):
    """The same, if each leaf votes for its first greatest score. One stands for (0, score)."""
    cdef Table table = open_table(stats), by_leaf = open_table(scores)
    cdef const double *score
    cdef double right = 0, wrong = 0
    cdef Py_ssize_t leaf, vote, k
    for leaf in range(min(table.n_leaves, by_leaf.n_leaves)):
        score = by_leaf.cells + leaf * by_leaf.width
        vote = by_leaf.width == 1 and score[0] > 0
        for k in range(1, by_leaf.width):
            vote = k if score[k] > score[vote] else vote
        weigh_leaf(table, leaf, vote, &right, &wrong)
    return right, wrong


def spread(votes, double if_right, double if_wrong, out):
    """Fill out[leaf, class] according to whether the leaf votes for the class."""
    cdef Table table = open_table(out)
    cdef const int32_t *vote = <const int32_t *>bytes_of(votes, 4 * table.n_leaves, False)
    cdef Py_ssize_t leaf, k
    for leaf in range(table.n_leaves):
        for k in range(table.width):
            table.cells[leaf * table.width + k] = if_right if k == vote[leaf] else if_wrong


def exponentiate(stats, exponents):
    """Replace exponents by factors in proportion to their exp, that make the stats sum to 1.

    Return the logarithm of the stats' growth under exp itself, which may be past float64's range.
    """
    cdef Table table = open_table(stats)
    cdef Py_ssize_t count = table.n_leaves * table.width, i
    cdef double *factors = <double *>bytes_of(exponents, 8 * count, True)
    cdef double top = -INFINITY, before = 0, after = 0
    for i in range(count):
        top = max(top, factors[i]) if table.cells[i] > 0 else top
    for i in range(count):
        factors[i] = exp(min(factors[i] - top, 0.0))
        before, after = before + table.cells[i], after + table.cells[i] * factors[i]
    for i in range(count):
        factors[i] /= after
    return top + log(after / before)
