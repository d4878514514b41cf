import math

import numpy as np
import pytest

from adaboost_c import _kernels


def test_residuals_and_their_squares_by_leaf(backend):
    outputs, leaves = np.array([1.0, -2, 9]), np.array([0, 1, 0], np.int32)
    targets, weights = np.array([3.0, -1, 0.5]), np.array([1.0, 2, 4])
    residuals, squares = np.empty(3), np.zeros(3)
    assert _kernels.residuals.measure(leaves, targets, weights, residuals, outputs, squares) == 2
    assert residuals.tolist() == [2, 1, 0.5]
    assert squares.tolist() == [5, 2, 0]


@pytest.mark.parametrize("alpha", [0.01, 3, 5000])
def test_weights_shrink_but_never_vanish(backend, alpha):
    losses, weights = np.linspace(0, 0.6, 37), np.full(37, 2.0)
    total = _kernels.residuals.shrink(weights, losses, alpha, 0.6)
    expected = [2 * math.exp(max(alpha * (loss - 0.6), -200)) for loss in losses]
    np.testing.assert_allclose(weights, expected, rtol=1e-14)
    assert total == pytest.approx(math.fsum(expected), rel=1e-14)


@pytest.mark.parametrize("n_rows", [0, 5, 8, 37])
def test_losses_are_weighed(backend, n_rows):
    weights, losses = np.arange(1.0, n_rows + 1), np.arange(n_rows) % 3 / 4
    assert _kernels.residuals.weigh(weights, losses) == weights @ losses


def test_weights_are_normalised_and_floored(backend):
    weights, values = np.array([3.0, 1, 0]), np.empty((3, 2))
    _kernels.residuals.normalise(weights, np.array([-2.0, 4, 1]), values, 4, 0.125)
    assert weights.tolist() == [0.75, 0.25, 0.125]
    assert values.tolist() == [[0.75, 1.5], [0.25, 1], [0.125, 0.125]]
