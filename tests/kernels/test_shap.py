"""The SHAP kernels against the definition of a Shapley value."""

from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ..random_models import ARRAY, TABLE, chain, random_model, random_rows


def expected_leaf(forest, node, row, known):
    """The tree's value if only the features in ``known`` are given; others follow the cover."""
    feature, left = forest.feature[node], forest.child[node]
    if feature < 0:
        return forest.values[left]
    if feature not in known:
        covers = forest.cover[left : left + 2]
        shares = covers / covers.sum() if covers.any() else [0.5, 0.5]
        return sum(shares[side] * expected_leaf(forest, left + side, row, known) for side in (0, 1))
    x, first_word = float(row[feature]), forest.category_start[node]
    if np.isnan(x):
        goes_left = forest.missing_left[node]
    elif first_word >= 0:
        goes_left = int(forest.category_bits[first_word + int(x) // 32]) >> int(x) % 32 & 1
    else:
        goes_left = x <= forest.threshold[node]
    return expected_leaf(forest, left + (not goes_left), row, known)


def shapley_values(model, row):
    forest, n = model.forest, model.n_features_in_
    worth = {
        frozenset(known): sum(expected_leaf(forest, r, row, known) for r in forest.tree_start[:-1])
        for size in range(n + 1)
        for known in combinations(range(n), size)
    }
    values = [
        sum(
            (worth[known | {feature}] - worth[known]) / (n * comb(n - 1, len(known)))
            for known in worth
            if feature not in known
        )
        for feature in range(n)
    ]
    return np.array([*values, worth[frozenset()]]) / model.link.divisor


@given(
    variant=st.sampled_from(["binary", "votes", "multilabel"]),
    schema=st.sampled_from([ARRAY, TABLE]),
    depth=st.integers(0, 6),
    seed=st.integers(0, 10_000),
)
def test_equals_brute_force(backend, variant, schema, depth, seed):
    model = random_model(variant, schema, depth, n_trees=2, seed=seed)
    X = random_rows(schema, 2, seed)
    expected = np.array([shapley_values(model, row) for row in schema.encode(X)])
    assert_allclose(model.contributions(X).reshape(expected.shape), expected, rtol=0, atol=1e-13)


def test_vector_levels_agree_to_the_bit(each_kernel_set):
    model, X = random_model("softmax", depth=5), random_rows(TABLE, 301)
    wide, *narrower, fallback = (model.contributions(X) for _ in each_kernel_set())
    for other in narrower:
        assert_array_equal(wide, other)
    assert_allclose(wide, fallback, rtol=0, atol=1e-13)


@pytest.mark.parametrize(("depth", "n_features"), [(3000, 3), (150, 150)])
def test_very_deep_trees_add_up(backend, depth, n_features):
    model = chain(depth, n_features)
    X = np.random.default_rng(0).uniform(0.5, 4, (9, n_features)) * depth
    assert_allclose(model.contributions(X).sum(axis=1), model.decision_function(X), atol=1e-11)
