import datetime as dt
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from adaboost_c._data.limits import MAX_CLASSES
from adaboost_c._data.targets import (
    class_factors,
    encode_labels,
    read_labels,
    read_values,
    read_weights,
)

pytestmark = pytest.mark.filterwarnings("error")


@given(
    st.lists(st.integers(0, 120), min_size=1, max_size=80),
    st.sampled_from(["i1", ">i4", "u8", "f4", "f8", "?", "U3", "S3", "M8[ns]"]),
)
def test_labels_equal_np_unique(backend, values, dtype):
    y = np.array(values * 2).astype(dtype)[::2]
    expected_classes, expected_codes = np.unique(y, return_inverse=True)
    classes, codes = read_labels(y, len(y))
    assert (classes.dtype, codes.dtype) == (expected_classes.dtype, np.int32)
    assert_array_equal(classes, expected_classes)
    assert_array_equal(codes, expected_codes)
    assert_array_equal(encode_labels(y, classes, len(y)), codes)


@pytest.mark.parametrize("copies", [1, 30])
@pytest.mark.parametrize(
    ("values", "kind"), [(["b", "a"], "O"), ([7, -1], "i"), ([True, False], "b"), ([1.0, 0.0], "f")]
)
def test_labels_from_every_library(values, kind, copies):
    pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))
    y = values * copies
    forms = [
        np.array(y, object),
        pd.Series(y),
        pd.Series(pd.array(y)),
        pd.Series(y, dtype="category"),
        pd.Categorical(y, categories=values),
        pd.Index(y),
        pd.array(y),
        pd.DataFrame({"y": y}),
        pl.Series(y),
        pl.DataFrame({"y": y}),
        pa.array(y),
        pa.array(y).dictionary_encode(),
        pa.table({"y": y}),
    ]
    for form in forms:
        classes, codes = read_labels(form, len(y))
        assert (classes.tolist(), classes.dtype.kind) == (sorted(values), kind)
        assert codes.tolist() == [1, 0] * copies


def test_unused_categories_are_not_classes():
    pd = pytest.importorskip("pandas")
    assert read_labels(pd.Categorical(["b"], ["a", "b"]), 1)[0].tolist() == ["b"]


@pytest.mark.parametrize("y", [[2**64 + 1, 2**64], [2**63 + 1, -1], [Decimal(2), Decimal(1)]])
def test_whole_labels_stay_exact(y):
    assert read_labels(y, 2)[0].tolist() == sorted(y)


@pytest.mark.parametrize("copies", [1, 30])
def test_missing_labels_are_counted(copies):
    pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))
    text, numbers = ["a", None, None] * copies, [1, None, None] * copies
    for y in [
        ["a", nan, ""] * copies,
        np.array(numbers, float),
        np.ma.masked_equal([1, 0, 0] * copies, 0),
        pd.Series(text, dtype="category"),
        pd.Series(numbers, dtype="Int64"),
        *(build(v) for build in (list, pd.Series, pl.Series, pa.array) for v in (text, numbers)),
    ]:
        with pytest.raises(ValueError, match=f"missing .* in {2 * copies} of {3 * copies} rows"):
            read_labels(y, 3 * copies)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y to be passed"),
        ([0.5, 1], "Unknown label type: continuous.*AdaBoostRegressor"),
        ([np.inf, 1], "infinity"),
        ([1, "1"], "mixes labels such as 1 and '1'"),
        ([dt.date(2020, 1, 1)] * 2, "Convert it to text"),
        ([1j, 1], "Complex data"),
        ([0, 1, 0], "X has 2 rows and y has 3"),
        ([[0, 1], [1, 0]], "1d array.*MH"),
        ([[0, 1], [1]], "differ in length"),
        ("ab", "1d array"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        read_labels(y, 2)


def test_the_limit_on_classes():
    assert len(read_labels(np.arange(MAX_CLASSES), MAX_CLASSES)[0]) == MAX_CLASSES
    with pytest.raises(ValueError, match=r"20,000 classes; the limit is 10,000.*Regressor"):
        read_labels(np.arange(20_000), 20_000)


def test_a_column_vector_warns():
    with pytest.warns(UserWarning, match="A column-vector y"):
        assert read_labels([[5], [3]], 2)[1].tolist() == [1, 0]


def test_multilabel():
    pd, sparse = pytest.importorskip("pandas"), pytest.importorskip("scipy.sparse")
    y = [[0, 1, 1], [1, 0, 1]]
    for form in (y, np.array(y, bool), pd.DataFrame(y), sparse.csr_array(y)):
        classes, codes = read_labels(form, 2, multilabel=True)
        assert (classes.tolist(), codes.tolist(), codes.dtype) == ([0, 1, 2], y, np.uint8)
    assert read_labels(["b", "a"], 2, multilabel=True)[1].tolist() == [1, 0]
    with pytest.raises(ValueError, match="only 0 and 1, but column 1"):
        read_labels([[0, 2], [1, 0]], 2, multilabel=True)


def test_encode_labels_goes_by_value():
    assert encode_labels([3.0, 9.0, 1.0], np.array([1, 3]), 3).tolist() == [1, -1, 0]
    with pytest.raises(ValueError, match="another type"):
        encode_labels(["1"], np.array([1, 3]), 1)


def test_values():
    assert read_values([1, Decimal("2.5"), True], 3).tolist() == [1, 2.5, 1]
    for y, message in [
        ([1, None], "missing .* 1 of 2"),
        ([1, np.inf], "infinity"),
        ([1, "?"], r"holds '\?'"),
        (np.array([1, 2], "m8[s]"), "durations"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_values(y, 2)


def test_weights_are_a_new_array():
    weights = np.array([0.0, 2.0])
    assert not np.shares_memory(read_weights(weights, 2), weights)
    assert read_weights(3, 2).tolist() == [3, 3]
    assert read_weights(None, 2) is None


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "negative in 1 of 2"),
        ([1, nan], "NaN"),
        ([1, np.inf], "infinity"),
        ([0, 0], "zero"),
        ([1e308, 1e308], "Scale it down"),
        ([1], "X has 2 rows"),
        (np.ones((2, 2)), "1d array"),
        ("balanced", "1d array"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}|{message}.*sample_weight"):
        read_weights(weights, 2)


@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3}, {0: 1, 1: 2, 2: 0, 9: 5}])
def test_class_factors_equal_scikit_learns(class_weight):
    compute = pytest.importorskip("sklearn.utils.class_weight").compute_class_weight
    y, weights, classes = np.array([0, 1, 1, 2]), np.array([1, 2, 0.5, 4]), np.arange(3)
    expected = compute(class_weight, classes=classes, y=y, sample_weight=weights)
    assert_allclose(class_factors(class_weight, classes, np.bincount(y, weights)), expected)


def test_balancing_ignores_a_class_without_weight():
    assert class_factors("balanced", np.arange(3), np.array([1, 0, 4]))[[0, 2]].tolist() == [
        2.5,
        0.625,
    ]


@pytest.mark.parametrize(
    "class_weight", ["auto", [1, 2], {"Yes": 2}, {"no": -1}, {"no": nan}, {"no": 0, "yes": 0}]
)
def test_bad_class_weight(class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        class_factors(class_weight, np.array(["no", "yes"]), np.ones(2))
