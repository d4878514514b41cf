import numpy as np
import pytest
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
    expected = [sum(ends[i] <= draw < ends[i + 1] for draw in draws) for i in range(len(weights))]
    (counts, factors), draws = np.empty((2, len(weights))), np.sort(draws).astype(float)
    _kernels.draws.count_hits(np.array(weights, float), start, 2.0, draws, 3.0, counts, factors)
    assert counts.tolist() == expected
    np.testing.assert_allclose(factors * weights, 3 * counts)


def test_gaps_become_sorted_numbers_in_a_unit_range(backend):
    draws = np.empty(3)
    _kernels.draws.join_gaps(np.array([1.0, 2, 1, 4]), 5, draws)
    assert draws.tolist() == [5.125, 5.375, 5.5]


@pytest.mark.parametrize("width", [1, 2, 5])
def test_rows_are_scaled_and_chosen(backend, width):
    values, factors = np.arange(3.0 * width).reshape(3, width), np.array([2, 0, 0.5])
    out, chosen = np.empty_like(values), np.empty(3, np.uint8)
    _kernels.draws.scale_rows(values, factors, out, chosen)
    np.testing.assert_array_equal(out, np.diag(factors) @ values)
    assert chosen.tolist() == [1, 0, 1]
