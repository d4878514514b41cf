from dataclasses import replace

import numpy as np
import pytest

from adaboost_c import _kernels
from adaboost_c._kernels.faults import Fault

from ..random_forests import random_model

COUNTS = (0, 0, 33, 2)


def test_back_ends_name_the_same_fault(each_kernel_set):
    rng, seen = np.random.default_rng(0), set()
    model = random_model(1, "softmax", 4, (1, 5), COUNTS, outputs=2)
    for _ in range(1500):
        name = rng.choice(list(vars(model.forest)))
        array = getattr(model.forest, name).copy()
        odd = [np.nan, np.inf, -1] if array.dtype.kind == "f" else [-(2**31), 2**31 - 1, -2, -1]
        value = rng.choice(odd) if rng.random() < 0.5 else rng.integers(len(array) + 2)
        array.flat[rng.integers(array.size)] = np.array(value).astype(array.dtype)
        forest, counts = replace(model.forest, **{name: array}), model.schema.n_categories
        (fault,) = {_kernels.forests.first_fault(forest, counts) for _ in each_kernel_set()}
        seen.add(fault)
    assert seen == {None, *Fault}


@pytest.mark.parametrize("seed", range(5))
def test_the_greatest_sum_takes_each_trees_largest_leaf(backend, seed):
    forest = random_model(seed, "softmax", 1 + 3 * seed, (1, 9), outputs=3).forest
    trees = map(slice, forest.tree_start[:-1], forest.tree_start[1:])
    leaves = [forest.values[forest.child[tree][forest.feature[tree] < 0]] for tree in trees]
    expected = max(sum(abs(values).max() for values in leaves), abs(forest.values).max())
    assert _kernels.forests.greatest_sum(forest, False) == expected
    assert _kernels.forests.greatest_sum(forest, True) == pytest.approx(forest.tree_weight.sum())


@pytest.mark.parametrize("seed", range(5))
def test_nodes_are_numbered_in_preorder(backend, seed):
    forest = random_model(seed, leaves=(1, 20)).forest
    left = np.where(forest.feature < 0, 0, forest.child)

    def visit(node, depth):
        yield node, depth
        for child in (left[node], left[node] + 1) if left[node] else ():
            yield from visit(child, depth + 1)

    order, depths = np.array([row for root in forest.tree_start[:-1] for row in visit(root, 0)]).T
    number, depth = np.empty((2, len(left)), np.int32)
    _kernels.forests.number_nodes(left, number, depth)
    assert number[order].tolist() == list(range(len(left)))
    assert depth[order].tolist() == depths.tolist()
