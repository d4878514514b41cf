"""Features, values, splits and leaves in words, for ``to_text`` and the plots."""

import datetime as dt
import operator
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._data.schema import Schema
from .._model.forest import Forest
from .._model.model import Model
from .._model.splits import category_sides

EPOCH = dt.datetime(1970, 1, 1)
#: Between two of these powers, a number needs that many digits to show all whole ones and one more.
POWERS, LEAST_DIGITS = 10.0 ** np.arange(3, 17), np.array([0, *range(5, 18), 0])
#: By digits. One long format takes half the time of many short ones.
FORMATS = np.array([f"%.{digits}g " for digits in range(18)], object)
#: By ``missing_left``, then by side: the words before and after a bound.
SIDES = np.array(
    [
        [["<= ", "", ""], ["> ", "", " or missing"]],
        [["<= ", "", " or missing"], ["> ", "", ""]],
    ],
    object,
)
#: The same where the missing values are alone on their side.
LONE_SIDES = np.array(
    [
        [["is not missing", "", ""], ["is missing", "", ""]],
        [["is missing", "", ""], ["is not missing", "", ""]],
    ],
    object,
)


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
    """A value that isn't a category."""
    if kind == "datetime" or kind == "duration":
        return _time(value, kind)
    return numbers(np.array([value]), digits)[0]


def numbers(values: NDArray[np.float64], digits: Any = 6) -> list[str]:
    """With 4 ``digits`` or more, for all or for each, no whole digit is lost."""
    digits = np.maximum(digits, LEAST_DIGITS[POWERS.searchsorted(abs(values), "right")])
    return ("".join(FORMATS[digits].tolist()) % tuple(values.tolist())).split()


def _time(seconds: float, kind: str) -> str:
    try:
        if kind == "datetime":
            return str(EPOCH + dt.timedelta(seconds=seconds)).removesuffix(" 00:00:00")
        return "-" * (seconds < 0) + str(dt.timedelta(seconds=abs(seconds)))
    except OverflowError:
        return f"{seconds} s"


def _bounds(forest: Forest, schema: Schema) -> NDArray[np.object_]:
    """Each split's threshold, with no float32 noise, and told apart from its feature's others."""
    (splits,) = (forest.feature >= 0).nonzero()
    splits = splits[forest.threshold[splits].argsort()]
    # The narrowest type, as NumPy sorts up to 16 bits by radix.
    feature = forest.feature[splits].astype(np.min_scalar_type(schema.n_features))
    order = feature.argsort(kind="stable")
    splits, feature = splits[order], feature[order]
    value = forest.threshold[splits] + 0.0
    is_new = np.ones(len(splits), bool)
    is_new[1:] = (feature[1:] != feature[:-1]) | (value[1:] != value[:-1])
    feature, value = feature[is_new], value[is_new]
    texts = np.array(numbers(value, _digits(feature, value, schema.n_features)[feature]), object)
    for position, kind in schema.special.items():
        if isinstance(kind, str):
            own = slice(*np.searchsorted(feature, [position, position + 1]))
            texts[own] = [_time(seconds, kind) for seconds in value[own].tolist()]
    by_node = np.empty(len(forest.feature), object)
    by_node[splits] = texts[is_new.cumsum() - 1]
    return by_node


def _digits(feature: NDArray[Any], value: NDArray[np.float64], n_features: int) -> NDArray[Any]:
    """The digits that each feature needs, given its distinct thresholds in rising order."""
    digits = np.full(n_features, 6)
    digits[feature[_kernels.thresholds.float32_boundary(value) != value]] = 15
    # Only neighbours that are this close can look alike.
    size, less = abs(value), abs(value) * (1 - 2e-5)
    is_near = (less[1:] <= size[:-1]) & (less[:-1] <= size[1:])
    (pairs,) = (is_near & (feature[1:] == feature[:-1])).nonzero()
    while len(pairs):
        owner = feature[pairs]
        lower, upper = (numbers(value[pairs + side], digits[owner]) for side in (0, 1))
        clash = np.zeros(n_features, bool)
        clash[owner[list(map(operator.eq, lower, upper))]] = True
        digits += clash
        pairs = pairs[clash[owner]]
    return digits


class Wording:
    """Describes the nodes of one model. With ``room``, a list takes about that many characters."""

    def __init__(self, model: Model, room: int | None = None) -> None:
        self.model, self.room = model, room
        self._labels = self._quoted(() if model.classes_ is None else model.classes_)
        self._bounds = _bounds(model.forest, model.schema)

    def branches(self, splits: Any) -> NDArray[np.object_]:
        """What holds of each split's feature on either side, such as "<= 2.45 or missing".

        The shape is (splits, 2, 3), as each text comes in three pieces.
        """
        forest = self.model.forest
        features, missing_left = forest.feature[splits], forest.missing_left[splits]
        words = SIDES.take(missing_left, axis=0)
        words[:, 0, 1] = words[:, 1, 1] = self._bounds[splits]
        is_lone = (forest.threshold[splits] == np.inf) & (missing_left == 0)
        if len(at := np.flatnonzero(forest.category_start[splits] >= 0)):
            words[at, 0, 1], words[at, 1, 1] = self._members(np.take(splits, at), features[at])
            words[at, :, 0], words[at, :, 2] = "in {", "}" + words[at, :, 2]
            is_lone[at] = words[at, 1 - missing_left[at], 1] == ""
        if np.count_nonzero(is_lone):
            words[is_lone] = LONE_SIDES[missing_left[is_lone]]
        return words

    def _members(self, splits: NDArray[Any], features: NDArray[Any]) -> list[list[str]]:
        """The categories that go left at each split, then those that go right."""
        model, used = self.model, np.flatnonzero(np.bincount(features))
        counts = model.schema.n_categories
        own = chain.from_iterable(model.categories_[j] or () for j in used.tolist())
        names = np.fromiter(map(repr, own) if self.room is None else own, object)
        first_name = (counts[used].cumsum() - counts[used])[np.searchsorted(used, features)]
        goes_left, starts = category_sides(model.forest, splits, counts[features])
        shifts, sides = first_name - starts[:-1], []
        join = ", ".join if self.room is None else lambda side: self._listed(self._quoted(side))
        for chosen in goes_left:
            (places,) = chosen.nonzero()
            ends = places.searchsorted(starts)
            listed = names.take(places + shifts.repeat(np.diff(ends))).tolist()
            sides.append([join(listed[start:stop]) for start, stop in pairwise(ends.tolist())])
        return sides

    def leaves(self, rows: Any) -> list[str]:
        """What these rows of ``values`` add to ``decision_function``, or a regressor's values."""
        values, link, labels = self.model.forest.values[rows], self.model.link, self._labels
        if link.kind == "median":
            return numbers(values[:, 0])
        if link.kind == "binary":
            no, yes = f" ({labels[0]})", f" ({labels[-1]})"
            scores = (values[:, 0] / link.divisor).tolist()
            return [f"{x:+.4g}{yes if x > 0 else no}" if x else "0" for x in scores]
        return list(map(self._scores, (values / link.divisor).tolist()))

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
