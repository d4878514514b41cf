"""polars' columns, as NumPy arrays or as codes."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .coded import Coded, code_items, find_distinct
from .matrix import SMALL_ROWS, as_floats, stack_columns
from .scalars import refuse_dtype

# Dtypes go by name, as older releases lack some.
_FLOATS = {"Float16", "Float32", "Float64"}
_INTEGERS = {"Boolean", "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64"}
_CATEGORIES = {"Categorical", "Enum"}
#: Those that polars joins with no more loss than float64 brings.
_JOINED = (_FLOATS | _INTEGERS) - {"Float16", "UInt64"}


def read_series(series: Any, where: str, exact: bool) -> NDArray[Any] | Coded:
    """``exact`` keeps integers with gaps from becoming floats."""
    pl, dtype = sys.modules["polars"], series.dtype
    kind = type(dtype).__name__
    if kind in _FLOATS or kind in ("Datetime", "Date", "Duration"):
        return series.to_numpy()
    if kind in _INTEGERS:
        if not series.null_count():
            return series.to_numpy()
        if not exact:
            return (series.cast(pl.Float32) if kind == "Boolean" else series).to_numpy()
    if dtype.is_nested():
        refuse_dtype(dtype, where)
    if kind == "Object":
        return np.fromiter(series.to_list(), object, len(series))
    if kind in ("Decimal", "Int128", "UInt128") and not exact:
        # Only by way of text does polars round to the nearest float.
        return series.cast(pl.String).cast(pl.Float64).to_numpy()
    declared = kind in _CATEGORIES
    if len(series) <= SMALL_ROWS or not (declared or kind == "String"):
        return code_items(series.to_list(), where)._replace(declared=declared)
    if not declared:
        # Since polars 1.32, a plain Categorical adds its text to one table for the whole process.
        own = (pl.Categories.random(),) if hasattr(pl, "Categories") else ()
        series = series.cast(pl.Categorical(*own))
    codes, firsts = find_distinct(series.to_physical().to_numpy())
    return Coded(codes, np.array(series.gather(firsts).to_list(), object), declared)


def read_numbers(frame: Any, positions: Sequence[int] | None) -> NDArray[Any] | None:
    """Some columns (None: all) as a matrix, if all are integers, floats or booleans."""
    chosen = _select(frame, positions)
    kinds = _kinds(chosen)
    if not kinds <= _JOINED:
        return None
    if len(chosen) <= SMALL_ROWS or kinds in ({"Float32"}, {"Float64"}):
        joined = chosen.to_numpy()  # of objects, if booleans have gaps
        return joined.astype(np.float64) if joined.dtype == object else as_floats(joined)
    # Joined by polars, float32 and int32 would take twice the memory.
    return stack_columns([read_series(series, "", False) for series in chosen.get_columns()])


def read_rows(frame: Any, positions: Sequence[int] | None) -> Sequence[Any]:
    chosen = _select(frame, positions)
    return chosen.rows() if _kinds(chosen) <= {"String", *_CATEGORIES, *_JOINED} else ()


def _kinds(frame: Any) -> set[str]:
    return {kind.__name__ for kind in set(map(type, frame.dtypes))}


def _select(frame: Any, positions: Sequence[int] | None) -> Any:
    return frame if positions is None else type(frame)(list(map(frame.to_series, positions)))
