"""Random forests of every shape, rows that sit on their thresholds, and a plain reference."""

import numpy as np

from adaboost_c import Model
from adaboost_c._data.matrix import SparseMatrix
from adaboost_c._data.schema import Schema
from adaboost_c._kernels.fallback.thresholds import float32_boundary
from adaboost_c._model.forest import Forest, Link

EXTREMES = [0.0, -0.0, np.inf, -np.inf, 1e308, -1e308, 1e-320, 3.4028235677973366e38, 1.0]


def grow_forest(rng, n_categories, sizes, draw_threshold, values, weights, max_depth=np.inf):
    """Trees of ``sizes`` leaves, as far as ``max_depth`` allows. The threshold None is a subset."""
    nodes, start, bits = [], [0], []
    for size in sizes:
        open_leaves = [(len(nodes), 0)] * (max_depth > 0)
        nodes.append(None)
        while open_leaves and len(nodes) - start[-1] < 2 * size - 1:
            node, depth = open_leaves.pop(rng.integers(len(open_leaves)))
            feature = rng.integers(len(n_categories))
            threshold, first_word = draw_threshold(feature), -1
            if threshold is None:
                threshold, first_word = 0.0, len(bits)
                codes = rng.random(-(-n_categories[feature] // 32) * 32) < rng.random()
                bits += np.packbits(codes).view(np.uint32).tolist()
            nodes[node] = (feature, len(nodes), threshold, rng.integers(2), first_word)
            if depth + 1 < max_depth:
                open_leaves += [(len(nodes), depth + 1), (len(nodes) + 1, depth + 1)]
            nodes += [None, None]
        start.append(len(nodes))
    nodes = [node or (-1, rng.integers(len(values)), 0.0, 0, -1) for node in nodes]
    feature, child, *splits = zip(*nodes, strict=True)
    cover = rng.choice([0, 0.5, 1, 3, 40], len(nodes))
    for node in np.flatnonzero(np.array(feature) >= 0)[::-1]:
        cover[node] = cover[child[node]] + cover[child[node] + 1]
    return Forest(start, weights, feature, child, *splits, bits, cover, values)


def random_model(seed, kind="binary", trees=20, leaves=2, counts=(0,) * 6, outputs=1, named=False):
    """``leaves`` is a number or a range; ``counts`` gives each feature's number of categories."""
    rng = np.random.default_rng(seed)
    low, high = (leaves, leaves) if isinstance(leaves, int) else leaves

    def draw_threshold(feature):
        if counts[feature]:
            return None
        if feature % 2:  # as training makes them, which has a faster path for float64
            return float32_boundary(rng.normal(size=1)).item()
        return rng.choice(EXTREMES) if rng.random() < 0.2 else rng.normal()

    weights = rng.integers(0, 4, trees) * 0.1 if seed % 2 else rng.random(trees)
    values = rng.normal(size=(max(2, trees * high // 2), outputs))
    sizes = rng.integers(low, high + 1, trees)
    forest = grow_forest(rng, counts, sizes, draw_threshold, values, weights)
    special = {j: tuple(f"c{code}" for code in range(n)) for j, n in enumerate(counts) if n}
    names = tuple(f"x{j}" for j in range(len(counts))) if named else None
    classes = None if kind == "median" else np.arange(2 if kind == "binary" else outputs)
    return Model(forest, Link(kind, 3.0, 0.4), Schema(len(counts), names, special), classes)


def random_rows(model, n_rows, seed=0):
    """An encoded matrix: zeros, NaN, extremes, and values on and next to the thresholds."""
    rng, forest = np.random.default_rng(seed), model.forest
    X = rng.normal(size=(n_rows, model.n_features_in_))
    for column, (j, count) in zip(X.T, enumerate(model.schema.n_categories), strict=True):
        cuts = np.append(forest.threshold[forest.feature == j], EXTREMES)
        near = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)])
        if count:
            column[:] = rng.integers(-1, count + 1, n_rows)
        chosen = rng.random(n_rows) < (0.05 if count else 0.5)
        column[chosen] = rng.choice(near, chosen.sum())
    X[rng.random(X.shape) < 0.2] = 0
    X[rng.random(X.shape) < 0.1] = np.nan
    return X


def as_float32(X):
    with np.errstate(over="ignore"):
        return X.astype(np.float32)


def as_sparse(X, by_column=False):
    lines = X.T if by_column else X
    stored = lines != 0
    indptr = np.append(0, stored.sum(axis=1).cumsum()).astype(np.int64)
    indices = stored.nonzero()[1].astype(np.int32)
    return SparseMatrix(lines[stored], indices, indptr, X.shape, by_column)


def reached_leaves(model, X):
    """Follow ``Forest``'s description, one row and node at a time."""
    names = "feature", "child", "threshold", "missing_left", "category_start", "category_bits"
    feature, child, threshold, missing_left, first_word, bits = (
        getattr(model.forest, name).tolist() for name in names
    )
    counts = model.schema.n_categories.tolist()

    def leaf(row, node):
        while feature[node] >= 0:
            x = row[feature[node]]
            if x != x or (first_word[node] >= 0 and not 0 <= x < counts[feature[node]]):
                left = missing_left[node]
            elif first_word[node] >= 0:
                left = bits[first_word[node] + int(x) // 32] >> int(x) % 32 & 1
            else:
                left = x <= threshold[node]
            node = child[node] + (not left)
        return child[node]

    roots = model.forest.tree_start[:-1].tolist()
    return np.array([[leaf(row, root) for root in roots] for row in X.tolist()])


def exact_median(votes, weights):
    weights = [int(weight * 2**100) for weight in weights]
    held, total = 0, sum(weights)
    for vote, weight in sorted(zip(votes, weights, strict=True)):
        held += weight
        if 2 * held >= total:
            return vote


def reference_totals(model, X):
    votes = model.forest.values[reached_leaves(model, X)]
    if model.link.kind != "median":
        return votes.sum(axis=1)
    weights = model.forest.tree_weight.tolist()
    return np.array([[exact_median(row, weights)] for row in votes[..., 0].tolist()])
