import numpy as np
import pytest
from numpy.testing import assert_allclose

from adaboost_c import from_sklearn

from ..random_models import SUMS, TABLE, random_model, random_rows


@pytest.mark.parametrize("n_classes", [2, 4])
def test_samme_margin_is_the_true_vote_less_the_best_other(n_classes):
    pytest.importorskip("sklearn")
    from sklearn.datasets import make_classification
    from sklearn.ensemble import AdaBoostClassifier

    X, y = make_classification(200, 8, n_informative=5, n_classes=n_classes, random_state=0)
    fitted = AdaBoostClassifier(n_estimators=15, random_state=0).fit(X, y)
    votes = sum(
        alpha * np.eye(n_classes)[tree.predict(X)]
        for tree, alpha in zip(fitted.estimators_, fitted.estimator_weights_, strict=True)
    )
    is_true = np.eye(n_classes, dtype=bool)[y]
    lead = votes[is_true] - np.where(is_true, 0, votes).max(axis=1)
    expected = lead / fitted.estimator_weights_.sum()
    assert_allclose(from_sklearn(fitted).margins(X, y), expected, atol=1e-12)


@pytest.mark.parametrize("variant", SUMS)
def test_the_sign_says_whether_a_row_is_right(variant):
    model, X = random_model(variant), random_rows(TABLE, 300)
    predicted, rng = model.predict(X), np.random.default_rng(0)
    y = rng.choice([0, 1] if variant == "multilabel" else model.classes_, predicted.shape)
    margins = model.margins(X, y)
    assert margins.shape == y.shape
    assert np.abs(margins).max() <= 1
    assert margins.any()
    assert (margins[predicted == y] >= 0).all()
    assert (margins[predicted != y] <= 0).all()


@pytest.mark.parametrize("variant", ["binary", "softmax", "lone class"])
def test_a_label_unseen_in_training_loses_outright(variant):
    assert random_model(variant).margins(random_rows(TABLE, 1), ["new"]).tolist() == [-1]


def test_errors_name_the_cause():
    X = random_rows(TABLE, 2)
    with pytest.raises(ValueError, match="residuals"):
        random_model("median").margins(X, [1, 2])
    with pytest.raises(ValueError, match="2 rows and y has 3"):
        random_model("votes").margins(X, [10, 10, 10])
    with pytest.raises(ValueError, match="matrix of 3 columns"):
        random_model("multilabel").margins(X, [0, 1])
