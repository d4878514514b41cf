import numpy as np
import pytest
from numpy.testing import assert_allclose

from adaboost_c._data.schema import Schema
from adaboost_c._model.forest import Link

from ..random_models import ARRAY, SUMS, TABLE, build, leaf, random_model, random_rows, split


@pytest.mark.parametrize(("depth", "n_trees"), [(0, 2), (1, 2), (1, 80)])
@pytest.mark.parametrize("schema", [ARRAY, TABLE], ids=["array", "table"])
@pytest.mark.parametrize("variant", SUMS)
def test_add_up_to_the_decision_function(variant, schema, depth, n_trees):
    model, X = random_model(variant, schema, depth, n_trees), random_rows(schema, 200)
    columns = X if schema.names else X.T
    total = sum(shape(columns[key]) for key, shape in model.shape_functions().items())
    scores = model.decision_function(X)
    if variant == "softmax absent":  # An absent class's score is capped at the winner's.
        total, scores = total[:, 1::2], scores[:, 1::2]
    assert_allclose(total, scores, rtol=0, atol=1e-12)


def test_steps_and_categories_can_be_read():
    trees = [
        split(0, 5.0, leaf(1.0), leaf(2.0)),
        split(0, 1.0, leaf(10.0), leaf(20.0), missing_left=True),
        split(0, np.inf, leaf(100.0), leaf(200.0)),
        split(1, {1}, leaf(-1.0), leaf(1.0)),
    ]
    schema = Schema(3, ("age", "town", "idle"), {1: ("Ayr", "Ely")})
    age, town, idle = build(trees, Link("binary"), schema, [0, 1]).shape_functions().values()
    assert (age.thresholds.tolist(), age.values.tolist()) == ([1, 5], [111, 121, 122])
    assert (age.missing, age.categories, age.kind) == (212, None, "number")
    assert age([1, 1.5, None]).tolist() == [111, 121, 212]
    assert (town.categories, town.values.tolist()) == (("Ayr", "Ely"), [1, -1])
    assert town(["Ely", "Rye"]).tolist() == [-1, 1]
    assert idle([3.0]).tolist() == [0]
    with pytest.raises(ValueError, match="'age' held numbers"):
        age(["old"])
    with pytest.raises(ValueError, match="1-D"):
        age(np.ones((2, 2)))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_take_a_series(library):
    series = pytest.importorskip(library).Series
    colour = random_model("binary", depth=1, n_trees=40).shape_functions()["colour"]
    assert colour(series(["red", None])).tolist() == [colour.values[2], colour.missing]


def test_deep_trees_and_regressors_say_what_to_use():
    with pytest.raises(ValueError, match=r"stumps.*contributions"):
        random_model("binary", depth=2).shape_functions()
    with pytest.raises(ValueError, match=r"median.*partial_dependence"):
        random_model("median", depth=1).shape_functions()
