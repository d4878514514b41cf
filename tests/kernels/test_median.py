import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from adaboost_c import _kernels
from adaboost_c._kernels.fallback.median import medians

from ..random_forests import exact_median


@given(
    weights=st.lists(st.sampled_from([0, 0.25, 1, 1, 3, 2**20]), min_size=1, max_size=30),
    distinct=st.sampled_from([2, 1000]),
    capacity=st.integers(0, 40),
)
def test_running_median_equals_a_sort(backend, weights, distinct, capacity):
    votes = np.random.default_rng(capacity).integers(-distinct, distinct, (10, len(weights))) / 4
    votes[0].sort()
    running = _kernels.median.RunningMedian(len(votes), capacity)
    for n, weight in enumerate(weights, 1):
        expected = [exact_median(row[:n], weights[:n]) for row in votes]
        assert_array_equal(running.add(votes[:, n - 1], weight), expected)


@pytest.mark.parametrize("capacity", range(1, 41))
def test_the_vote_that_fills_the_buffer_and_those_after(compiled, capacity):
    rng = np.random.default_rng(capacity)
    votes, weights = rng.normal(size=(200, 42)), rng.integers(1, 20, 42).astype(float)
    running = _kernels.median.RunningMedian(len(votes), capacity)
    for n, weight in enumerate(weights, 1):
        assert_array_equal(running.add(votes[:, n - 1], weight), medians(votes[:, :n], weights[:n]))


def test_no_rows(backend):
    assert _kernels.median.RunningMedian(0).add(np.empty(0), 1.0).shape == (0,)


def test_votes_must_match_the_rows(compiled):
    with pytest.raises(ValueError, match="one vote"):
        _kernels.median.RunningMedian(3).add(np.zeros(2), 1.0)
