"""Column names: what they are at fit, and where they stand at predict."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .scalars import show


def read_names(labels: Sequence[Any] | None) -> tuple[str, ...] | None:
    """Labels as text; None if there are none, or they are only pandas' 0, 1, 2..."""
    if labels is None or _are_positions(labels):
        return None
    names = tuple(map(str, labels))
    _refuse_repeats(names, names)
    return names


def find_columns(
    names: tuple[str, ...] | None, labels: Sequence[Any] | None
) -> Sequence[int] | None:
    """Where each name stands among the labels; None if columns are to be taken as they come."""
    if labels is None:
        return None
    if names is None:
        if not _are_positions(labels) and set(labels) == set(range(len(labels))):
            raise ValueError(
                "X's columns are numbered out of order, and the model knows its features only by "
                "position. Pass X.sort_index(axis=1), or X.to_numpy() to take them as they stand."
            )
        return None
    given = tuple(map(str, labels))
    if given == names:
        return None
    position = {name: index for index, name in enumerate(given)}
    if missing := set(names) - position.keys():
        if _are_positions(labels):
            return None
        raise ValueError(
            "The feature names should match those that were passed during fit.\n"
            + _listing("Feature names unseen at fit time", position.keys() - set(names))
            + _listing("Feature names seen at fit time, yet now missing", missing)
        )
    if len(position) < len(given):
        _refuse_repeats(given, names)
    return [position[name] for name in names]


def _are_positions(labels: Sequence[Any]) -> bool:
    return all(type(label) is int and label == index for index, label in enumerate(labels))


def _refuse_repeats(given: Sequence[str], needed: Iterable[str]) -> None:
    counts = Counter(given)
    for name in needed:
        if counts[name] > 1:
            raise ValueError(f"X has {counts[name]} columns named {show(name)}. Rename them.")


def _listing(title: str, names: Collection[str]) -> str:
    lines = [f"- {name}\n" for name in sorted(names)[:10]]
    if len(names) > len(lines):
        lines.append(f"- and {len(names) - len(lines):,} more\n")
    return f"{title}:\n{''.join(lines)}" if names else ""
