"""Exported graphs, checked by onnx and run by onnxruntime."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from adaboost_c import from_sklearn
from adaboost_c._data.schema import Schema
from adaboost_c._export import onnx_trees
from adaboost_c._model.forest import Link

from .. import random_forests
from ..random_models import (
    ARRAY,
    TABLE,
    VARIANTS,
    build,
    chain,
    leaf,
    random_model,
    random_rows,
    relabelled,
    split,
    trained_models,
)

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def start(proto):
    onnx.checker.check_model(proto, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def feed(X):
    if isinstance(X, np.ndarray):
        return {"X": X}
    return {
        name: (column - np.datetime64(0, "s"))[:, None] / np.timedelta64(1, "s")
        if column.dtype.kind == "M"
        else column[:, None]
        for name, column in X.items()
    }


def assert_same_answers(model, X, dtype="float64"):
    predictions, *probabilities = start(model.to_onnx(dtype)).run(None, feed(X))
    expected = model.predict(X)
    assert predictions.shape == expected.shape
    assert_array_equal(predictions, expected)
    if model.classes_ is not None:
        assert_allclose(probabilities[0], model.predict_proba(X), rtol=0, atol=1e-12)


@pytest.mark.parametrize("schema", [ARRAY, TABLE], ids=["array", "table"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_same_answers(variant, schema):
    assert_same_answers(random_model(variant, schema), random_rows(schema, 400))


@given(st.sampled_from(list(VARIANTS)), st.integers(0, 4), st.integers(1, 5), st.integers(0, 9999))
def test_same_answers_for_any_shape_of_tree(variant, depth, n_trees, seed):
    model = random_model(variant, TABLE, depth, n_trees, seed)
    assert_same_answers(model, random_rows(TABLE, 100, seed))


def test_every_algorithm():
    for model, X in trained_models():
        assert_same_answers(model, X)


def test_float32_is_the_default_but_not_for_dates_or_categories():
    table = random_rows(TABLE, 300)
    with np.errstate(over="ignore"):
        table["size"] = table["size"].astype(np.float32)
        array = random_rows(ARRAY, 300).astype(np.float32)
    assert_same_answers(random_model("votes", n_trees=30), table, np.float32)
    assert_same_answers(random_model("votes", ARRAY, n_trees=30), array, "float32")
    assert start(random_model("votes", ARRAY).to_onnx()).get_inputs()[0].type == "tensor(float)"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_values_on_and_next_to_thresholds_follow_scikit_learn(dtype):
    pytest.importorskip("sklearn")
    from sklearn.datasets import load_iris
    from sklearn.ensemble import AdaBoostClassifier

    X, y = load_iris(return_X_y=True)
    fitted = AdaBoostClassifier(n_estimators=20, random_state=0).fit(X, y)
    model = from_sklearn(fitted)
    cuts = model.forest.threshold[model.forest.feature >= 0].astype(dtype)
    near = np.concatenate([cuts, np.nextafter(cuts, -np.inf), np.nextafter(cuts, np.inf)])
    X = np.random.default_rng(0).choice(near, (2000, 4))
    labels, probabilities = start(model.to_onnx(dtype)).run(None, {"X": X})
    assert_array_equal(labels, fitted.predict(X))
    assert_allclose(probabilities, fitted.predict_proba(X), rtol=0, atol=1e-9)


def test_a_threshold_is_kept():
    model, X = random_model("binary"), random_rows(TABLE, 300)
    on_a_row = float(np.sort(model.predict_proba(X)[:, 1])[100])
    assert_same_answers(model.with_threshold(on_a_row), X)


@pytest.mark.parametrize("scale", [0.0, 5e-324])
def test_labels_do_not_depend_on_the_scale(scale):
    model = random_model("binary", ARRAY).with_link(Link("binary", scale=scale))
    assert_same_answers(model, random_rows(ARRAY, 300))


def test_a_very_deep_tree():
    assert_same_answers(chain(1200, 3), np.arange(1300.0).repeat(3).reshape(-1, 3))


@pytest.mark.parametrize("second_vote", [(1, 0, 0), (0, 1, 0)])
@pytest.mark.parametrize("missing_left", [False, True])
def test_sets_in_a_row_with_like_leaves_stay_apart(second_vote, missing_left):
    inner = split(1, {2}, leaf(*second_vote), leaf(0, 0, 1), missing_left)
    model = build([split(1, {1}, leaf(1, 0, 0), inner)], Link("softmax"), TABLE, list("abc"))
    assert_same_answers(model, random_rows(TABLE, 100))


def test_no_root_has_one_number_on_both_branches():
    """Releases of onnxruntime up to 1.29 misread such a root, be it that of a lone leaf."""
    stump = split(0, 1.0, leaf(1.0), leaf(2.0))
    trees = [split(0, 0.0, leaf(3.0), stump), leaf(1.0), split(0, 2.0, stump, leaf(3.0)), leaf(2.0)]
    model = build(trees, Link("binary"), ARRAY, [0, 1])
    attributes, _ = onnx_trees.sums(model.forest, ARRAY.n_categories)
    for root in attributes["tree_roots"]:
        assert attributes["nodes_truenodeids"][root] != attributes["nodes_falsenodeids"][root]
    assert_same_answers(model, random_rows(ARRAY, 100))


def test_nested_sets_of_many_categories():
    rng, tree = np.random.default_rng(0), leaf(1.0)
    for level in range(12):
        tree = split(2, set(rng.permutation(70)[:64].tolist()), tree, leaf(level - 6.0))
    assert_same_answers(build([tree], Link("median"), TABLE, None), random_rows(TABLE, 300))


@pytest.mark.parametrize("variant", ["binary", "votes", "multilabel", "median"])
@pytest.mark.parametrize("n_rows", [0, 1])
def test_tiny_batches(variant, n_rows):
    assert_same_answers(random_model(variant, ARRAY), random_rows(ARRAY, n_rows))


def test_any_column_name_serves_as_an_input():
    names = ("label", "probabilities", "", "x2", 'naïve "*/\n', "Concat_20")
    model, X = relabelled(random_model("binary"), names=names), random_rows(TABLE, 50)
    proto = model.to_onnx("float64")
    session = start(proto)
    inputs = [one.name for one in session.get_inputs()]
    assert inputs == [name or "x2_" for name in names]
    assert [one.name for one in session.get_outputs()] == ["label_", "probabilities_"]
    labels = session.run(None, dict(zip(inputs, feed(X).values(), strict=True)))[0]
    assert_array_equal(labels, model.predict(dict(zip(names, X.values(), strict=True))))
    about = {entry.key: json.loads(entry.value) for entry in proto.metadata_props}
    assert about == {"feature_names": list(names), "classes": ["no", "yes"]}


def test_identifiers_beyond_float64_go_in_as_text():
    schema = Schema(1, ("id",), {0: (2**60, 2**60 + 1)})
    model = build([split(0, {1}, leaf(1.0), leaf(-1.0))], Link("binary"), schema, [0, 1])
    ids = np.array([[str(2**60)], [str(2**60 + 1)]], object)
    assert start(model.to_onnx()).run(["label"], {"id": ids})[0].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (np.array([1, 200], np.uint8), [1, 200]),
        (np.array([1, 2**63 + 1], np.uint64), [1, 2**63 + 1]),
        (np.array([1, 2], object), [1, 2]),
        (np.array([1, 2**70], object), ["1", str(2**70)]),
        (np.array(['"日本"\n', "*/"]), ['"日本"\n', "*/"]),
        (np.array([b"a", b"b"]), ["a", "b"]),
        (np.array(["2024-01-01", "2025-01-01"], "M8[D]"), ["2024-01-01", "2025-01-01"]),
    ],
)
def test_labels_of_any_type(classes, expected):
    model = build([split(0, 0.0, leaf(-1.0), leaf(1.0))], Link("binary"), ARRAY, classes)
    X = np.outer([-1, 1], np.ones(4)).astype(np.float32)
    assert start(model.to_onnx()).run(["label"], {"X": X})[0].tolist() == expected


def test_a_voting_tree_is_written_once():
    model = random_model("votes", ARRAY)
    attributes, _ = onnx_trees.sums(model.forest, ARRAY.n_categories)
    assert len(attributes["tree_roots"]) == len(model.forest.tree_weight)


@given(seed=st.integers(0, 9999), n_trees=st.sampled_from([1, 7, 40, 300]))
def test_stumps_on_one_feature_become_one_tree(seed, n_trees):
    model = random_forests.random_model(seed, trees=n_trees)
    attributes, _ = onnx_trees.sums(model.forest, model.schema.n_categories)
    assert len(attributes["tree_roots"]) <= 2 * model.n_features_in_
    assert_same_answers(model, random_forests.random_rows(model, 200, seed))


def test_refusals(monkeypatch):
    model = random_model("softmax")
    for dtype in "float16", "int64", None, 3:
        with pytest.raises(ValueError, match="dtype must be"):
            model.to_onnx(dtype)
    monkeypatch.setattr(onnx_trees, "MAX_NODES", 10)
    with pytest.raises(ValueError, match="to_c"):
        model.to_onnx()
