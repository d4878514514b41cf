import numpy as np
import pytest

from adaboost_c import _kernels


def softmax(scores):
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("width", [1, 3, 10])
def test_log_loss_and_its_derivatives(backend, width):
    random = np.random.default_rng(width)
    totals, weights = 8 * random.normal(size=(700, width)), random.random(700)
    scores = np.hstack([np.zeros((700, 1)), totals]) if width == 1 else totals
    labels = random.integers(scores.shape[1], size=700, dtype=np.int32)
    aims = np.where(labels[:, None] == np.arange(scores.shape[1]), 0.9, 0.1 / (scores.shape[1] - 1))

    def loss(scale):
        return -weights @ (aims * np.log(softmax(scale * scores))).sum(axis=1)

    value, slope, curvature = _kernels.logistic.log_loss(totals, labels, weights, 0.7, 0.1)
    assert value == pytest.approx(loss(0.7), rel=1e-13)
    assert slope == pytest.approx((loss(0.7001) - loss(0.6999)) / 2e-4, rel=1e-6)
    assert curvature == pytest.approx((loss(0.701) - 2 * loss(0.7) + loss(0.699)) / 1e-6, rel=1e-4)


@pytest.mark.parametrize(("n_classes", "n_outputs"), [(2, 1), (5, 5)])
def test_advance_gives_hessians_and_gradients(backend, n_classes, n_outputs):
    random = np.random.default_rng(0)
    scores, steps = random.normal(size=(600, n_classes)), random.normal(size=(4, n_classes))
    leaves, weights = random.integers(4, size=600, dtype=np.int32), random.random(600)
    weights[200:] = 0.3  # one tile of equal weights
    labels = random.integers(n_classes, size=600, dtype=np.uint16)
    shares, values = softmax(scores), np.empty((600, 2 * n_outputs))
    loss = _kernels.logistic.advance(shares, leaves, labels, weights, values, np.exp(steps))
    p, truth = softmax(scores + steps[leaves]), labels[:, None] == np.arange(n_classes)
    np.testing.assert_allclose(shares, p)
    np.testing.assert_allclose(values[:, ::2], (weights[:, None] * p * (1 - p))[:, -n_outputs:])
    np.testing.assert_allclose(values[:, 1::2], (weights[:, None] * abs(truth - p))[:, -n_outputs:])
    assert loss == pytest.approx(-weights @ np.log(p[truth]))
