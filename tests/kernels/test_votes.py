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
