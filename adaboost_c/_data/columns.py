"""What one column holds, whichever library it came from."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .coded import Coded, code_array, tally
from .matrix import REAL_KINDS
from .scalars import Cell, CellKind, read_cell, refuse_dtype, show, to_float, to_seconds

#: "mixed" is text and numbers.
ColumnKind: TypeAlias = CellKind | Literal["mixed"]

_PLAIN_NUMBERS = frozenset({float, int, bool, type(None), np.float64, np.float32, np.int64})


class Column(NamedTuple):
    kind: ColumnKind
    #: Real values with NaN for missing; or, where there are levels, positions in them.
    data: NDArray[Any]
    #: The last one is None, for the code -1.
    levels: list[Cell] | None = None
    #: Whether its dtype, or the caller, says that it is categorical.
    declared: bool = False

    def values(self) -> NDArray[Any]:
        """The real values of a column without text."""
        if self.levels is None:
            return self.data
        return np.array([to_float(level) for level in self.levels]).take(self.data)

    def example(self, kind: str) -> Cell:
        """Some value of that kind in the column."""
        if self.levels is None:
            return self.data[self.data == self.data][0].item()
        present = (self.levels[code] for code in np.unique(self.data))
        return next(v for v in present if v is not None and isinstance(v, str) == (kind == "text"))

    def is_blank(self) -> bool:
        return self.kind == "missing" or (self.levels is None and bool(np.isnan(self.data).all()))


def read_column(raw: NDArray[Any] | Coded, where: str, categorical: bool = False) -> Column:
    """Interpret a column. Numbers come as levels if ``categorical``, and text always does."""
    if not isinstance(raw, Coded):
        if raw.dtype.kind in "cV":
            refuse_dtype(raw.dtype, where)
        if raw.dtype.kind in "mM":
            kind: CellKind = "datetime" if raw.dtype.kind == "M" else "duration"
            return Column(kind, _fill_masked(to_seconds(np.asarray(raw)), raw))
        if not categorical and (numbers := _as_numbers(np.asarray(raw))) is not None:
            return Column("number", _fill_masked(numbers, raw))
        raw = code_array(raw, where)
    return Column(*_read_levels(raw, where), declared=categorical or raw.declared)


def _fill_masked(values: NDArray[Any], raw: NDArray[Any]) -> NDArray[Any]:
    return values if type(raw) is np.ndarray else np.where(np.ma.getmaskarray(raw), np.nan, values)


def _as_numbers(array: NDArray[Any]) -> NDArray[Any] | None:
    """The array's values, if it plainly holds only numbers and gaps."""
    if array.dtype.kind in REAL_KINDS:
        return array
    if array.dtype.kind == "O" and _PLAIN_NUMBERS.issuperset(map(type, array)):
        try:
            numbers = array.astype(np.float64)
        except OverflowError:
            return None
        return None if np.isnan(numbers).all() else numbers
    return None


def _read_levels(coded: Coded, where: str) -> tuple[ColumnKind, NDArray[Any], list[Cell]]:
    codes, array, _ = coded
    # tolist would turn dates in nanoseconds into integers.
    raw_levels = list(array) if array.dtype.kind in "mM" else array.tolist()
    if len(codes) and (codes[0] >= 0 or codes.max() >= 0):
        if array.dtype.kind in "biu":
            return "number", codes, [*raw_levels, None]
        if set(map(type, raw_levels)) == {str} and "" not in raw_levels:
            return "text", codes, [*raw_levels, None]

    levels: list[Cell] = [None] * (len(raw_levels) + 1)
    examples: dict[CellKind, Any] = {}
    for code in np.flatnonzero(tally(codes, len(raw_levels))[:-1]).tolist():
        level = raw_levels[code]
        if type(level) is str and level:  # spares a column of IDs with gaps a call for each
            levels[code] = examples["text"] = level
        else:
            kind, levels[code] = read_cell(level, where)
            examples[kind] = level
    examples.pop("missing", None)
    if len(examples) <= 1:
        return next(iter(examples), "missing"), codes, levels
    if examples.keys() == {"number", "text"}:
        return "mixed", codes, levels
    found = " and ".join(map(show, examples.values()))
    raise ValueError(f"{where} mixes values that can't be compared, such as {found}.")
