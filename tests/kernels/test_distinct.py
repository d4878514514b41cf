import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaboost_c import _kernels


@given(st.integers(1, 25), st.integers(0, 300), st.integers(0, 2**32 - 1))
def test_codes_follow_first_appearance(backend, width, rows, seed):
    rng = np.random.default_rng(seed)
    keys = (rng.random((rows, width)) < 0.1).astype(np.uint8) * np.uint8(rng.integers(1, 256))
    codes, firsts = np.empty(rows, np.int32), np.empty(rows, np.int32)

    count = _kernels.distinct.code_keys(keys, codes, firsts)

    seen = {}
    expected = [seen.setdefault(key.tobytes(), len(seen)) for key in keys]
    assert codes.tolist() == expected
    assert firsts[:count].tolist() == [expected.index(code) for code in range(len(seen))]


@pytest.mark.parametrize(("room", "expected"), [(0, -1), (99, -1), (100, 100)])
def test_stops_when_there_is_no_room(backend, room, expected):
    keys = (np.arange(500) % 100).astype(np.uint8).reshape(-1, 1)
    codes, firsts = np.empty(500, np.int32), np.empty(room, np.int32)
    assert _kernels.distinct.code_keys(keys, codes, firsts) == expected
