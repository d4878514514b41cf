"""Text columns that were meant to be numbers or dates, and would be lost as categories."""

import re
import warnings
from collections.abc import Collection

from .categories import POOL_ABOVE
from .scalars import show
from .schema import Category

# A leading zero marks a code, not a number.
_NUMBER = r"""(?x)
    \s* [-+\u2212(]? [$€£¥]? \s? -?
    (?: 0 | [1-9]\d* (?: (?:,\d\d)* (?:[,.'\u2019\s]\d{3})+ )? )?
    (?: [.,]\d* )? (?<=[\d.]) (?: [eE][-+]?\d+ )?
    \s? [%$€£¥)]? \s*
"""
_DATE = r"\s*(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([ T]\d.*)?\s*"
_LONGEST = 64
_MOST_FRACTIONS = 4


def check_text(values: Collection[Category], where: str, key: str | int) -> None:
    """Refuse distinct values that are nearly all numbers, and many or fractional; warn of dates."""
    way_out = f"if it really is categorical, pass categorical_features=[{key!r}]"
    numbers = _nearly_all(values, _NUMBER)
    fractions = sum(
        bool(re.search(r"[.,]\d", number)) if isinstance(number, str) else number % 1 != 0
        for number in numbers[: POOL_ABOVE + 1]
    )
    if len(numbers) > POOL_ABOVE or fractions > _MOST_FRACTIONS:
        texts = [value for value in values if isinstance(value, str)]
        culprit = next((text for text in texts if not _parses(text)), None)
        problem = f"{show(culprit)} isn't a number" if culprit else f"one is {show(texts[0])}"
        raise ValueError(
            f"{where} looks like numbers that were read as text: of its {len(values):,} distinct "
            f"values, {problem}. Convert it to numbers (pandas.read_csv takes na_values=, "
            f"decimal= and thousands=), or {way_out}."
        )
    if len(dates := _nearly_all(values, _DATE)) > POOL_ABOVE:
        warnings.warn(
            f"{where} looks like dates that were read as text, such as {show(dates[0])}, and is "
            f"used as categories with no order. Convert it to dates, or {way_out}.",
            stacklevel=5,
        )


def _nearly_all(values: Collection[Category], pattern: str) -> list[Category]:
    """The values that aren't text or match the pattern; none unless nearly all do."""
    matches = re.compile(pattern).fullmatch
    strays_left = max(3, len(values) // 10)
    matching = []
    for value in values:
        if not isinstance(value, str) or (len(value) <= _LONGEST and matches(value)):
            matching.append(value)
        elif (strays_left := strays_left - 1) < 0:
            return []
    return matching


def _parses(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
