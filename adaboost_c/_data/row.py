"""A single row, in any of the forms that ``predict_one`` takes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .frames import is_instance
from .names import find_columns
from .scalars import show


def order_row(row: Any, names: tuple[str, ...] | None, n_features: int) -> list[Any]:
    """A new list of the row's values, one per feature."""
    if type(row) is list or type(row) is tuple:
        values = list(row)
    elif isinstance(row, dict | Mapping):
        return _pick_by_name(row, names)
    elif isinstance(row, np.ndarray):
        if row.ndim != 1:
            raise ValueError(f"A row must be 1-D, but has shape {row.shape}. Use predict.")
        values = list(row) if row.dtype.kind in "mM" else row.tolist()
    elif is_instance(row, "pandas", "Series"):
        values = row.tolist()
        if sources := find_columns(names, row.index.tolist()):
            return [values[source] for source in sources]
    elif names and set(names) <= set(getattr(row, "_fields", ())):
        return _pick_by_name(row._asdict(), names)
    elif isinstance(row, Sequence) and not isinstance(row, str | bytes | bytearray):
        values = list(row)
    else:
        raise TypeError(f"A row is a list, tuple, 1-D array or dict, not {type(row).__name__}.")
    if len(values) != n_features:
        raise ValueError(
            f"The row has {len(values)} features, but the model is expecting {n_features}."
        )
    return values


def _pick_by_name(row: Mapping[Any, Any], names: tuple[str, ...] | None) -> list[Any]:
    if names is None:
        raise ValueError("The model was trained without feature names: pass a list or array.")
    # A defaultdict would make up an absent value, and keep it.
    plain = row if type(row) is dict else dict(row)
    try:
        return [plain[name] for name in names]
    except KeyError:
        plain = {str(key): value for key, value in row.items()}
    if absent := [name for name in names if name not in plain]:
        raise ValueError(f"The row lacks {show(absent)}. Pass None for a missing value.")
    return [plain[name] for name in names]
