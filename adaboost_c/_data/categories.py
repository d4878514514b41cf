"""Which of a column's values become its categories."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .coded import tally
from .columns import Column
from .limits import MAX_CATEGORIES, check_limit
from .scalars import show
from .schema import Category

#: In a column of more categories than this, those with under MIN_ROWS rows count as missing.
POOL_ABOVE = 32
MIN_ROWS = 10

# Digits with any grouping and decimal marks, a sign, an exponent, a currency or a percent sign.
# A leading zero marks a code, and two dots with short groups a date or a version.
_NUMBER = re.compile(
    r"\s*[-+\u2212(]?[$€£¥]?\s?-?(?:0|[1-9]\d*(?:[,.'\u2019\s]\d{2,3}(?=[,.]\d{3})|[,.'\u2019\s]\d{3})*)?"
    r"(?P<fraction>[.,]\d*)?(?<=[\d.])(?:[eE][-+]?\d+)?\s?[%$€£¥)]?\s*"
)


def count_repeats(sample_weight: NDArray[np.float64] | None) -> NDArray[Any] | None:
    """How many rows each row stands for: its weight if all are whole numbers, else 0 or 1."""
    if sample_weight is None or (sample_weight == np.floor(sample_weight)).all():
        return sample_weight
    return sample_weight > 0


def count_values(column: Column, repeats: NDArray[Any] | None) -> dict[Category, float]:
    """The number of rows with each value, for a column with levels."""
    assert column.levels is not None
    totals = tally(column.data, len(column.levels) - 1, repeats)
    counts: dict[Category, float] = {}
    for level, total in zip(column.levels, totals.tolist(), strict=True):
        if total and level is not None:
            counts[level] = counts.get(level, 0) + total
    return counts


def choose_categories(counts: Mapping[Category, float], where: str) -> tuple[Category, ...]:
    """Numbers in rising order, then text by code point, without the rare ones."""
    least = MIN_ROWS if len(counts) > POOL_ABOVE else 0
    kept = [value for value, count in counts.items() if count >= least]
    check_limit(len(kept), MAX_CATEGORIES, where, f"categories of {MIN_ROWS} rows or more")
    if math.inf in kept or -math.inf in kept:
        raise ValueError(f"{where} is categorical, and infinity can't be a category.")
    # A library turns integers into floats as soon as one is missing.
    kept = [int(v) if isinstance(v, float) and v.is_integer() else v for v in kept]
    return tuple(sorted(kept, key=lambda value: (isinstance(value, str), value)))


def refuse_numbers_as_text(values: Collection[Category], where: str, key: str | int) -> None:
    """Refuse a text column whose distinct values are nearly all numbers, and many or fractional."""
    strays: list[Category] = []
    fractions = 0
    for value in values:
        if not isinstance(value, str):
            fractions += value % 1 != 0
        elif len(value) <= 64 and (match := _NUMBER.fullmatch(value)):
            fractions += bool(match["fraction"])
        else:
            strays.append(value)
            if len(strays) > max(3, len(values) // 10):
                return
    if len(values) - len(strays) <= POOL_ABOVE and fractions <= 4:
        return
    texts = sorted(value for value in values if isinstance(value, str))
    culprit = next((text for text in texts if not _parses(text)), None)
    problem = f"{show(culprit)} isn't a number" if culprit else f"one is {show(texts[0])}"
    raise ValueError(
        f"{where} looks like numbers that were read as text: of its {len(values):,} distinct "
        f"values, {problem}. Convert it to numbers (pandas.read_csv takes na_values=, decimal= and "
        f"thousands=), or if it really is categorical, pass categorical_features=[{key!r}]."
    )


def _parses(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
