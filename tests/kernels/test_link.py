import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from adaboost_c._model.answers import METHODS, answer
from adaboost_c._model.forest import Link

AWKWARD = [0, 5e-324, 1e-300, 1e-17, 0.1, 1, 1 + 2**-52, 36.5, 800, 1e300]
totals = st.sampled_from(AWKWARD + [-total for total in AWKWARD]) | st.floats(-50, 50)
scales = st.sampled_from([0, 1e-30, 0.3, 1, 1e30])


def test_probabilities_are_a_softmax(backend):
    scores = np.random.default_rng(0).normal(size=(500, 5)) * np.geomspace(1e-3, 100, 500)[:, None]
    odds, classes = np.exp(scores / 2), np.arange(5)
    expected = odds / odds.sum(axis=1, keepdims=True)
    found = answer(scores, Link("softmax", scale=0.5), classes, "predict_proba")
    assert_allclose(found, expected, rtol=1e-13)
    found = answer(scores, Link("multilabel", scale=0.5), classes, "predict_proba")
    assert_allclose(found, odds / (1 + odds), rtol=2e-14)
    found = answer(scores[:, :1], Link("binary", scale=0.5), classes[:2], "predict_proba")
    assert_allclose(found, np.c_[np.ones(500), odds[:, 0]] / (1 + odds[:, :1]), rtol=2e-14)


@pytest.mark.parametrize(
    ("link", "outputs", "n_classes"),
    [
        (Link("binary", 3, 0.7, cut=0.2), 1, 2),
        (Link("binary", absent=(0,)), 1, 2),
        (Link("binary"), 1, 1),
        (Link("softmax", 3, 0.7, absent=(0, 4)), 7, 7),
        (Link("multilabel", 3, 0.7, absent=(1,)), 3, 3),
    ],
)
def test_all_kernels_give_the_same_bits(each_kernel_set, link, outputs, n_classes):
    rng = np.random.default_rng(0)
    scores = np.r_[rng.normal(size=(900, outputs)) * 30, rng.choice(AWKWARD, (99, outputs))]
    for method in METHODS:
        first, *others = (
            answer(scores, link, np.arange(n_classes), method) for _ in each_kernel_set()
        )
        for other in others:
            assert_array_equal(other, first)


@given(st.lists(totals, min_size=1, max_size=20), scales)
def test_the_likelier_of_two_classes_is_predicted(backend, scores, scale):
    scores, link, classes = np.c_[scores], Link("binary", scale=scale), np.arange(2)
    probabilities = answer(scores, link, classes, "predict_proba")
    assert_array_equal(answer(scores, link, classes, "predict"), scores[:, 0] > 0)
    assert_array_equal(probabilities.argmax(axis=1), scores[:, 0] > 0)
    assert_array_equal(probabilities[:, 1] > 0.5, scores[:, 0] > 0)
    assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-15)
    assert probabilities.min() > 0


@given(
    st.lists(st.tuples(*[totals] * 4), min_size=1), scales, st.sets(st.integers(0, 3), max_size=3)
)
def test_the_likeliest_of_many_classes_is_predicted(backend, scores, scale, absent):
    scores, classes = np.array(scores, float), np.arange(4)
    link = Link("softmax", 7.0, scale, absent=tuple(absent))
    present = [k for k in classes if k not in absent]
    expected = [max(present, key=row.__getitem__) for row in scores]
    probabilities = answer(scores, link, classes, "predict_proba")
    decision = answer(scores, link, classes, "decision_function")
    assert_array_equal(answer(scores, link, classes, "predict"), expected)
    assert_array_equal(probabilities.argmax(axis=1), expected)
    assert_array_equal(decision.argmax(axis=1), expected)
    assert_allclose(decision[:, present], scores[:, present] / 7, rtol=1e-15, atol=1e-320)
    assert np.isfinite(decision).all()
    assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-15)
    assert not probabilities[:, list(absent)].any()


def test_no_rows(backend):
    assert answer(np.empty((0, 3)), Link("softmax"), np.arange(3), "predict_proba").shape == (0, 3)


def test_probability_never_falls_as_the_total_rises(backend):
    centres = np.r_[0, np.log(2) * np.arange(-30.5, 30), np.linspace(-40, 40, 33)]
    scores = np.sort((centres[:, None] + np.arange(-300, 300) * 2.0**-50).ravel())
    probabilities = answer(scores[:, None], Link("binary"), np.arange(2), "predict_proba")
    assert (np.diff(probabilities[:, 1]) >= 0).all()


@pytest.mark.parametrize(
    ("classes", "absent", "label", "expected"),
    [("a", (), "a", [1]), ("ab", (0,), "b", [0, 1]), ("ab", (1,), "a", [1, 0])],
)
def test_the_one_class_left_is_certain(backend, classes, absent, label, expected):
    arguments = np.c_[[-1.0, 0, 1]], Link("binary", absent=absent), np.array(list(classes))
    assert answer(*arguments, "predict").tolist() == [label] * 3
    assert answer(*arguments, "predict_proba").tolist() == [expected] * 3
