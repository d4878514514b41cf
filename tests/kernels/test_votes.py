import numpy as np
import pytest

from adaboost_c import _kernels


def test_votes_ignore_rounding_and_are_weighed(backend):
    stats = np.array([[0.3, 0.1 + 0.2, 0.0], [0.0, 0.1, 0.3]])
    votes, factors = np.empty(2, np.int32), np.empty((2, 3))
    _kernels.votes.choose(stats, votes)
    assert votes.tolist() == [0, 2]
    assert _kernels.votes.weigh(stats, votes) == pytest.approx((0.6, 0.4))
    _kernels.votes.spread(votes, 5.0, 7.0, factors)
    assert factors.tolist() == [[5, 7, 7], [7, 7, 5]]


def test_scores_vote_for_their_first_greatest(backend):
    stats = np.array([[1.0, 2, 4], [8, 16, 32]])
    assert _kernels.votes.weigh_scores(stats, np.array([[0.0, 5, 5], [-3, -2, -1]])) == (34, 29)
    assert _kernels.votes.weigh_scores(stats[:, :2].copy(), np.array([[0.0], [1e-9]])) == (17, 10)


def test_factors_neither_overflow_nor_heed_empty_cells(backend):
    stats = np.array([[1.0, 0], [2, 1]])
    factors = 5000 + np.log([[2, 1e200], [1, 4]])
    assert _kernels.votes.exponentiate(stats, factors) == pytest.approx(5000 + np.log(8 / 4))
    np.testing.assert_allclose(factors, [[2 / 8, 4 / 8], [1 / 8, 4 / 8]])
