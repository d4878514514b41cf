"""Every dense form of X behind one interface: named or unnamed columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import from_arrow, from_pandas, from_polars
from .coded import Coded
from .columns import Column, read_column
from .frames import as_native, is_instance
from .matrix import REAL_KINDS, as_floats
from .scalars import refuse_dtype, show


class Table(NamedTuple):
    shape: tuple[int, ...]
    #: The column labels, which pandas allows to be of any type.
    labels: Sequence[Any] | None
    #: (position, its description, whether values must stay exact) -> that column.
    fetch: Callable[[int, str, bool], NDArray[Any] | Coded]
    #: The columns at some positions (None: all) as kernels read them, where they are plain numbers
    #: and that is quicker than one by one.
    as_matrix: Callable[[Sequence[int] | None], NDArray[Any] | None] = lambda _: None
    #: Those columns as rows of Python objects, where that is quick for a few rows; else none.
    as_rows: Callable[[Sequence[int] | None], Sequence[Any]] = lambda _: ()

    def column(self, position: int, where: str, categorical: bool) -> Column:
        return read_column(self.fetch(position, where, categorical), where, categorical)


def describe(names: Sequence[str] | None, position: int) -> str:
    return f"Column {position if names is None else names[position][:200]!r}"


def open_table(X: Any) -> Table:
    if isinstance(X, Table):
        return X
    if isinstance(X, np.ndarray):
        return _from_array(X)
    if isinstance(X, list | tuple):
        return _from_records(X) if X and isinstance(X[0], Mapping) else _from_rows(X)
    if isinstance(X, Mapping):
        return _from_mapping(X)
    frame = X if is_instance(X, "pandas", "DataFrame") else as_native(X)
    if is_instance(frame, "pandas", "DataFrame"):
        return _from_pandas(frame)
    if is_instance(frame, "polars", "DataFrame"):
        return _from_polars(frame)
    if is_instance(frame, "pyarrow", "Table"):
        return _from_arrow(frame)
    array = np.asarray(X)
    if array.ndim == 0:
        raise ValueError(f"X must be an array, a list of rows or a data frame, not {show(X)}.")
    return _from_array(array)


def read_vector(values: Any, where: str, exact: bool) -> NDArray[Any] | Coded:
    """Read a series of any library; anything else becomes an array, of whatever shape it has."""
    if isinstance(values, np.ndarray):
        return values if _is_masked(values) else np.asarray(values)
    if isinstance(values, list | tuple | range):
        return _list_to_array(values, where, exact)
    if is_instance(values, "pandas", "Series") or is_instance(values, "pandas", "Index"):
        return from_pandas.read_series(values, where, exact)
    if is_instance(values, "pandas", "Categorical"):
        return from_pandas.read_categorical(values)
    series = as_native(values)
    if is_instance(series, "pandas", "Series"):
        return from_pandas.read_series(series, where, exact)
    if is_instance(series, "polars", "Series"):
        return from_polars.read_series(series, where, exact)
    if is_instance(series, "pyarrow", "ChunkedArray"):
        return from_arrow.read_series(series, where, exact)
    return np.asarray(values)


def _is_masked(array: NDArray[Any]) -> bool:
    return hasattr(array, "_mask")


def _list_to_array(values: Sequence[Any], where: str, exact: bool) -> NDArray[Any]:
    """As ``np.array``, but numbers never turn into text, nor integers into floats if ``exact``."""
    first = values[0] if values else None
    if not any(isinstance(v, str) for v in (first if isinstance(first, list | tuple) else [first])):
        try:
            array = np.array(values)
        except ValueError:
            pass
        else:
            if array.dtype.kind not in ("SUf" if exact else "SU"):
                return array
    array = np.array(values, object)
    if array.ndim == 1 and isinstance(first, list | tuple | np.ndarray):
        raise ValueError(f"The rows of {where} differ in length.")
    return array


def _from_rows(rows: Sequence[Any]) -> Table:
    table = _from_array(_list_to_array(rows, "X", exact=False))

    def fetch(position: int, where: str, exact: bool) -> NDArray[Any] | Coded:
        column = table.fetch(position, where, exact)
        if exact and isinstance(column, np.ndarray) and column.dtype.kind == "f":
            return np.array([row[position] for row in rows], object)
        return column

    return table._replace(fetch=fetch)


def _from_array(array: NDArray[Any]) -> Table:
    masked = _is_masked(array)
    if not masked:
        array = np.asarray(array)
    if (names := array.dtype.names) and array.ndim == 1:
        return _from_mapping({name: array[name] for name in names})
    if array.dtype.kind in "cV":
        refuse_dtype(array.dtype, "X")

    def as_matrix(_: object) -> NDArray[Any] | None:
        if array.dtype.kind not in REAL_KINDS:
            return None
        values = as_floats(np.asarray(array))
        return np.where(np.ma.getmaskarray(array), np.nan, values) if masked else values

    return Table(array.shape, None, lambda position, *_: array[:, position], as_matrix)


def _from_mapping(columns: Mapping[Any, Any]) -> Table:
    vectors = list(columns.values())
    for name, vector in columns.items():
        if isinstance(vector, str | bytes) or not hasattr(vector, "__len__"):
            raise ValueError(
                f"X is a dict whose entry {show(name)} is one value, not a column. For a single "
                "row, pass [row] or use model_.predict_one(row)."
            )
        if len(vector) != len(vectors[0]):
            raise ValueError(f"Column {show(name)} differs in length from the first column.")

    def fetch(position: int, where: str, exact: bool) -> NDArray[Any] | Coded:
        vector = read_vector(vectors[position], where, exact)
        if not isinstance(vector, Coded) and vector.ndim != 1:
            raise ValueError(f"{where} must be 1-D, but has shape {vector.shape}.")
        return vector

    return Table((len(vectors[0]) if vectors else 0, len(vectors)), list(columns), fetch)


def _from_records(records: Sequence[Any]) -> Table:
    if not all(isinstance(record, dict | Mapping) for record in records):
        raise ValueError("X mixes dicts with rows of another type.")
    # A defaultdict would make up an absent value, and keep it.
    rows = [record if type(record) is dict else dict(record) for record in records]
    labels = list(dict.fromkeys(chain.from_iterable(rows)))

    def fetch(position: int, where: str, exact: bool) -> NDArray[Any]:
        label = labels[position]
        try:
            return np.fromiter(map(itemgetter(label), rows), object, len(rows))
        except KeyError:
            at = next(index for index, row in enumerate(rows) if label not in row)
            raise ValueError(f"{where} is absent from row {at}. Pass None for a gap.") from None

    return Table((len(records), len(labels)), labels, fetch)


def _from_pandas(frame: Any) -> Table:
    labels = frame.columns.tolist()

    def fetch(position: int, where: str, exact: bool) -> NDArray[Any] | Coded:
        label = labels[position]
        # By name takes half the time.
        by_name = type(label) is str and frame.columns.is_unique
        series = frame[label] if by_name else frame.iloc[:, position]
        return from_pandas.read_series(series, where, exact)

    whole = partial(from_pandas.read_numbers, frame), partial(from_pandas.read_rows, frame)
    return Table(frame.shape, labels, fetch, *whole)


def _from_polars(frame: Any) -> Table:
    def fetch(position: int, where: str, exact: bool) -> NDArray[Any] | Coded:
        return from_polars.read_series(frame.to_series(position), where, exact)

    whole = partial(from_polars.read_numbers, frame), partial(from_polars.read_rows, frame)
    return Table(frame.shape, frame.columns, fetch, *whole)


def _from_arrow(table: Any) -> Table:
    def fetch(position: int, where: str, exact: bool) -> NDArray[Any] | Coded:
        return from_arrow.read_series(table.column(position), where, exact)

    return Table(table.shape, table.schema.names, fetch, partial(from_arrow.read_numbers, table))
