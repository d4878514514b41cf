"""Labels and categories as text, for runtimes that lack Python's types."""

from collections import Counter
from typing import Any

from .._data.schema import Schema
from .._data.tables import describe


def spell_label(label: Any) -> str:
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)


def spell_categories(schema: Schema, feature: int) -> list[str]:
    """One text per category. Values that are equal in Python, like True, 1 and 1.0, read "1"."""
    texts = [
        category if isinstance(category, str) else repr(category if category % 1 else int(category))
        for category in schema.categories[feature] or ()
    ]
    if twice := [text for text, count in Counter(texts).items() if count > 1]:
        raise ValueError(
            f"{describe(schema.names, feature)} has both the number {twice[0]} and the text "
            f"{twice[0]!r} as categories, which an export can't tell apart. Train on one type."
        )
    return texts
