"""The compiled reader of Python rows against the schema's reading of each cell."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from adaboost_c import _kernels
from adaboost_c._data.schema import Schema

SPECIAL = {1: ("a", "b"), 2: (1, 2.5, 2**60 + 1), 3: (0, "1"), 4: (), 5: "datetime"}
NUMBERS = [0, 1, 2.5, True, 2**60, 2**60 + 1, 10**400, np.nan, np.inf, Decimal("2.5")]
SCALARS = [np.float32(0.1), np.float16(2.5), np.uint64(2**60 + 1), np.int8(1), np.bool_(1)]
OTHERS = [None, "", "a", "1", np.str_("b"), b"a", dt.date(2024, 1, 1), np.timedelta64(1, "s"), [1]]


@pytest.mark.parametrize("special", [None, *SPECIAL.values()])
def test_a_cell_is_read_as_the_schema_reads_it_or_left_to_it(compiled, special):
    schema, out = Schema(1, None, {} if special is None else {0: special}), np.empty((1, 1))
    read = []
    for cell in NUMBERS + SCALARS + OTHERS:
        if _kernels.items.read_rows([[cell]], schema, out):
            assert_array_equal(out[0], schema.encode_row([cell]), err_msg=repr(cell))
            read.append(cell)
    assert len(read) >= (2 if special in ((), "datetime") else 6)


@given(
    st.lists(
        st.tuples(st.floats() | st.integers(), st.sampled_from(["a", "b", "new", "", None])),
        min_size=1,
    )
)
def test_lists_tuples_dicts_and_objects_equal_columns(backend, rows):
    schema = Schema(2, ("x", "t"), {1: ("a", "b")})
    expected = schema.encode(dict(zip(schema.names, zip(*rows, strict=True), strict=True)))
    records = [{"t": t, "extra": [], "x": x} for x, t in rows]
    for form in (rows, list(map(list, rows)), records, np.array(rows, object)):
        assert_array_equal(schema.encode(form), expected)


@pytest.mark.parametrize("second", [[1], [1, 2, 3], {"a": 1, "b": 2}, "12", None])
def test_a_row_of_another_length_or_type_is_left(compiled, second):
    assert not _kernels.items.read_rows([[1, 2], second], Schema.numeric(2, "ab"), np.empty((2, 2)))
