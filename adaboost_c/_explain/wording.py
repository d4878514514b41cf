"""Features, values, splits and leaves in words, for ``to_text`` and the plots."""

import datetime as dt
import math
from collections.abc import Iterable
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
        self._digits: dict[int, int] = {}

    def name(self, feature: int) -> str:
        return feature_name(self.model.schema.names, feature)

    def branch(self, node: int, left: bool) -> str:
        """What holds of the split's feature on one side, such as "<= 2.45 or missing"."""
        forest, schema = self.model.forest, self.model.schema
        feature, threshold = int(forest.feature[node]), float(forest.threshold[node])
        if (categories := schema.categories[feature]) is not None:
            chosen = left_categories(forest, node, len(categories)) == left
            everything, nothing = chosen.all(), not chosen.any()
            test = f"in {{{self._listed(self._quoted(compress(categories, chosen)))}}}"
        else:
            everything, nothing = threshold == np.inf and left, threshold == np.inf and not left
            bound = quantity(threshold, schema.kinds[feature], self._digits_for(feature))
            test = f"{'<=' if left else '>'} {bound}"
        if forest.missing_left[node] == left:
            return "is missing" if nothing else f"{test} or missing"
        return "is not missing" if everything else test

    def leaf(self, node: int) -> str:
        """What the leaf adds to ``decision_function``, or a regression tree's value."""
        forest, link, classes = self.model.forest, self.model.link, self.model.classes_
        values = forest.values[forest.child[node]]
        if classes is None:
            return quantity(float(values[0]), "number")
        scores = values / link.divisor
        if link.kind == "binary":
            favoured = self._labels[-1 if scores[0] > 0 else 0]
            return f"{scores[0]:+.4g} ({favoured})" if scores[0] else "0"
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

    def _digits_for(self, feature: int) -> int:
        """Enough digits to tell the feature's thresholds apart, without float32's noise."""
        if feature not in self._digits:
            forest = self.model.forest
            cuts = np.unique(forest.threshold[forest.feature == feature])
            cuts = cuts[np.isfinite(cuts)]
            digits = 6 if (float32_boundary(cuts) == cuts).all() else 15
            while len({quantity(one, "number", digits) for one in cuts.tolist()}) < len(cuts):
                digits += 1
            self._digits[feature] = digits
        return self._digits[feature]
