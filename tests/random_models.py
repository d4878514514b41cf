"""Made-up models with every kind of split and link, and rows that land on their thresholds."""

from dataclasses import replace

import numpy as np

from adaboost_c import AdaBoostClassifier, AdaBoostRegressor, Model
from adaboost_c._data.schema import Schema
from adaboost_c._model.forest import Forest, Link

from .random_forests import grow_forest

NUMBERS = [-np.inf, -1e300, -2.5, -0.0, 1e-310, 0.1, np.nextafter(0.1, 1), 0.5, 3.0, np.inf]
SECONDS = [-86_400.0, 1.7e9, 1.7e9 + 1, 1.8e9]
TABLE = Schema(
    6,
    ("size", "colour", "label", "shop", "seen", "unused"),
    {
        1: ("blue", "green", "red"),
        2: tuple(f"c{code:02}" for code in range(70)),
        3: (-4, 0, 2.5, 7),
        4: "datetime",
        5: (),
    },
)
ARRAY = Schema.numeric(4)

#: By name: the link, the classes, the number of outputs, and whether leaves vote for one class.
VARIANTS = {
    "binary": (Link("binary", 3.0, 0.7), ["no", "yes"], 1, False),
    "binary cut": (Link("binary", 1.0, 2.0, 0.25), [False, True], 1, True),
    "binary without first": (Link("binary", absent=(0,)), [3, 8], 1, False),
    "binary without second": (Link("binary", absent=(1,)), [3.0, 8.0], 1, False),
    "lone class": (Link("binary"), ["only"], 1, False),
    "votes": (Link("softmax", 2.0, 1.5), [10, 20, 30, 40], 4, True),
    "softmax": (Link("softmax", 1.0, 300.0), ["a", "b", "c"], 3, False),
    "softmax absent": (Link("softmax", 1.0, 0.0, absent=(0, 2)), [0, 1, 2, 3], 4, True),
    "multilabel": (Link("multilabel", 1.0, 2.0, 0.1, (1,)), [0, 1, 2], 3, False),
    "median": (Link("median"), None, 1, False),
}
SUMS = [name for name in VARIANTS if name != "median"]


def leaf(*values, cover=1.0):
    return {"values": values, "cover": cover}


def split(feature, test, left, right, missing_left=False):
    """``test`` is a threshold, or the set of category codes that go left."""
    cover = left["cover"] + right["cover"]
    return {"rule": (feature, test, missing_left), "children": [left, right], "cover": cover}


def build(trees, link, schema, classes, weights=None):
    """Lay out nested ``split`` and ``leaf`` dicts as a model."""
    starts, nodes, values, bits = [0], [], [], []
    for root in trees:
        queue = [root]
        for node in queue:
            if "values" in node:
                nodes.append((-1, len(values), 0.0, 0, -1, node["cover"]))
                values.append(node["values"])
                continue
            feature, test, missing_left = node["rule"]
            threshold, first_word = (0.0, len(bits)) if isinstance(test, set) else (test, -1)
            if isinstance(test, set):
                words = range(0, schema.n_categories[feature], 32)
                bits += [sum(1 << c - w for c in test if w <= c < w + 32) for w in words]
            child = starts[-1] + len(queue)
            nodes.append((feature, child, threshold, missing_left, first_word, node["cover"]))
            queue += node["children"]
        starts.append(len(nodes))
    feature, child, threshold, missing_left, first_word, cover = map(
        np.array, zip(*nodes, strict=True)
    )
    forest = Forest(
        tree_start=np.array(starts),
        tree_weight=np.ones(len(trees)) if weights is None else np.array(weights),
        feature=feature,
        child=child,
        threshold=threshold,
        missing_left=missing_left,
        category_start=first_word,
        category_bits=np.array(bits, np.uint32),
        cover=cover,
        values=np.array(values, float),
    )
    return Model(forest, link, schema, None if classes is None else np.array(classes))


def random_model(variant, schema=TABLE, depth=3, n_trees=8, seed=0):
    rng = np.random.default_rng(seed)
    link, classes, n_outputs, votes = VARIANTS[variant]

    def draw_threshold(feature):
        if schema.n_categories[feature] and rng.random() < 0.9:
            return None
        return rng.choice(SECONDS if schema.kinds[feature] == "datetime" else NUMBERS)

    sizes = rng.integers(2**depth // 2, 2**depth, n_trees) + 1
    sizes[rng.random(n_trees) < 0.15] = 1
    values = rng.normal(size=(sizes.sum(), n_outputs))
    if votes:  # Equal votes, so that totals tie.
        values = np.where(np.eye(max(2, n_outputs), n_outputs), 1, -1) / 4
    weights = rng.choice([0, 0.1, 0.2, 0.3], n_trees)
    counts = schema.n_categories[:5]
    forest = grow_forest(rng, counts, sizes, draw_threshold, values, weights, depth)
    return Model(forest, link, schema, classes)


def random_rows(schema, n_rows, seed=0):
    """An array for a numeric schema, else a dict of columns, with gaps and unseen categories."""
    rng = np.random.default_rng(seed)
    numbers = rng.choice([*NUMBERS, np.nan], (n_rows, schema.n_features))
    if not schema.special:
        return numbers
    columns = dict(zip(schema.names, numbers.T, strict=True))
    for name, kind, categories in zip(schema.names, schema.kinds, schema.categories, strict=True):
        if kind == "datetime":
            columns[name] = rng.choice(np.array([*map(int, SECONDS), "NaT"], "M8[s]"), n_rows)
        elif categories and not isinstance(categories[0], str):
            columns[name] = rng.choice([*categories, 99, -0.0, np.nan], n_rows)
        elif kind == "category":
            columns[name] = rng.choice(np.array([*categories, "unseen", ""], object), n_rows)
    return columns


def trained_models():
    """Yield a model of each algorithm, for two and three classes, with the rows that it saw."""
    X, y = random_rows(TABLE, 200), np.arange(200) % 3
    yield AdaBoostRegressor(n_estimators=6, keep_best=False).fit(X, y).model_, X
    yield AdaBoostClassifier(algorithm="MH", n_estimators=6).fit(X, np.eye(3)[y]).model_, X
    for algorithm in "SAMME", "SAMME.R", "gentle", "logit", "MH":
        estimator = AdaBoostClassifier(algorithm=algorithm, n_estimators=6, max_depth=2)
        yield from ((estimator.fit(X, labels).model_, X) for labels in (y, y > 0))


def chain(depth, n_features):
    """One tree whose split at level i sends ``x[i % n_features] <= i`` to a leaf."""
    tree = leaf(1.0, cover=depth)
    for level in reversed(range(depth)):
        tree = split(level % n_features, float(level), leaf(np.sin(level)), tree)
    return build([tree], Link("binary"), Schema.numeric(n_features), [0, 1])


def relabelled(model, classes=None, **schema_changes):
    classes = model.classes_ if classes is None else classes
    return Model(model.forest, model.link, replace(model.schema, **schema_changes), classes)
