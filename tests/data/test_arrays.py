"""NumPy arrays, lists and dicts as X."""

import datetime as dt
import enum
import uuid
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal

from adaboost_c._data.features import open_features, read_features
from adaboost_c._data.limits import MAX_FEATURES, MAX_ROWS
from adaboost_c._data.schema import Schema

pytestmark = pytest.mark.filterwarnings("error")

GRID = np.arange(24).reshape(6, 4) % 7


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
def test_every_dtype_and_byte_order(code, order):
    X = GRID.astype(order + code)[::-1, ::2]
    matrix, schema = read_features(X)
    assert matrix.dtype == (np.float64 if code == "f8" else np.float32)
    assert_array_equal(matrix, GRID[::-1, ::2])
    assert_array_equal(schema.encode(X), matrix)


@pytest.mark.parametrize("value", [2**24 + 1, -(2**24) - 1, 2**53])
def test_wide_integers_keep_their_digits(value):
    assert read_features(np.array([[0], [value]]))[0].tolist() == [[0], [value]]
    assert read_features({"a": np.full(2000, value)})[0][0].tolist() == [value]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_never_copied(dtype, tmp_path):
    X = GRID.astype(dtype)
    np.save(tmp_path / "X.npy", X)
    for given_X in (X, X.T, X[::2, ::-1], np.load(tmp_path / "X.npy", mmap_mode="r")):
        matrix, schema = read_features(given_X)
        assert type(matrix) is np.ndarray
        assert np.shares_memory(matrix, given_X)
        assert np.shares_memory(schema.encode(given_X), given_X)


def test_unaligned_values_are_moved():
    packed = np.zeros((3, 2), [("flag", "u1"), ("value", "f8")])
    packed["value"] = 1.5
    matrix, schema = read_features(packed["value"])
    assert matrix.flags.aligned and schema.encode(packed["value"]).flags.aligned
    assert (matrix == 1.5).all()


@pytest.mark.parametrize("dtype", [int, float, object, "m8[s]"])
@pytest.mark.parametrize("copies", [1, 20])
def test_masked_cells_are_missing(dtype, copies):
    X = np.ma.masked_equal(np.tile(GRID, (copies, 1)), 3).astype(dtype)
    before = X.copy()
    assert_array_equal(read_features(X)[0][:6], np.where(GRID == 3, nan, GRID))
    assert_array_equal(X.data, before.data)


def test_masked_categories_are_not_listed():
    X = np.ma.masked_equal(np.array([["b"], ["?"], ["a"]]), "?")
    matrix, schema = read_features(X)
    assert schema.categories == (("a", "b"),)
    assert_array_equal(matrix[:, 0], [1, nan, 0])


@pytest.mark.parametrize(
    "X",
    [
        [[1.5, "b", True], [None, "a", False], [3, None, None]],
        ((1.5, b"b", 1), (nan, b"a", 0), (3, "", np.ma.masked)),
        [[Decimal("1.5"), np.str_("b"), np.True_], [Decimal("NaN"), "a", 0], [3, nan, ""]],
        np.array([[Fraction(3, 2), "b", 1], [None, "a", 0], [np.int8(3), None, nan]], object),
        {"x": [1.5, None, 3], "t": ["b", "a", None], "f": [True, False, None]},
        [
            {"x": 1.5, "t": "b", "f": 1},
            {"t": "a", "f": 0, "x": None},
            {"x": 3, "t": None, "f": None},
        ],
        np.array([(1.5, "b", 1), (nan, "a", 0), (3, "", nan)], "f8,U1,f4"),
    ],
)
def test_rows_of_text_and_numbers(X):
    matrix, schema = read_features(X)
    assert schema.categories == (None, ("a", "b"), None)
    assert_array_equal(matrix, [[1.5, 1, 1], [nan, 0, 0], [3, nan, nan]])
    assert_array_equal(schema.encode(X), matrix)
    assert open_features(X)[1] == 3


def test_text_after_a_first_row_of_numbers_leaves_other_columns_numeric():
    assert read_features([[1, nan], [2, "a"]])[1].kinds == ("number", "category")


def test_large_integer_categories_stay_apart():
    ids = [2**62, 2**62 + 1]
    X = [[ids[0], 0.5], [ids[1], 1.5]]
    matrix, schema = read_features(X, [0])
    assert schema.categories[0] == tuple(ids)
    assert_array_equal(matrix[:, 0], [0, 1])
    assert_array_equal(schema.encode(X), matrix)


def test_integers_beyond_float64_order_as_extremes():
    assert read_features([[10**400], [-(10**400)]])[0].tolist() == [[np.inf], [-np.inf]]


def test_enums_and_uuids_are_text():
    colour = enum.Enum("colour", "red blue")
    _, schema = read_features([[colour.red, uuid.UUID(int=1)], [colour.blue, None]])
    assert schema.categories == (("blue", "red"), (str(uuid.UUID(int=1)),))


@given(st.integers(-9 * 10**12, 9 * 10**12))
def test_an_instant_is_one_value_in_every_unit_and_zone(milliseconds):
    instant = np.array([[milliseconds]], "M8[ms]")
    matrix, schema = read_features(instant)
    assert matrix[0, 0] == pytest.approx(milliseconds / 1000, rel=1e-15, abs=1e-15)
    naive = instant.item()
    aware = naive.replace(tzinfo=dt.UTC).astimezone(dt.timezone(dt.timedelta(hours=5.5)))
    for form in (instant.astype("M8[us]"), instant.astype(">M8[ns]"), [[naive]], [[aware]]):
        assert schema.encode(form)[0, 0] == matrix[0, 0] == schema.encode_row(form[0])[0]


def test_days_far_from_today():
    days = [[dt.date(1, 1, 1)], [dt.date(9999, 12, 31)], [None]]
    expected = [[-719_162 * 86_400], [2_932_896 * 86_400], [nan]]
    assert_array_equal(read_features(days)[0], expected)
    assert_array_equal(read_features(np.array(days, "M8[D]"))[0], expected)


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (np.ones(3), ValueError, "Reshape your data"),
        (["a", "b"], ValueError, "Reshape your data"),
        (np.ones((2, 2, 2)), ValueError, "2-D"),
        (np.ones((0, 3)), ValueError, r"0 sample\(s\)"),
        (np.ones((3, 0)), ValueError, r"0 feature\(s\) \(shape=\(3, 0\)\)"),
        (None, ValueError, "not None"),
        ("data.csv", ValueError, "not 'data.csv'"),
        ([[1, 2], [3]], ValueError, "differ in length"),
        ([["a", 2], [3]], ValueError, "differ in length"),
        ({"a": [1], "b": [1, 2]}, ValueError, "'b' differs in length"),
        ({"a": 1}, ValueError, "predict_one"),
        ([{"a": 1, "b": 2}, {"a": 1}], ValueError, "'b' is absent from row 1"),
        (np.ones((2, 2), complex), ValueError, "Complex data not supported"),
        ([["a", 1j]], ValueError, "Complex data not supported: Column 1"),
        ([[1, {}]], TypeError, "Column 1 holds the dict"),
        ([[1, 2.0]] * 50 + [[1, [2]]], TypeError, "Column 1 holds the list"),
        ([[dt.date(2020, 1, 1)], ["soon"]], ValueError, "Column 0 mixes .*'soon'"),
        (np.broadcast_to(np.int8(0), (MAX_ROWS + 1, 1)), ValueError, "rows; the limit"),
        (np.broadcast_to(0.0, (1, MAX_FEATURES + 1)), ValueError, "features; the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(X, error, message):
    with pytest.raises(error, match=message):
        read_features(X)


def test_wrong_width_names_the_owner():
    with pytest.raises(ValueError, match="X has 1 features, but Booster is expecting 4 features"):
        Schema.numeric(4).encode(np.ones((3, 1)), "Booster")


def test_an_empty_batch_can_be_encoded():
    _, schema = read_features([["a", 1]])
    assert schema.encode(np.empty((0, 2), object)).shape == (0, 2)
