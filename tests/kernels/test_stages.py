import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from adaboost_c import _kernels
from adaboost_c._kernels.fallback.median import medians


@given(
    alphas=st.lists(st.sampled_from([0, 0.25, 1, 1, 3, 2**20]), min_size=1, max_size=30),
    distinct=st.sampled_from([2, 1000]),
    seed=st.integers(0, 99),
)
def test_staged_errors_are_those_of_each_median(backend, alphas, distinct, seed):
    random, alphas = np.random.default_rng(seed), np.array(alphas, float)
    votes = random.integers(distinct, size=(12, len(alphas))).astype(float)
    targets, weights = random.normal(size=12), random.random(12)
    order = votes.ravel().argsort()
    ranks = np.sort(order.argsort().reshape(votes.shape), axis=1).astype(np.int32)
    rounds, sums = (order % len(alphas)).astype(np.int32), np.ones(len(alphas))
    _kernels.stages.add_squared_errors(
        ranks, votes.ravel()[order], rounds, alphas, targets, weights, sums
    )
    for n in range(1, len(alphas) + 1):
        expected = weights @ (medians(votes[:, :n], alphas[:n]) - targets) ** 2
        np.testing.assert_allclose(sums[n - 1], 1 + expected)
