"""What one cell means. Columns, single rows and labels all follow this."""

import datetime as dt
import reprlib
import sys
from enum import Enum
from numbers import Complex, Integral, Number
from typing import Any, Literal, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

CellKind: TypeAlias = Literal["missing", "number", "text", "datetime", "duration"]
#: Booleans count as numbers. Dates and durations are seconds.
Cell: TypeAlias = str | bool | int | float | None

_MISSING: tuple[CellKind, Cell] = ("missing", None)
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80
#: repr, cut to a length that suits a message.
show = _brief.repr


def read_cell(value: Any, where: str) -> tuple[CellKind, Cell]:
    """A value's kind, and the plain Python value that stands for it whatever its library."""
    if isinstance(value, str):
        # CSV readers disagree on whether an empty cell is "" or null.
        return ("text", str.__str__(value)) if value else _MISSING
    if isinstance(value, float | np.floating):
        return ("number", float(value)) if value == value else _MISSING
    if value is None:
        return _MISSING
    if isinstance(value, bool | np.bool_):
        return "number", bool(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        kind: CellKind = "datetime" if isinstance(value, np.datetime64) else "duration"
        return _MISSING if np.isnat(value) else (kind, float(to_seconds(np.array([value]))[0]))
    if isinstance(value, int | Integral):
        return "number", int(value)
    if isinstance(value, bytes):
        return read_cell(value.decode(errors="backslashreplace"), where)
    if isinstance(value, Enum):
        return "text", value.name
    return _read_pandas_cell(value, where) or _read_rare_cell(value, where)


def _read_pandas_cell(value: Any, where: str) -> tuple[CellKind, Cell] | None:
    if pd := sys.modules.get("pandas"):
        if value is pd.NA or value is pd.NaT:
            return _MISSING
        if isinstance(value, pd.Timestamp | pd.Timedelta):
            return read_cell(value.to_numpy(), where)
        if isinstance(value, pd.Period):
            return read_cell(value.start_time, where)
        if isinstance(value, pd.Interval):
            return "text", str(value)
    return None


def _read_rare_cell(value: Any, where: str) -> tuple[CellKind, Cell]:
    if isinstance(value, dt.date):
        if not isinstance(value, dt.datetime):
            value = dt.datetime.combine(value, dt.time())
        aware = value.replace(tzinfo=dt.UTC) if value.utcoffset() is None else value
        return "datetime", _span_seconds(aware - _EPOCH)
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value, dt.UTC) - _EPOCH
    if isinstance(value, dt.timedelta):
        return "duration", _span_seconds(value)
    if isinstance(value, Complex) and not hasattr(value, "denominator"):
        refuse_dtype(np.dtype(complex), where)
    if isinstance(value, Number):
        exact: Any = value
        number = float(exact)
        # A whole Decimal may be an identifier with more digits than a float holds.
        whole = number.is_integer() and exact == int(exact)
        return read_cell(int(exact) if whole else number, where)
    if (uuid := sys.modules.get("uuid")) and isinstance(value, uuid.UUID):
        return "text", str(value)
    if (ma := sys.modules.get("numpy.ma")) and value is ma.masked:
        return _MISSING
    raise TypeError(
        f"{where} holds the {type(value).__name__} {show(value)}, but each argument must be a "
        "string, a number, a date, a duration or missing."
    )


def _span_seconds(span: dt.timedelta) -> float:
    return span.days * 86_400 + span.seconds + span.microseconds / 1e6


def to_seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """Dates (from 1970, UTC) or durations in seconds, to the same bits whatever their unit."""
    unit, step = np.datetime_data(times.dtype)
    per_second = {"ms": 10**3, "us": 10**6, "ns": 10**9}.get(unit) if step == 1 else None
    if per_second is None:
        fine = unit in ("ms", "us", "ns", "ps", "fs", "as")
        times = times.astype(f"{times.dtype.kind}8[{'ns' if fine else 's'}]")
        per_second = 10**9 if fine else 1
    ticks = times.astype(np.int64)
    whole = ticks // per_second
    seconds: NDArray[Any] = whole + (ticks - whole * per_second) / per_second
    seconds[np.isnat(times)] = np.nan
    return seconds


def to_float(number: Any) -> float:
    """A cell as float64: NaN if missing, and infinite for an integer beyond its range."""
    try:
        return np.nan if number is None else float(number)
    except OverflowError:
        return np.inf if number > 0 else -np.inf


def refuse_dtype(dtype: Any, where: str) -> NoReturn:
    if getattr(dtype, "kind", "") == "c":
        raise ValueError(f"Complex data not supported: {where} holds complex numbers.")
    raise TypeError(f"{where} has the dtype {dtype}, which isn't numbers, text or dates.")
