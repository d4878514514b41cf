"""Each plot shows the right numbers, on labelled axes, and renders whatever the names hold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import adaboost_c

from .random_models import ARRAY, TABLE, random_model, random_rows, relabelled

pytest.importorskip("matplotlib").use("Agg")
pyplot = pytest.importorskip("matplotlib.pyplot")
plot = pytest.importorskip("adaboost_c.plot")

# Unescaped, the first two would be broken mathematics.
NAMES = (r"$\frac$ of", r"\$5 to $\oops$", "very " * 30 + "long", "two\nlines")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    return X, np.where(X[:, 1] + X[:, 3] / 2 > 0, "yes", "no")


@pytest.fixture(scope="module")
def fitted(data):
    return adaboost_c.AdaBoostClassifier(n_estimators=30).fit(*data)


def bar_lengths(ax):
    return [bar.get_width() for bar in ax.patches]


def bar_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def every_plot(subject, X, y, row):
    return [
        lambda ax: plot.learning_curve(subject, X, y, X, y, ax=ax),
        lambda ax: plot.decision_boundary(subject, X, y, resolution=20, ax=ax),
        lambda ax: plot.importances(subject, ax=ax),
        lambda ax: plot.shape_functions(subject, ax=ax),
        lambda ax: plot.margins(subject, X, y, ax=ax),
        lambda ax: plot.contributions(subject, row, ax=ax),
        lambda ax: plot.sample_weights(subject, X, y, top=4, ax=ax),
        lambda ax: plot.tree(subject, ax=ax),
    ]


@pytest.mark.parametrize("n_classes", [2, 26])
def test_every_plot_renders_awkward_names_on_the_given_axes(data, n_classes):
    X = dict(zip(NAMES, data[0].T, strict=True))
    labels = np.array([rf"_$\bad{k}$" for k in range(n_classes)])
    y = labels[data[0][:, 0].argsort().argsort() * n_classes // 300]
    y[::7] = labels[0]
    estimator = adaboost_c.AdaBoostClassifier(n_estimators=20).fit(X, y)
    figure, axes = pyplot.subplots(2, 4)
    for draw, ax in zip(every_plot(estimator, X, y, data[0][0]), axes.flat, strict=True):
        assert draw(ax) is ax
        assert (ax.get_xlabel() and ax.get_ylabel()) or (ax.get_title() and not ax.axison)
    assert pyplot.get_fignums() == [figure.number]
    figure.canvas.draw()


@pytest.mark.parametrize("variant", ["lone class", "softmax absent", "multilabel"])
def test_every_kind_of_model_and_column_can_be_drawn(variant):
    model, X = random_model(variant, depth=1, n_trees=30), random_rows(TABLE, 40)
    draws = every_plot(model, X, model.predict(X), {name: X[name][0] for name in X})
    if variant == "multilabel":
        with pytest.raises(ValueError, match="no single boundary"):
            draws.pop(1)(None)
    axes = pyplot.subplots(len(draws))[1]
    assert all(draw(ax).has_data() for draw, ax in zip(draws, axes, strict=True))


@pytest.mark.parametrize("variant", ["binary", "votes"])
def test_shape_functions_make_an_axes_for_each_feature(variant):
    axes = plot.shape_functions(random_model(variant, depth=1, n_trees=30), TABLE.names[1:])
    assert [ax.get_xlabel() for ax in axes[0].figure.axes] == list(TABLE.names[1:])


@pytest.mark.parametrize("starts", ["aaaa", "abab"])
def test_long_names_that_differ_in_the_middle_stay_different(starts):
    names = tuple(f"{start}{'x' * 40}{k}{'y' * 40}" for k, start in enumerate(starts))
    shown = bar_names(plot.importances(relabelled(random_model("binary", ARRAY), names=names)))
    assert len(set(shown)) == 4
    assert max(map(len, shown)) <= 32


def test_learning_curve_is_the_error_of_each_stage(fitted, data):
    X, y = data
    for subject in fitted, fitted.model_:
        training, test = plot.learning_curve(subject, X, y, X[:50], y[50:100]).lines[:2]
        assert_array_equal(training.get_xdata(), np.arange(1, 31))
        assert_allclose(1 - training.get_ydata(), list(fitted.staged_score(X, y)))
        assert_allclose(1 - test.get_ydata(), list(fitted.staged_score(X[:50], y[50:100])))


def test_decision_boundary_colours_the_predicted_class(fitted, data):
    ax = plot.decision_boundary(fitted, *data, resolution=30)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x1", "x3")
    left, right, bottom, top = ax.images[0].get_extent()
    mesh = np.tile(np.median(data[0], axis=0), (30, 30, 1))
    mesh[..., 1], mesh[..., 3] = np.meshgrid(
        np.linspace(left, right, 30), np.linspace(bottom, top, 30)
    )
    predicted = fitted.predict(mesh.reshape(-1, 4))
    legend = ax.get_legend()
    keys = zip(legend.get_texts(), legend.legend_handles, strict=True)
    colours = {text.get_text(): key.get_color() for text, key in keys}
    assert_allclose(ax.images[0].get_array().reshape(-1, 4), [colours[p] for p in predicted])


def test_importances_three_ways(fitted, data):
    expected = np.sort(fitted.feature_importances_)[::-1]
    assert_allclose(bar_lengths(plot.importances(fitted)), expected)
    assert_allclose(bar_lengths(plot.importances(fitted.model_)), expected)  # True of stumps.
    ax = plot.importances(fitted, data[0], top=1)
    assert bar_names(ax) == ["x1"]
    assert_allclose(bar_lengths(ax), np.abs(fitted.model_.contributions(data[0])[:, 1]).mean())


def test_shape_functions_draw_the_steps_for_either_class(fitted):
    shape = fitted.model_.shape_functions()[3]
    for label, sign in (None, 1), ("no", -1):
        values, edges, _ = plot.shape_functions(fitted, 3, label=label).patches[0].get_data()
        assert_array_equal(edges[1:-1], shape.thresholds)
        assert_allclose(values, sign * (shape.values - shape.values.mean()), atol=1e-15)


def test_margins_cross_zero_at_the_error_rate(fitted, data):
    X, y = data[0], np.roll(data[1], 1)
    margin, share = plot.margins(fitted, X, y).lines[0].get_data()
    assert share[margin < 0].max() == pytest.approx(1 - fitted.score(X, y))


def test_contributions_add_up_to_the_score(fitted, data):
    row = data[0][5]
    values = fitted.model_.contributions([row])[0]
    ax = plot.contributions(fitted, row, top=1)
    assert bar_names(ax) == [f"x{(j := np.abs(values[:-1]).argmax())} = {row[j]:.4g}", "3 more"]
    assert sum(bar_lengths(ax)) == pytest.approx(values[:-1].sum())
    assert sum(bar_lengths(plot.contributions(fitted, row, label="no"))) == pytest.approx(
        -values[:-1].sum()
    )


def test_contributions_explain_the_predicted_class():
    model, row = random_model("softmax", ARRAY), [0.2, np.nan, 1.0, -3.0]
    assert plot.contributions(model, row).get_xlabel().endswith(f" {model.predict_one(row)}")


def test_tree_shows_each_node_down_to_the_depth_asked():
    model = relabelled(random_model("votes", ARRAY, depth=3, seed=1), names=NAMES)
    n_nodes = np.diff(model.forest.tree_start)[-1]
    assert n_nodes > 3
    assert len(plot.tree(model, -1).texts) == n_nodes + (n_nodes + 1) // 2
    assert "(more splits)" in [text.get_text() for text in plot.tree(model, -1, max_depth=1).texts]
    assert len(plot.tree(random_model("binary", depth=0)).texts) == 2


def test_sample_weights_find_the_mislabelled_rows(data):
    X, y = data[0], np.where(data[0][:, 0] > 0, "yes", "no")
    flipped = np.flatnonzero(X[:, 0] > 1)[:3]
    y[flipped] = "no"
    estimator = adaboost_c.AdaBoostClassifier(n_estimators=10).fit(X, y)
    for subject in estimator, estimator.model_:
        ax = plot.sample_weights(subject, X, y, top=3)
        assert set(bar_names(ax)) == {f"row {position}: no" for position in flipped}


def test_a_regressor(data):
    X, y = data[0], data[0][:, 0] ** 2
    estimator = adaboost_c.AdaBoostRegressor(n_estimators=5).fit(X, y)
    last = plot.learning_curve(estimator, X, y).lines[0].get_ydata()[-1]
    assert last == pytest.approx(np.mean((estimator.predict(X) - y) ** 2))
    plane = plot.decision_boundary(estimator, X, y, resolution=9).images[0].get_array()
    assert y.min() <= plane.min() < plane.max() <= y.max()
    assert bar_names(plot.importances(estimator))[0] == "x0"
    assert len(bar_lengths(plot.sample_weights(estimator, X, y))) == 20
    assert plot.tree(estimator).texts
    with pytest.raises(ValueError, match="median"):
        plot.contributions(estimator, X[0])


def test_foreign_learners_get_the_plots_that_need_no_trees(data):
    learner = pytest.importorskip("sklearn.naive_bayes").GaussianNB()
    X, y = data
    estimator = adaboost_c.AdaBoostClassifier(learner, n_estimators=3).fit(X, y)
    last = plot.learning_curve(estimator, X, y).lines[0].get_ydata()[-1]
    assert last == pytest.approx(1 - estimator.score(X, y))
    assert plot.decision_boundary(estimator, X, y, features=[1, 3], resolution=5).images
    assert plot.sample_weights(estimator, X, y).patches
    with pytest.raises(AttributeError, match="GaussianNB"):
        plot.tree(estimator)


def test_errors_name_the_cause_and_leave_no_figure(fitted, data):
    table = random_model("binary"), random_rows(TABLE, 5)
    for error, words, draw in [
        (TypeError, "from_sklearn", lambda: plot.tree("model")),
        (ValueError, "not fitted", lambda: plot.tree(adaboost_c.AdaBoostClassifier())),
        (IndexError, "has 30", lambda: plot.tree(fitted, 30)),
        (ValueError, "top must be", lambda: plot.importances(fitted, top=0)),
        (ValueError, "both X_test", lambda: plot.learning_curve(fitted, *data, data[0])),
        (ValueError, "no feature 'age'", lambda: plot.shape_functions(fitted, ["age"])),
        (ValueError, "'maybe' isn't one", lambda: plot.shape_functions(fitted, label="maybe")),
        (ValueError, "categorical", lambda: plot.decision_boundary(*table, features=[0, 1])),
    ]:
        with pytest.raises(error, match=words):
            draw()
    assert not pyplot.get_fignums()
