import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from adaboost_c import _kernels


@given(
    weights=st.lists(st.sampled_from([0, 0.5, 1, 7]), max_size=30),
    draws=st.lists(st.integers(0, 120), max_size=90),
    start=st.sampled_from([0, 2.5]),
)
def test_each_draw_hits_the_bucket_that_holds_it(backend, weights, draws, start):
    ends = 2 * (start + np.cumsum([0, *weights]))
    expected = [sum(ends[i] < draw <= ends[i + 1] for draw in draws) for i in range(len(weights))]
    counts = np.empty(len(weights))
    padded = np.array([*sorted(draws), *[np.inf] * 4])
    _kernels.draws.count_hits(np.array(weights, float), start, 2.0, padded, counts)
    assert counts.tolist() == expected
