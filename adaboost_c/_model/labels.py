"""Class labels in a model file, with their dtype."""

import datetime
import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .checks import invalid

#: Dtypes whose bytes mean the same on every platform.
PORTABLE = re.compile(r"\|[biu]1|<[iuf][248]|(\|S|<U)[1-9]\d{0,8}|<[Mm]8\[([1-9]\d{0,8})?\w\w?\]")

#: How an item of an object array becomes text, and comes back.
AS_TEXT: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    str: (str, str),
    bool: (str, {"False": False, "True": True}.__getitem__),
    int: (str, int),
    float: (repr, float),
    bytes: (bytes.hex, bytes.fromhex),
    datetime.datetime: (datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    datetime.date: (datetime.date.isoformat, datetime.date.fromisoformat),
}
READERS = {kind.__name__: read for kind, (_, read) in AS_TEXT.items()}


def has_portable_bytes(dtype: np.dtype[Any]) -> bool:
    return bool(PORTABLE.fullmatch(dtype.str.replace(">", "<")))


def survive_the_file(classes: NDArray[Any]) -> bool:
    """Whether each label comes back with its very type."""
    if classes.dtype.kind == "O":
        return all(type(label) in (str, bool, int, float, bytes) for label in classes)
    return has_portable_bytes(classes.dtype)


def write_labels(classes: NDArray[Any]) -> tuple[dict[str, Any], NDArray[np.uint8]]:
    """Return a description for the header, and the bytes of labels that have a fixed width."""
    if classes.dtype.kind in "OT":
        items = [_write_item(label) for label in classes]
        return {"dtype": classes.dtype.kind, "items": items}, np.empty(0, np.uint8)
    if not has_portable_bytes(classes.dtype):
        raise _unsupported(f"dtype {classes.dtype}")
    dtype = classes.dtype.newbyteorder("<")
    return {"dtype": dtype.str}, classes.astype(dtype).view(np.uint8)


def read_labels(description: dict[str, Any], data: NDArray[np.uint8]) -> NDArray[Any]:
    name = description["dtype"]
    if name in ("O", "T"):
        items = [READERS[kind](text) for kind, text in description["items"]]
        return np.array(items, object if np.__version__.startswith("1.") else name)
    if not PORTABLE.fullmatch(name):
        raise invalid(f"labels can't have the dtype {name!r}")
    dtype = np.dtype(name)
    if dtype.kind == "U" and np.frombuffer(data, "<u4").max() > sys.maxunicode:
        raise invalid("a label isn't Unicode text")
    return np.frombuffer(data, dtype).astype(dtype.newbyteorder("="))


def _write_item(label: Any) -> tuple[str, str]:
    if isinstance(label, np.generic) and label.dtype.kind in "biufSU":
        label = label.item()
    kind = datetime.datetime if isinstance(label, datetime.datetime) else type(label)
    if kind not in AS_TEXT or getattr(label, "nanosecond", None):
        raise _unsupported(f"type {type(label).__name__}, such as {label!r}")
    return kind.__name__, AS_TEXT[kind][0](label)


def _unsupported(what: str) -> TypeError:
    return TypeError(
        f"A model file can't hold labels of {what}. Train on numbers, booleans, text, bytes or "
        "dates, or pickle the model."
    )
