"""Features, values, splits and leaves in words, for ``to_text`` and the plots."""

import datetime as dt
import math
from collections.abc import Iterable
from functools import cache, partial
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Schema
from .._model.forest import Forest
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
    """A value that isn't a category. With 4 ``digits`` or more, no whole digit is lost."""
    if kind == "datetime" or kind == "duration":
        return _time(value, kind)
    if 1000 <= abs(value) < 1e16:
        digits = max(digits, int(math.log10(abs(value))) + 2)
    return "%.*g" % (digits, value)  # noqa: UP031, as a nested format takes twice as long


def _time(seconds: float, kind: str) -> str:
    try:
        if kind == "datetime":
            return str(EPOCH + dt.timedelta(seconds=seconds)).removesuffix(" 00:00:00")
        return "-" * (seconds < 0) + str(dt.timedelta(seconds=abs(seconds)))
    except OverflowError:
        return f"{seconds} s"


def _bounds(forest: Forest, schema: Schema) -> dict[int, str]:
    """Each split's threshold, with no float32 noise, and told apart from its feature's others."""
    splits = np.flatnonzero(forest.feature >= 0)
    order = np.lexsort((forest.threshold[splits], forest.feature[splits]))
    feature, value = forest.feature[splits[order]], forest.threshold[splits[order]] + 0.0
    digits = np.full(schema.n_features, 6, np.int8)
    digits[feature[float32_boundary(value) != value]] = 15
    differ = (feature[1:] == feature[:-1]) & (value[1:] != value[:-1])
    texts, redo = np.empty(len(splits), object), np.ones(len(splits), bool)
    while redo.any():
        wanted = digits[feature[redo]].tolist()
        texts[redo] = list(map(quantity, value[redo].tolist(), repeat("number"), wanted))
        clash = np.zeros(schema.n_features, bool)
        clash[feature[1:][differ & (texts[1:] == texts[:-1])]] = True
        digits += clash
        redo = clash[feature]
    for position, kind in schema.special.items():
        if isinstance(kind, str):
            own = slice(*np.searchsorted(feature, [position, position + 1]))
            texts[own] = [_time(seconds, kind) for seconds in value[own].tolist()]
    return dict(zip(splits.tolist(), texts[order.argsort()].tolist(), strict=True))


class Wording:
    """Describes the nodes of one model. With ``room``, a list takes about that many characters."""

    def __init__(self, model: Model, room: int | None = None) -> None:
        self.model, self.room = model, room
        self._labels = self._quoted(() if model.classes_ is None else model.classes_)
        forest = model.forest
        # Lists, as NumPy takes longer to hand out one item than it takes to word it.
        self.features, self.children = forest.feature.tolist(), forest.child.tolist()
        self._missing_left, self._categories = forest.missing_left.tolist(), model.categories_
        #: By split, in the order of the nodes.
        self.bounds = _bounds(forest, model.schema)
        self._infinite = set(np.flatnonzero(forest.threshold == np.inf).tolist())
        self._texts: dict[int, NDArray[np.object_]] = {}
        self.name = cache(partial(feature_name, model.schema.names))

    def branches(self, node: int) -> tuple[str, str]:
        """What holds of the split's feature on either side, such as "<= 2.45 or missing"."""
        feature = self.features[node]
        if (categories := self._categories[feature]) is None:
            left, right = f"<= {self.bounds[node]}", f"> {self.bounds[node]}"
            all_left, all_right = node in self._infinite, False
        else:
            chosen = left_categories(self.model.forest, node, len(categories))
            left, right = (f"in {{{self._members(feature, side)}}}" for side in (chosen, ~chosen))
            all_left, all_right = bool(chosen.all()), not chosen.any()
        if self._missing_left[node]:
            return ("is missing", "is not missing") if all_right else (f"{left} or missing", right)
        return ("is not missing", "is missing") if all_left else (left, f"{right} or missing")

    def _members(self, feature: int, chosen: NDArray[np.bool_]) -> str:
        categories = self._categories[feature] or ()
        if self.room is not None:
            return self._listed(self._quoted(compress(categories, chosen)))
        if feature not in self._texts:
            self._texts[feature] = np.array(self._quoted(categories), object)
        return ", ".join(self._texts[feature].compress(chosen).tolist())

    def leaves(self, nodes: Any) -> NDArray[np.object_]:
        """What each of these leaves adds to ``decision_function``, or a regression tree's value."""
        forest, link, labels = self.model.forest, self.model.link, self._labels
        rows, which = np.unique(forest.child[nodes], return_inverse=True)
        values = forest.values[rows]
        if link.kind == "median":
            texts = list(map(quantity, values[:, 0].tolist(), repeat("number")))
        elif link.kind == "binary":
            no, yes = f" ({labels[0]})", f" ({labels[-1]})"
            scores = (values[:, 0] / link.divisor).tolist()
            texts = [f"{x:+.4g}{yes if x > 0 else no}" if x else "0" for x in scores]
        else:
            texts = list(map(self._scores, (values / link.divisor).tolist()))
        return np.array(texts, object)[which]

    def _scores(self, scores: list[float]) -> str:
        labels = self._labels
        order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        if len(scores) > 2 and scores[order[1]] == scores[order[-1]]:
            best, rest = order[:2]
            return f"{labels[best]} {scores[best]:+.4g}, others {scores[rest]:+.4g}"
        return self._listed([f"{labels[k]} {scores[k]:+.4g}" for k in order])

    def _quoted(self, labels: Iterable[Any]) -> list[str]:
        texts = [quoted(label) for label in labels]
        return texts if self.room is None else shortened(texts, self.room * 2 // 3)

    def _listed(self, items: list[str]) -> str:
        if self.room is not None:
            fit = max(1, int((np.cumsum([len(item) + 2 for item in items]) <= self.room).sum()))
            if fit < len(items):
                items = [*items[:fit], f"{len(items) - fit} more"]
        return ", ".join(items)
