"""Features, values, splits and leaves in words, for ``to_text`` and the plots."""

import datetime as dt
import math
from collections.abc import Iterable
from functools import cache, partial
from itertools import compress
from typing import Any

import numpy as np

from .._model.model import Model
from .._model.splits import left_categories
from .._model.thresholds import float32_boundary

EPOCH = dt.datetime(1970, 1, 1)


def plain(text: Any) -> str:
    """The text itself, unless it would be invisible or break the line."""
    text = str(text)
    return text if text.isprintable() and text.strip() else repr(text)


def quoted(label: Any) -> str:
    return repr(str(label)) if isinstance(label, str) else plain(label)


def cut(text: str, width: int) -> str:
    """Shorten in the middle, as names tend to differ at their ends."""
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}…{text[len(text) - (width - 1) // 2 :]}"


def shortened(texts: Iterable[str], width: int) -> list[str]:
    """Cut texts to about ``width``, and keep different ones different."""
    texts = list(texts)
    short = [cut(text, width) for text in texts]
    if len(set(short)) < len(set(texts)):
        first, last = min(texts), max(texts)
        shared = next(n for n in range(len(last)) if first[n : n + 1] != last[n])
        short = ["…" * (shared > 0) + text[shared:][: width - 2] + "…" for text in texts]
    if len(set(short)) < len(set(texts)):
        short = [f"{cut(text, width - 4)} #{place}" for place, text in enumerate(texts)]
    return short


def feature_name(names: Any, feature: int) -> str:
    return f"x{feature}" if names is None else plain(names[feature])


def quantity(value: float, kind: str, digits: int = 6) -> str:
    """A value of a feature that isn't categorical. Whole digits are never rounded away."""
    try:
        if kind == "datetime":
            return str(EPOCH + dt.timedelta(seconds=value)).removesuffix(" 00:00:00")
        if kind == "duration":
            return "-" * (value < 0) + str(dt.timedelta(seconds=abs(value)))
    except OverflowError:
        return f"{value} s"
    if 1 <= abs(value) < 1e16:
        digits = max(digits, int(math.log10(abs(value))) + 2)
    return f"{value:.{digits}g}"


class Wording:
    """Describes the nodes of one model. With ``room``, a list takes about that many characters."""

    def __init__(self, model: Model, room: int | None = None) -> None:
        self.model, self.room = model, room
        self._labels = self._quoted(() if model.classes_ is None else model.classes_)
        forest = model.forest
        # Lists, as NumPy takes longer to hand out one item than it takes to word it.
        self.features, self.children = forest.feature.tolist(), forest.child.tolist()
        self._thresholds, self._missing_left = (
            forest.threshold.tolist(),
            forest.missing_left.tolist(),
        )
        self._bounds: dict[int, dict[float, str]] = {}
        self._is_short = float32_boundary(forest.threshold) == forest.threshold
        self._leaves: dict[bytes, str] = {}
        self.name = cache(partial(feature_name, model.schema.names))

    def branch(self, node: int, left: bool) -> str:
        """What holds of the split's feature on one side, such as "<= 2.45 or missing"."""
        feature, threshold = self.features[node], self._thresholds[node]
        if feature in self._bounds or self.model.schema.categories[feature] is None:
            everything = threshold == math.inf and left
            nothing = threshold == math.inf and not left
            test = f"{'<=' if left else '>'} {self._bounds_of(feature)[threshold]}"
        else:
            categories = self.model.schema.categories[feature] or ()
            chosen = left_categories(self.model.forest, node, len(categories)) == left
            everything, nothing = chosen.all(), not chosen.any()
            test = f"in {{{self._listed(self._quoted(compress(categories, chosen)))}}}"
        if self._missing_left[node] == left:
            return "is missing" if nothing else f"{test} or missing"
        return "is not missing" if everything else test

    def leaf(self, node: int) -> str:
        """What the leaf adds to ``decision_function``, or a regression tree's value."""
        values = self.model.forest.values[self.children[node]]
        if (key := values.tobytes()) not in self._leaves:
            self._leaves[key] = self._scores(values)
        return self._leaves[key]

    def _scores(self, values: Any) -> str:
        link, classes = self.model.link, self.model.classes_
        if classes is None:
            return quantity(float(values[0]), "number")
        if link.kind == "binary":
            score = values.item() / link.divisor
            return f"{score:+.4g} ({self._labels[-1 if score > 0 else 0]})" if score else "0"
        scores = values / link.divisor
        order = np.argsort(-scores, kind="stable")
        if len(scores) > 2 and scores[order[1]] == scores[order[-1]]:
            best, rest = order[:2]
            return f"{self._labels[best]} {scores[best]:+.4g}, others {scores[rest]:+.4g}"
        return self._listed([f"{self._labels[k]} {scores[k]:+.4g}" for k in order])

    def _quoted(self, labels: Iterable[Any]) -> list[str]:
        texts = [quoted(label) for label in labels]
        return texts if self.room is None else shortened(texts, self.room * 2 // 3)

    def _listed(self, items: list[str]) -> str:
        if self.room is not None:
            fit = max(1, int((np.cumsum([len(item) + 2 for item in items]) <= self.room).sum()))
            if fit < len(items):
                items = [*items[:fit], f"{len(items) - fit} more"]
        return ", ".join(items)

    def _bounds_of(self, feature: int) -> dict[float, str]:
        """The feature's thresholds, with enough digits to tell them apart and no float32 noise."""
        if feature not in self._bounds:
            forest, kind = self.model.forest, self.model.schema.kinds[feature]
            own = forest.feature == feature
            cuts, digits = (
                set(forest.threshold[own].tolist()),
                6 if self._is_short[own].all() else 15,
            )
            while True:
                texts = {one: quantity(one, "number", digits) for one in cuts}
                if len(set(texts.values())) == len(cuts):
                    break
                digits += 1
            if kind != "number":
                texts = {one: quantity(one, kind) for one in cuts}
            self._bounds[feature] = texts
        return self._bounds[feature]
