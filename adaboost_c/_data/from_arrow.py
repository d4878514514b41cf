"""pyarrow's columns, as NumPy arrays or as codes."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .coded import FEW_ROWS, Coded, code_items
from .matrix import SMALL_ROWS, as_floats, stack_columns
from .scalars import refuse_dtype


def read_series(column: Any, where: str, exact: bool) -> NDArray[Any] | Coded:
    """Read a ``ChunkedArray``. ``exact`` keeps integers with gaps from becoming floats."""
    pa, dtype = sys.modules["pyarrow"], column.type
    types = pa.types
    if types.is_floating(dtype):
        return column.to_numpy()
    if types.is_integer(dtype) or types.is_boolean(dtype):
        if not column.null_count:
            return column.to_numpy()
        if not exact:
            return (column.cast(pa.float32()) if types.is_boolean(dtype) else column).to_numpy()
    if types.is_timestamp(dtype) or types.is_date(dtype) or types.is_duration(dtype):
        return column.to_numpy()
    if types.is_run_end_encoded(dtype):
        from pyarrow.compute import run_end_decode

        return read_series(run_end_decode(column), where, exact)
    if types.is_nested(dtype):
        refuse_dtype(dtype, where)
    if types.is_decimal(dtype):
        if exact:
            return np.array(column.to_pylist(), object)
        # Only by way of text does pyarrow round to the nearest float.
        return column.cast(pa.string()).cast(pa.float64()).to_numpy()
    declared = types.is_dictionary(dtype)
    is_hashed = not (isinstance(dtype, pa.BaseExtensionType) or types.is_null(dtype))
    if len(column) <= FEW_ROWS or not is_hashed:
        return code_items(column.to_pylist(), where)._replace(declared=declared)
    array = (column if declared else column.dictionary_encode()).combine_chunks()
    indices = array.indices
    codes = indices.cast(pa.int64()).fill_null(-1) if indices.null_count else indices
    return Coded(codes.to_numpy(), array.dictionary.to_numpy(zero_copy_only=False), declared)


def read_numbers(table: Any, positions: Sequence[int] | None) -> NDArray[Any] | None:
    """Some columns (None: all) as a matrix, if all are integers, floats or booleans."""
    pa = sys.modules["pyarrow"]
    chosen = table if positions is None else table.select(positions)
    if len(chosen) <= SMALL_ROWS:
        with suppress(pa.ArrowException, AttributeError):  # booleans, text, or an older pyarrow
            return as_floats(chosen.to_tensor(null_to_nan=True, row_major=False).to_numpy())
    types, columns = pa.types, chosen.columns
    dtypes = {dtype.id: dtype for dtype in map(attrgetter("type"), columns)}.values()
    if not all(types.is_floating(t) or types.is_integer(t) or types.is_boolean(t) for t in dtypes):
        return None
    arrays = [read_series(c, "", False) if c.null_count else c.to_numpy() for c in columns]
    return stack_columns(arrays)
