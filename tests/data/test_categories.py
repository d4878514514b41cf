"""Which values become categories, and which text is refused."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal

from adaboost_c._data.features import build_schema, merge_surveys, read_features, survey_features
from adaboost_c._data.limits import MAX_CATEGORIES

may_pool_everything = pytest.mark.filterwarnings("ignore:No column of X")
seeds = st.integers(0, 2**32 - 1)


def words(rng, rows, distinct):
    return np.array([f"w{i}" for i in range(distinct)], object)[rng.integers(0, distinct, rows)]


@may_pool_everything
@given(seeds, st.integers(1, 600), st.integers(1, 60), st.sampled_from([object, str, bytes]))
def test_categories_and_codes_match_a_plain_count(backend, seed, rows, distinct, dtype):
    column = words(np.random.default_rng(seed), rows, distinct)
    counts = Counter(column)
    kept = sorted(word for word, n in counts.items() if len(counts) <= 32 or n >= 10)
    matrix, schema = read_features(column.astype(dtype)[:, None])
    assert schema.categories == (tuple(kept),)
    assert_array_equal(matrix[:, 0], [kept.index(w) if w in kept else nan for w in column])


@may_pool_everything
@given(seeds)
def test_whole_weights_are_repeats(seed):
    rng = np.random.default_rng(seed)
    X, repeats = words(rng, 200, 36)[:, None], rng.integers(0, 4, 200)
    weighted = read_features(X, sample_weight=repeats.astype(float))[1]
    assert weighted == read_features(X.repeat(repeats, axis=0))[1]


@pytest.mark.parametrize("weight", [1e-6, 1234.5])
def test_other_weights_count_rows(weight):
    X = words(np.random.default_rng(0), 400, 40)[:, None]
    weights = np.where(np.arange(400) < 50, 0, weight)
    assert read_features(X, sample_weight=weights)[1] == read_features(X[50:])[1]


@given(seeds, st.lists(st.integers(0, 400), max_size=4))
def test_merged_surveys_give_the_schema_of_the_whole(seed, cuts):
    rng = np.random.default_rng(seed)
    X = np.stack([words(rng, 400, 40), rng.random(400), rng.integers(0, 3, 400)], axis=1)
    X[:200, 1] = None
    X[-1, 2] = "other"
    surveys = [survey_features(part, [2], None) for part in np.split(X, sorted(cuts))]
    assert build_schema(merge_surveys(surveys)) == read_features(X, [2])[1]


def test_partitions_that_disagree_are_refused():
    text, number, other = (
        survey_features(X, "auto", None) for X in ({"a": ["x"]}, {"a": [1]}, {"b": [1]})
    )
    with pytest.raises(ValueError, match="'a' differs in type"):
        merge_surveys([text, number])
    with pytest.raises(ValueError, match="differ in their columns"):
        merge_surveys([number, other])


def test_many_distinct_objects(backend):
    column = np.array([f"id{i}" for i in range(20_000)] + ["common"] * 10, object)
    matrix, schema = read_features(column[:, None])
    assert schema.categories == (("common",),)
    assert np.isnan(matrix[:20_000]).all() and (matrix[20_000:] == 0).all()


def test_a_column_still_takes_the_kind_of_its_pooled_values():
    X = [[7]] * 10 + [[f"rare{i}"] for i in range(40)]
    _, schema = read_features(X)
    assert schema.categories == ((7,),)
    assert_array_equal(schema.encode([["rare1"], [7]]), [[nan], [0]])
    assert np.isnan(schema.encode_row(["rare1"]))


@pytest.mark.parametrize("listed", [["b"], [1], [-1], [False, True], np.array([1]), {"b"}])
def test_categorical_features_adds_to_the_text_columns(listed):
    _, schema = read_features({"a": ["x", "y", "x"], "b": [30.0, 10.0, nan]}, listed)
    assert schema.categories == (("x", "y"), (10, 30))
    assert type(schema.categories[1][0]) is int


@pytest.mark.parametrize("listed", ["b", ["c"], [2], [0.0], [True], 1])
def test_bad_categorical_features(listed):
    with pytest.raises(ValueError, match="categorical_features"):
        read_features({"a": [1], "b": [2]}, listed)


@pytest.mark.parametrize("column", [np.array([np.inf]), np.array([0], "M8[D]")])
def test_what_cannot_be_a_category(column):
    with pytest.raises(ValueError, match="Column 'a'"):
        read_features({"a": column}, ["a"])


def test_the_limit_on_categories():
    X = np.arange(MAX_CATEGORIES + 1)[:, None]
    matrix, _ = read_features(X[1:], [0], np.full(MAX_CATEGORIES, 10.0))
    assert_array_equal(matrix, X[:-1])
    with pytest.raises(ValueError, match=r"Column 0 has 65,536 categories.*limit is 65,535"):
        read_features(X, [0], np.full(len(X), 10.0))


@pytest.mark.parametrize(
    ("column", "culprit"),
    [
        ([str(i) for i in range(50)] + ["?"], r"'\?' isn't a number"),
        ([i / 2 for i in range(12)] + ["n/a"], "'n/a' isn't a number"),
        ([f"{i},5" for i in range(8)], "'0,5' isn't a number"),
        ([f"{i}.234,50 €" for i in range(1, 50)], "'1.234,50 €' isn't a number"),
        ([f"${i},234" for i in range(1, 50)], r"'\$1,234' isn't a number"),
        ([f"{i}%" for i in range(50)], "'0%' isn't a number"),
        ([f" {-i}e-3" for i in range(50)] + [" "], "' ' isn't a number"),
        ([str(i / 4) for i in range(50)], "one is '0.0'"),
    ],
)
def test_numbers_read_as_text_are_refused(column, culprit):
    with pytest.raises(ValueError, match=rf"'price'.*{culprit}.*categorical_features=\['price'\]"):
        read_features({"price": column})
    assert read_features({"price": column * 10}, ["price"])[1].kinds == ("category",)


@pytest.mark.parametrize(
    "column",
    [
        ["1", "2", "3", "4", "5+", "?"],
        [f"{i:05}" for i in range(100)],
        [f"A{i}" for i in range(100)],
        [f"{i}-{i + 4}" for i in range(100)],
        [f"1.{i}.0" for i in range(100)],
        [str(i) if i % 4 else f"PC {i}" for i in range(100)],
    ],
)
@pytest.mark.filterwarnings("error")
def test_codes_are_not_taken_for_numbers(column):
    assert read_features({"code": column * 10})[1].kinds == ("category",)


@pytest.mark.parametrize("form", ["{}-01-02", "02.01.{}", "1/2/{} 10:30"])
def test_dates_read_as_text_warn(form):
    with pytest.warns(UserWarning, match="'day' looks like dates"):
        read_features({"day": [form.format(year) for year in range(1970, 2020)] * 10})


def test_nothing_left_after_pooling_warns():
    with pytest.warns(UserWarning, match="No column of X can be split on. Column 'a;b'"):
        read_features({"a;b": [f"x;{row}" for row in range(50)]})
