"""pandas, polars and pyarrow tables as X."""

import datetime as dt
import uuid
from decimal import Decimal
from itertools import combinations_with_replacement

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from adaboost_c._data.features import read_features
from adaboost_c._data.schema import Schema

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

pytestmark = pytest.mark.filterwarnings("error")

#: Short columns are read cell by cell, and long ones are hashed.
either_length = pytest.mark.parametrize("copies", [1, 600])


def pandas(dtype):
    return lambda values: pd.DataFrame({"x": pd.Series(values, dtype=dtype)})


def polars(dtype):
    return lambda values: pl.DataFrame({"x": pl.Series(values, dtype=dtype)})


def arrow(dtype):
    """In two chunks, the second of them a slice."""
    return lambda values: pa.table(
        {"x": pa.chunked_array([pa.array(values[:1], dtype), pa.array(values, dtype)[1:]])}
    )


def arrow_pandas(dtype):
    return lambda values: arrow(dtype)(values).to_pandas(types_mapper=pd.ArrowDtype)


TEXT = [
    pandas(object),
    pandas("str"),
    pandas("string[python]"),
    pandas("string[pyarrow]"),
    pandas("category"),
    pandas(pd.CategoricalDtype(["unused", "é", "b", "a"], ordered=True)),
    pandas(pd.CategoricalDtype([*map(str, range(100)), "é", "b", "a"])),
    polars(pl.String),
    polars(pl.Categorical),
    polars(pl.Enum(["é", "unused", "b", "a"])),
    polars(pl.Object),
    lambda values: polars(pl.String)(values).cast(pl.Binary),
    arrow(pa.string()),
    arrow(pa.large_string()),
    arrow(pa.string_view()),
    arrow(pa.binary()),
    arrow(pa.dictionary(pa.int8(), pa.string())),
    arrow(pa.dictionary(pa.uint32(), pa.large_string())),
    arrow_pandas(pa.string()),
    arrow_pandas(pa.dictionary(pa.int32(), pa.string())),
    lambda values: pa.table({"x": pa.array(values).dictionary_encode(null_encoding="encode")}),
    lambda values: pa.record_batch({"x": values}),
    lambda values: polars(pl.String)(values).lazy(),
]
INTEGERS = [
    pandas(object),
    pandas("Int64"),
    pandas("UInt64"),
    polars(pl.Int64),
    polars(pl.Int128),
    polars(pl.Decimal(30, 0)),
    arrow(pa.int64()),
    arrow(pa.decimal128(30, 0)),
    arrow(pa.run_end_encoded(pa.int32(), pa.int64())),
    arrow_pandas(pa.int64()),
]
NUMBERS = [
    *INTEGERS,
    pandas(float),
    pandas("Float32"),
    pandas("UInt8"),
    pandas(pd.SparseDtype(float)),
    polars(pl.Int8),
    polars(pl.Float32),
    arrow(pa.float16()),
    arrow(pa.float64()),
]


@either_length
@pytest.mark.parametrize("build", TEXT)
def test_text(build, copies):
    frame = build(["é", None, "a", "b"] * copies)
    matrix, schema = read_features(frame)
    assert schema == Schema(1, ("x",), {0: ("a", "b", "é")})
    assert_array_equal(matrix[:, 0], [2, nan, 0, 1] * copies)
    other = Schema(1, ("x",), {0: ("b", "c")})
    assert_array_equal(other.encode(frame)[:, 0], [nan, nan, nan, 0] * copies)
    with pytest.raises(ValueError, match=r"'x' held numbers in training, but now holds text"):
        Schema.numeric(1, ["x"]).encode(frame)


@either_length
@pytest.mark.parametrize("build", NUMBERS)
def test_numbers(build, copies):
    frame = build([3, None, 0, 7] * copies)
    matrix, schema = read_features(frame)
    assert schema == Schema.numeric(1, ["x"])
    assert_array_equal(matrix[:, 0], [3, nan, 0, 7] * copies)
    coded = read_features(pandas("category")([7, 3, 5]))[1]
    assert_array_equal(coded.encode(frame)[:, 0], [0, nan, nan, 2] * copies)
    with pytest.raises(ValueError, match=r"'x' held text in training, but now holds numbers"):
        Schema(1, ("x",), {0: ("3", "7")}).encode(frame)


def test_nullable_and_sparse_columns_side_by_side():
    columns = [
        ("Int8", [1, None, -3]),
        ("Int64", [2**60 + 1, 2**24 + 1, None]),
        ("boolean", [None, True, False]),
        ("Float32", [0.5, None, np.inf]),
        ("Float64", [0.1, 0.2, None]),
        (pd.SparseDtype(float), [None, 0.1, None]),
        (pd.SparseDtype(bool, False), [True, False, False]),
        (pd.SparseDtype(np.int16, 7), [7, 0, 7]),
        (pd.ArrowDtype(pa.int64()), [2**60 + 1, None, 0]),
        (np.float32, [1, None, 3]),
        (bool, [True, True, False]),
    ]
    for pair in combinations_with_replacement(columns, 2):
        frame = pd.concat([pd.Series(values, dtype=dtype) for dtype, values in pair], axis=1)
        before = frame.copy()
        expected = np.array([values for _, values in pair], float).T
        assert_array_equal(read_features(frame)[0], expected, err_msg=str(pair))
        pd.testing.assert_frame_equal(frame, before)


@either_length
@pytest.mark.parametrize("build", INTEGERS)
def test_large_identifiers_with_gaps_stay_apart(build, copies):
    matrix, schema = read_features(build([2**60 + 1, None, 2**60] * copies), ["x"])
    assert schema.categories == ((2**60, 2**60 + 1),)
    assert_array_equal(matrix[:, 0], [1, nan, 0] * copies)


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("dtype", ["Int64", pd.CategoricalDtype([2**60, 2**60 + 1])])
def test_large_identifiers_stay_apart_in_a_few_rows(dtype, width):
    column = pd.Series(np.array([2**60 + 1, None, 2**60], object), dtype=dtype)
    schema = Schema(width, None, dict.fromkeys(range(width), (2**60, 2**60 + 1)))
    matrix = schema.encode(pd.DataFrame(dict.fromkeys(range(width), column)))
    assert_array_equal(matrix.T, [[1, nan, 0]] * width)


@pytest.mark.parametrize("copies", [1, 600])
@pytest.mark.parametrize("library", [pl.from_arrow, pa.table, pa.Table.to_pandas])
def test_any_two_real_dtypes_keep_their_values_side_by_side(library, copies):
    greatest = {"?": True, "i1": -128, "u2": 65_535, "i4": 2**24 + 1, "i8": -(2**40) - 1}
    greatest |= {"u8": 2**63 + 2**11, "f4": 2.0**-30, "f8": 0.1}
    for pair in combinations_with_replacement(greatest, 2):
        for gap in (None, np.array([False, True] * copies)):
            columns = [pa.array(np.full(2 * copies, greatest[t], t), mask=gap) for t in pair]
            row = [float(greatest[dtype]) for dtype in pair]
            matrix = Schema.numeric(2).encode(library(pa.table(columns, ["a", "b"])))
            assert_array_equal(matrix, [row, row if gap is None else [nan, nan]] * copies)


@either_length
@pytest.mark.parametrize(
    "build", [pandas(object), pandas("boolean"), polars(pl.Boolean), arrow(pa.bool_())]
)
def test_booleans_with_gaps(build, copies):
    frame = build([True, None, False] * copies)
    for listed, kind in (("auto", "number"), (["x"], "category")):
        matrix, schema = read_features(frame, listed)
        assert schema.kinds == (kind,)
        assert_array_equal(matrix[:, 0], [1, nan, 0] * copies)


@pytest.mark.parametrize(
    "build", [pandas(object), polars(pl.Decimal(20, 9)), arrow(pa.decimal128(20, 9))]
)
def test_decimals_round_to_the_nearest_float(build):
    digits = np.random.default_rng(0).integers(0, 10**18, 300).tolist()
    values = [Decimal(d).scaleb(-9) for d in digits]
    assert read_features(build(values))[0][:, 0].tolist() == list(map(float, values))


@either_length
@pytest.mark.parametrize(
    "build",
    [
        pandas(object),
        pandas("M8[s]"),
        pandas("M8[ns]"),
        pandas("category"),
        pandas("period[D]"),
        lambda v: pd.DataFrame({"x": pd.to_datetime(v, utc=True).tz_convert("Asia/Tokyo")}),
        polars(pl.Date),
        polars(pl.Datetime("ms")),
        polars(pl.Datetime("ns", "America/Lima")),
        arrow(pa.date32()),
        arrow(pa.date64()),
        arrow(pa.timestamp("s", "Asia/Tokyo")),
        arrow_pandas(pa.timestamp("us", "Europe/Oslo")),
    ],
)
def test_dates(build, copies):
    days = [dt.datetime(2024, 2, 29), None, dt.datetime(1969, 12, 31)]
    matrix, schema = read_features(build(days * copies))
    assert schema.kinds == ("datetime",)
    assert_array_equal(matrix[:, 0], [1_709_164_800, nan, -86_400] * copies)


@either_length
@pytest.mark.parametrize(
    ("build", "value"),
    [
        *(
            (build, dt.timedelta(seconds=61.25))
            for build in (
                pandas(object),
                pandas("m8[ms]"),
                polars(pl.Duration("ns")),
                arrow(pa.duration("us")),
            )
        ),
        (polars(pl.Time), dt.time(0, 1, 1, 250_000)),
        (arrow(pa.time32("ms")), dt.time(0, 1, 1, 250_000)),
    ],
)
def test_durations_and_times_of_day(build, value, copies):
    matrix, schema = read_features(build([value, None] * copies))
    assert schema.kinds == ("duration",)
    assert_array_equal(matrix[:, 0], [61.25, nan] * copies)


@pytest.mark.parametrize("rows", [0, 1, 100])
@pytest.mark.parametrize(
    "build", [*TEXT, *NUMBERS, pandas("M8[ns]"), polars(pl.Null), arrow(pa.null())]
)
def test_an_empty_column_suits_every_kind(build, rows):
    frame = build([None] * rows)
    for special in ({}, {0: ("a",)}, {0: (1,)}, {0: "datetime"}):
        assert_array_equal(Schema(1, ("x",), special).encode(frame), np.full((rows, 1), nan))


def test_every_spelling_of_missing():
    gaps = [None, nan, pd.NA, pd.NaT, "", np.datetime64("NaT", "s"), Decimal("NaN")]
    for value, code in ((2.5, 2.5), ("a", 0), (pd.Timestamp(5, unit="s"), 5)):
        matrix, schema = read_features(pandas(object)([value, *gaps] * 10))
        assert_array_equal(matrix[:8, 0], [code] + [nan] * 7)
        assert_array_equal([schema.encode_row([cell]) for cell in (value, *gaps)], matrix[:8])


@either_length
def test_arrow_uuids_are_categories(copies):
    low, high = uuid.UUID(int=1), uuid.UUID(int=2)
    matrix, schema = read_features(arrow(pa.uuid())([high.bytes, None, low.bytes] * copies))
    assert schema.categories == ((str(low), str(high)),)
    assert_array_equal(matrix[:, 0], [1, nan, 0] * copies)


def test_intervals_are_categories():
    frame = pd.DataFrame({"x": pd.cut([1, 7, 20], [0, 5, 10])})
    matrix, schema = read_features(frame)
    assert schema.categories == (("(0, 5]", "(5, 10]"),)
    assert_array_equal(matrix[:, 0], [0, 1, nan])


@pytest.mark.parametrize("build", [pandas(object), polars(None), arrow(None)])
def test_nested_columns_are_refused(build):
    with pytest.raises(TypeError, match="Column 'x'"):
        read_features(build([[1], [2]]))


@pytest.mark.parametrize("chunks", [1, 3])
@pytest.mark.parametrize("names", [("p", "x", "q", "n"), ("q", "p"), ("n", "x")])
def test_arrow_booleans_among_numbers_in_chunks_and_slices(chunks, names):
    columns = {"n": [1, 2**40, None], "p": [True, None, False], "q": [False, True, True]}
    table = pa.table(columns | {"x": [0.1, None, 3.0], "extra": list("abc")})
    table = pa.concat_tables([table] * chunks).slice(1)
    expected = np.array([table[name].to_pylist() for name in names], float).T
    assert_array_equal(Schema.numeric(len(names), names).encode(table), expected)
    with pytest.raises(ValueError, match="now holds text"):
        Schema.numeric(len(names) + 1, (*names, "extra")).encode(table)


def test_a_frame_of_one_float_block_is_not_copied():
    X = np.ones((5, 3), np.float32)
    assert np.shares_memory(read_features(pd.DataFrame(X, copy=False))[0], X)


@pytest.mark.parametrize("build", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_columns_are_matched_by_name(build):
    _, schema = read_features(build({"a": [1.0], "b": [2.0]}))
    assert schema.encode(build({"extra": [[0]], "b": [4.0], "a": [3.0]})).tolist() == [[3, 4]]
    assert schema.encode(np.array([[3, 4]])).tolist() == [[3, 4]]
    assert Schema.numeric(2).encode(build({"b": [4], "a": [3]})).tolist() == [[4, 3]]
    with pytest.raises(ValueError, match="yet now missing:\n- b\n"):
        schema.encode(build({"a": [3.0], "B": [4.0]}))


@pytest.mark.parametrize("labels", [[2020, 2019], ["a", 0], [("a", 1), ("a", 2)], [1, 0]])
def test_labels_that_are_not_text(labels):
    frame = pd.DataFrame([[1, "t"]], columns=pd.Index(labels))
    _, schema = read_features(frame)
    assert schema.names == tuple(map(str, labels))
    assert schema.encode(frame.iloc[:, ::-1]).tolist() == [[1, 0]]
    assert schema.encode_row(frame.iloc[0, ::-1]) == [1, 0]
    assert schema.encode_row(dict(zip(labels, [1, "t"], strict=True))) == [1, 0]


def test_default_labels_are_positions():
    frame = pd.DataFrame([[1, 2]])
    _, schema = read_features(frame)
    assert schema.names is None
    assert Schema.numeric(2, "ab").encode(frame).tolist() == [[1, 2]]
    with pytest.raises(ValueError, match="numbered out of order"):
        schema.encode(frame[[1, 0]])


def test_repeated_names_matter_only_where_they_are_needed():
    frame = pd.DataFrame([[1, 2, 3]], columns=["a", "b", "b"])
    assert Schema.numeric(1, "a").encode(frame).tolist() == [[1]]
    for read in (read_features, Schema.numeric(2, "ab").encode):
        with pytest.raises(ValueError, match="2 columns named 'b'"):
            read(frame)
    with pytest.raises(ValueError, match="'b'"):
        read_features(pa.table([[1], [2]], names=["b", "b"]))


def test_rows_of_a_frame():
    frame = pd.DataFrame({"a": [1, 2], "t": ["y", "x"], "d": pd.to_datetime([5, 6], unit="s")})
    matrix, schema = read_features(frame)
    assert [schema.encode_row(row) for row in frame.itertuples()] == matrix.tolist()
    assert [schema.encode_row(row) for _, row in frame.iterrows()] == matrix.tolist()
    assert_array_equal(schema.encode(frame.to_dict("records")), matrix)
    assert_array_equal(schema.encode(frame.to_numpy()), matrix)
