"""Single rows, and the schema's JSON form."""

import json
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal

from adaboost_c._data.schema import Schema

SCHEMA = Schema(
    4,
    ("x", "text", "mixed", "when"),
    {1: ("a", "b"), 2: (False, 1.5, 2**60 + 1, "1"), 3: "datetime"},
    frozenset({2}),
)


def test_what_a_schema_exposes():
    assert SCHEMA.kinds == ("number", "category", "category", "datetime")
    assert SCHEMA.n_categories.tolist() == [0, 2, 4, 0]
    assert SCHEMA.categories[:2] == (None, ("a", "b"))


@given(
    st.lists(
        st.tuples(
            st.none() | st.floats() | st.integers() | st.booleans(),
            st.sampled_from(["a", "b", "new", "", None, nan, b"b"]),
            st.sampled_from([0, 1.5, 2**60, 2**60 + 1, "1", 1, None]),
            st.none() | st.datetimes() | st.dates(),
        ),
        min_size=1,
    )
)
def test_a_row_alone_equals_its_row_in_a_batch(rows):
    batch = SCHEMA.encode(rows)
    assert_array_equal([SCHEMA.encode_row(row) for row in rows], batch)
    by_name = [dict(zip(SCHEMA.names, row, strict=True), extra=[]) for row in rows]
    assert_array_equal([SCHEMA.encode_row(row) for row in by_name], batch)


def test_a_row_is_not_changed():
    row = [1, "b", "1", None]
    assert_array_equal(SCHEMA.encode_row(row), [1, 1, 3, nan])
    assert row == [1, "b", "1", None]


@pytest.mark.parametrize(
    ("row", "error", "message"),
    [
        (["1", "a", 0, None], ValueError, "'x' held numbers .* text, such as '1'"),
        ([1, 0, 0, None], ValueError, "'text' held text .* numbers"),
        ([1, "a", 0, 1.7e9], ValueError, "'when' held dates .* numbers"),
        ([1, ["a"], 0, None], TypeError, "'text' holds the list"),
        ([1, "a"], ValueError, "has 2 features"),
        ({"x": 1, "text": "a", "when": None}, ValueError, "lacks .'mixed'"),
        (defaultdict(int, x=1), ValueError, "lacks .'text'"),
        (np.ones((1, 4)), ValueError, "1-D"),
        ("abcd", TypeError, "not str"),
        ({1, 2, 3, 4}, TypeError, "not set"),
    ],
)
def test_bad_rows(row, error, message):
    with pytest.raises(error, match=message):
        SCHEMA.encode_row(row)


def test_a_dict_needs_names():
    with pytest.raises(ValueError, match="without feature names"):
        Schema.numeric(1).encode_row({"a": 1})


@pytest.mark.parametrize("schema", [SCHEMA, Schema.numeric(3), Schema(1, None, {0: ()})])
def test_json_keeps_values_and_types(schema):
    loaded = Schema.from_json(json.loads(json.dumps(schema.to_json(), allow_nan=False)))
    assert loaded == schema
    assert repr(loaded.categories) == repr(schema.categories)


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_damaged_json_is_refused_or_means_what_it_says():
    data, refused = SCHEMA.to_json(), 0
    for node, key in places(data):
        original = node[key]
        for junk in (None, -1, 1, 10**30, nan, True, "", "a", [], [[]], {}):
            node[key] = junk
            try:
                loaded = Schema.from_json(data)
            except ValueError:
                refused += 1
            else:
                assert json.dumps(loaded.to_json(), allow_nan=False) == json.dumps(data)
                assert np.isnan(loaded.encode_row([None] * 4)).all()
        node[key] = original
    assert refused > 200
