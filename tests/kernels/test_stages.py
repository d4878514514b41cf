import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from adaboost_c import _kernels
from adaboost_c._boost.keep_best import _in_steps
from adaboost_c._kernels.fallback.median import medians


@given(
    alphas=st.lists(st.sampled_from([1, 4, 4, 12, 2**45]), min_size=1, max_size=30),
    distinct=st.sampled_from([2, 1000]),
    n_rows=st.sampled_from([1, 12, 150]),
    apart=st.sampled_from([1, 100]),
    seed=st.integers(0, 99),
)
def test_staged_errors_are_those_of_each_median(backend, alphas, distinct, n_rows, apart, seed):
    """Ranks that lie far apart are found through up to four levels of bits."""
    random, alphas = np.random.default_rng(seed), np.array(alphas)
    votes = random.integers(distinct, size=(n_rows, len(alphas))).astype(float)
    targets, weights = random.normal(size=n_rows), random.random(n_rows)
    order = votes.ravel().argsort()
    ranks = (apart * order.argsort()).reshape(votes.shape).astype(np.int32)
    table = votes.ravel()[order].repeat(apart), alphas[order % len(alphas)].repeat(apart)
    sums = np.ones(len(alphas))
    _kernels.stages.add_squared_errors(ranks, *table, alphas, targets, weights, sums)
    for n in range(1, len(alphas) + 1):
        expected = weights @ (medians(votes[:, :n], 1.0 * alphas[:n]) - targets) ** 2
        np.testing.assert_allclose(sums[n - 1], 1 + expected)


def test_alphas_reach_the_kernel_in_proportion_and_never_as_zero():
    """A first vote of no weight would send the search for the median past the last vote."""
    assert _in_steps([0, 1e-300, 0.25, 3]).tolist() == [1, 1, 2**48, 3 * 2**50]
