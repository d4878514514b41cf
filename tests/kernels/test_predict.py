import tracemalloc
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from adaboost_c._kernels.methods import TOTALS

from ..random_forests import (
    as_float32,
    as_sparse,
    random_model,
    random_rows,
    reached_leaves,
    reference_totals,
)

MIXED = (0, 0, 3, 0, 40, 300)
SHAPES = {
    "stumps": dict(trees=40),
    "stumps and lone leaves": dict(leaves=(1, 2), counts=MIXED),
    "lone leaves": dict(trees=3, leaves=1),
    "one stump": dict(trees=1),
    "more stumps than a column holds": dict(trees=420, counts=(0, 0, 5)),
    "small trees": dict(leaves=(1, 9), counts=MIXED),
    "the largest trees with tables": dict(trees=3, leaves=256, counts=(0, 0, 0, 9)),
    "the smallest trees without": dict(trees=3, leaves=257, counts=MIXED),
    "more trees than lanes": dict(trees=270, leaves=(1, 4)),
    "wide": dict(trees=30, leaves=4, counts=(0,) * 150),
}
KINDS = [("binary", 1), ("softmax", 3), ("multilabel", 9), ("median", 1)]


def layouts(X):
    yield X
    yield np.asfortranarray(X)
    yield np.repeat(X[::-1, ::-1], 2, axis=1)[::-1, ::-2]
    yield as_sparse(X)
    if find_spec("scipy"):  # which turns it, as it made any that a user has
        yield as_sparse(X, by_column=True)


@pytest.mark.parametrize(("kind", "outputs"), KINDS)
@pytest.mark.parametrize("shape", SHAPES)
def test_totals_equal_a_plain_walk(each_kernel_set, shape, kind, outputs):
    model = random_model(len(shape), kind, outputs=outputs, **SHAPES[shape])
    doubles = random_rows(model, 140)
    for X in (doubles, as_float32(doubles)):
        expected = reference_totals(model, X)
        for kernels in each_kernel_set():
            for matrix in layouts(X):
                assert_array_equal(model.totals(matrix), expected, kernels)
            for n_rows in (0, 1, 17, 24):
                assert_array_equal(model.totals(X[:n_rows]), expected[:n_rows], kernels)
                assert_array_equal(model.totals(as_sparse(X[:n_rows])), expected[:n_rows], kernels)


@given(
    seed=st.integers(0, 2**20),
    kind=st.sampled_from(KINDS),
    trees=st.integers(1, 24),
    leaves=st.sampled_from([2, (1, 3), 8, (2, 70)]),
    counts=st.lists(st.sampled_from([0, 0, 0, 1, 32, 33]), min_size=1, max_size=5),
    n_rows=st.integers(1, 270),
)
def test_any_forest(each_kernel_set, seed, kind, trees, leaves, counts, n_rows):
    model = random_model(seed, kind[0], trees, leaves, counts, kind[1])
    X = random_rows(model, n_rows, seed)
    expected = reference_totals(model, X)
    for kernels in each_kernel_set():
        assert_array_equal(model.totals(X), expected, kernels)
        assert_array_equal(model.totals(as_sparse(X)), expected, kernels)


@pytest.mark.parametrize("thresholds", [1, 2, 5, 12, 25, 50, 100, 127, 128])
def test_each_depth_of_the_threshold_search(each_kernel_set, thresholds):
    model = random_model(thresholds, trees=thresholds, counts=(0,))
    X = as_float32(random_rows(model, 600))
    expected = reference_totals(model, X)
    for kernels in each_kernel_set():
        assert_array_equal(model.totals(X), expected, kernels)


@pytest.mark.parametrize("width", [8192, 8193])
def test_wide_sparse_rows_are_spread_in_blocks_or_searched(compiled, width):
    model = random_model(0, trees=2, leaves=257, counts=(0,) * width)
    X = np.random.default_rng(0).normal(size=(20, width)).round()
    assert_array_equal(model.totals(as_sparse(X)), reference_totals(model, X))


def test_leaves_of_some_rows_and_trees(backend):
    model = random_model(0, leaves=(1, 12), counts=MIXED)
    X = random_rows(model, 400)
    for matrix in (X, as_sparse(X)):
        out = np.empty((300, 7), np.int32)
        model._trees().leaves(matrix, 50, 4, out)
        assert_array_equal(out, reached_leaves(model, X)[50:350, 4:11])


def test_many_outputs_of_shared_leaves_need_no_huge_table(compiled):
    model = random_model(0, "softmax", trees=150, leaves=12, outputs=3)
    forest = model.forest
    values = np.random.default_rng(0).normal(size=(2, 3000))
    child = np.where(forest.feature < 0, forest.child % 2, forest.child)
    shared = type(forest)(**{**vars(forest), "child": child, "values": values})
    model = type(model)(shared, model.link, model.schema, np.arange(3000))
    X = random_rows(model, 25)
    tracemalloc.start()
    totals = model.totals(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
    assert_array_equal(totals[:2], reference_totals(model, X[:2]))


def test_compiled_kernels_refuse_buffers_that_do_not_fit(compiled):
    model = random_model(0)
    X, fill = random_rows(model, 10), model._predictor().fill
    for matrix, start, out in [(X[:, :5], 0, X[:, 0]), (X, 1, X[:, 0]), (X, 0, X[:, :2])]:
        with pytest.raises(ValueError, match="wrong"):
            fill(matrix, start, TOTALS, out.copy())
    with pytest.raises(ValueError, match="trees"):
        model._trees().leaves(X, 0, 19, np.empty((10, 2), np.int32))
