import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from adaboost_c import AdaBoostClassifier
from adaboost_c._data.schema import Schema
from adaboost_c._explain import contributions
from adaboost_c._model.forest import Link

from ..random_models import ARRAY, SUMS, TABLE, build, leaf, random_model, random_rows, split


@pytest.mark.parametrize("depth", [0, 1, 4])
@pytest.mark.parametrize("variant", SUMS)
def test_add_up_to_the_decision_function(backend, variant, depth):
    model, X = random_model(variant, depth=depth), random_rows(TABLE, 150)
    values, scores = model.contributions(X), model.decision_function(X)
    assert values.shape == (150, 7, *scores.shape[1:])
    assert not values[:, 5].any()
    if variant == "softmax absent":  # An absent class's score is capped at the winner's.
        values, scores = values[..., 1::2], scores[..., 1::2]
    assert_allclose(values.sum(axis=1), scores, rtol=0, atol=1e-12)


def test_a_stump_gives_its_leaf_less_the_mean_leaf(backend):
    stump = split(1, 0.0, leaf(-2.0, cover=1), leaf(2.0, cover=3))
    model = build([stump], Link("binary", divisor=2.0), Schema.numeric(2), [0, 1])
    assert model.contributions([[9, -1], [9, 1]]).tolist() == [[0, -1.5, 0.5], [0, 0.5, 0.5]]


def test_sparse_float32_and_strided_rows_give_the_same(backend):
    sparse = pytest.importorskip("scipy.sparse")
    tree = split(2, 0.0, split(4, -0.5, leaf(1.0), leaf(2.0), True), leaf(5.0))
    model = build([tree], Link("binary"), Schema.numeric(6), [0, 1])
    X = np.random.default_rng(0).choice([0, 0, 0, -1, 1, np.nan], (300, 6))
    expected = model.contributions(X)
    for same in sparse.csr_array(X), sparse.csc_matrix(X), np.asfortranarray(X, np.float32):
        assert_array_equal(model.contributions(same), expected)
    assert_array_equal(model.contributions(X[::-2]), expected[::-2])


def test_threads_and_block_size_change_nothing(compiled, monkeypatch):
    model, X = random_model("votes", ARRAY), random_rows(ARRAY, 700)
    expected = model.contributions(X)
    monkeypatch.setattr(contributions, "WORK_PER_THREAD", 1)
    assert_array_equal(model.contributions(X, n_jobs=3), expected)
    monkeypatch.setattr(contributions, "SCRATCH_VALUES", 1)
    assert_array_equal(model.contributions(X), expected)


def test_single_rows_from_many_threads_equal_the_batch(backend):
    model, X = random_model("votes", ARRAY), random_rows(ARRAY, 60)
    with ThreadPoolExecutor(4) as pool:
        singly = np.concatenate(list(pool.map(model.contributions, X[:, None])))
    assert_allclose(singly, model.contributions(X), rtol=0, atol=1e-14)


@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R", "gentle", "logit", "MH"])
def test_the_base_value_is_the_mean_training_score(algorithm):
    rng = np.random.default_rng(0)
    X, y = random_rows(TABLE, 200), rng.integers(4, size=200)
    weights = rng.integers(1, 4, 200) * (y != 1)  # Class 1 is absent.
    fitted = AdaBoostClassifier(algorithm=algorithm, max_depth=3, n_estimators=5).fit(X, y, weights)
    values, scores = fitted.model_.contributions(X), fitted.decision_function(X)
    assert_allclose(values.sum(axis=1), scores, rtol=0, atol=1e-12)
    assert_allclose(values[0, -1], np.average(scores, 0, weights), rtol=0, atol=1e-12)


def test_no_rows(backend):
    assert random_model("votes", ARRAY).contributions(np.empty((0, 4))).shape == (0, 5, 4)


def test_the_cached_plan_does_not_keep_a_model_alive():
    model = random_model("binary", ARRAY)
    model.contributions(random_rows(ARRAY, 1))
    forest = weakref.ref(model.forest)
    del model
    gc.collect()
    assert forest() is None


def test_a_regressor_says_what_to_use():
    with pytest.raises(ValueError, match=r"median.*permutation_importance"):
        random_model("median").contributions(random_rows(TABLE, 1))
