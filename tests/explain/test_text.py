from ast import literal_eval

import numpy as np
import pytest

from adaboost_c._data.schema import Schema
from adaboost_c._kernels.fallback.thresholds import float32_boundary
from adaboost_c._model.forest import Link

from ..random_models import VARIANTS, build, chain, leaf, random_model, split


def test_rules_use_names_categories_and_dates():
    special = {1: ("Ayr", "Ely", "Rye"), 2: "datetime", 3: "duration"}
    schema = Schema(4, ("age", "town", "two\nlines", "wait"), special)
    trees = [
        split(1, {0, 2}, split(0, 2.5, leaf(1.0), leaf(-1.0), True), leaf(0.0)),
        split(2, 86_400.0, leaf(1.0), split(3, -90.0, leaf(-1.0), leaf(2.0))),
        split(0, np.inf, leaf(1.0), leaf(-1.0)),
        leaf(0.5),
    ]
    assert build(trees, Link("binary", 2.0, cut=1.0), schema, ["no", "yes"]).to_text() == (
        """\
Predicts 'yes' if the total score is above 0.5, else 'no'.

tree 0, weight 1
  if town in {'Ayr', 'Rye'}:
    if age <= 2.5 or missing: +0.5 ('yes')
    if age > 2.5: -0.5 ('no')
  if town in {'Ely'} or missing: 0

tree 1, weight 1
  if 'two\\nlines' <= 1970-01-02: +0.5 ('yes')
  if 'two\\nlines' > 1970-01-02 or missing:
    if wait <= -0:01:30: -0.5 ('no')
    if wait > -0:01:30 or missing: +1 ('yes')

tree 2, weight 1
  if age is not missing: +0.5 ('yes')
  if age is missing: -0.5 ('no')

tree 3, weight 1
  always: +0.25 ('yes')
"""
    )


@pytest.mark.parametrize("count", [2, 31, 32, 33, 64, 100])
def test_each_category_is_listed_on_its_side(count):
    schema = Schema(3, special={0: tuple(range(count)), 2: ("a", "b", "c")})
    odd = set(range(1, count, 2))
    trees = [split(2, {1}, leaf(0.0), leaf(1.0)), split(0, odd, leaf(0.0), leaf(1.0))] * 2
    text = build(trees, Link("median"), schema, None).to_text()
    sides = [
        line[line.index("{") : line.index("}") + 1] for line in text.split("\n") if "{" in line
    ]
    assert list(map(literal_eval, sides)) == [{"b"}, {"a", "c"}, odd, set(range(0, count, 2))] * 2


def test_many_classes_list_a_vote_briefly_and_scores_in_order():
    stump = split(0, 1.0, leaf(-1, 2, -1), leaf(1, 2, 3))
    text = build([stump], Link("softmax"), Schema.numeric(1), list("abc")).to_text()
    assert "if x0 <= 1: 'b' +2, others -1\n" in text
    assert "missing: 'c' +3, 'b' +2, 'a' +1\n" in text


@pytest.mark.parametrize(
    ("thresholds", "shown"),
    [
        (float32_boundary(np.array([2.449999988079071])), ["2.45"]),
        (float32_boundary(np.array([1.000001, 1.000003])), ["1.000001", "1.000003"]),
        ([1.7e9 + 9.5], ["1700000009.5"]),
        ([1 + 2e-9], ["1.000000002"]),
        ([0.1, np.nextafter(0.1, 1)], ["0.10000000000000001", "0.10000000000000002"]),
    ],
)
def test_thresholds_get_the_digits_that_they_need(thresholds, shown):
    stumps = [split(0, threshold, leaf(0.0), leaf(1.0)) for threshold in thresholds]
    text = build(stumps, Link("median"), Schema.numeric(1), None).to_text()
    assert [line.split()[3][:-1] for line in text.splitlines() if "<=" in line] == shown


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_node_gets_one_line(variant):
    model = random_model(variant)
    lines = [line for line in model.to_text().splitlines() if line.startswith("  ")]
    assert len(lines) == np.maximum(np.diff(model.forest.tree_start) - 1, 1).sum()


def test_a_very_deep_tree_keeps_short_lines():
    lines = chain(3000, 2).to_text().splitlines()
    assert "[depth 3000] if x1 > 2999" in lines[-1]
    assert max(map(len, lines)) < 130
