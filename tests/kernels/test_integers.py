import numpy as np
import pytest

from adaboost_c import _kernels
from adaboost_c._data.matrix import as_floats

EDGES = [0, 2**24 - 1, 2**24, 2**24 + 1, -(2**24), -(2**24) - 1, 2**32, 2**63 - 1, -(2**63)]


@pytest.mark.parametrize("value", EDGES)
@pytest.mark.parametrize("at", [0, 17, 36])
def test_one_wide_value_anywhere_is_noticed(backend, value, at):
    integers, out = np.arange(-18, 19, dtype=np.int64), np.empty(37, np.float32)
    integers[at] = value
    fits = _kernels.integers.narrow(integers, out)
    assert fits == (-(2**24) <= value < 2**24)
    assert not fits or out.tolist() == integers.tolist()


@pytest.mark.parametrize("value", [5, 2**24 + 1])
def test_every_order_and_stride_keeps_its_values(backend, value):
    X = np.arange(value, value + 24, dtype=np.int64).reshape(4, 6)
    for view in (X, X.T, X[::2], X[:, ::-1], X[:0], X[0]):
        assert as_floats(view).tolist() == view.tolist()
