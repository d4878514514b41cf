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
    # A table's own methods begin with a Python loop over its columns, and a batch's don't.
    if 0 < len(table) <= SMALL_ROWS:
        with suppress(pa.ArrowException, AttributeError):  # text, or an older pyarrow
            batches = [b if positions is None else b.select(positions) for b in table.to_batches()]
            return _read_batch(batches[0] if len(batches) == 1 else pa.concat_batches(batches))
    chosen = table if positions is None else table.select(positions)
    types, columns = pa.types, chosen.columns
    dtypes = {dtype.id: dtype for dtype in map(attrgetter("type"), columns)}.values()
    if not all(types.is_floating(t) or types.is_integer(t) or types.is_boolean(t) for t in dtypes):
        return None
    arrays = [read_series(c, "", False) if c.null_count else c.to_numpy() for c in columns]
    return stack_columns(arrays)


def _read_batch(batch: Any) -> NDArray[Any]:
    pa = sys.modules["pyarrow"]
    with suppress(pa.ArrowException):  # a tensor takes no booleans
        return as_floats(_as_tensor(batch))
    is_flag = np.array(list(map(attrgetter("id"), batch.schema.types))) == pa.bool_().id
    by_column = np.empty(batch.shape[::-1])
    if others := np.flatnonzero(~is_flag).tolist():
        by_column[others] = _as_tensor(batch.select(others)).T
    flags = batch.select(np.flatnonzero(is_flag).tolist()).to_struct_array().flatten()
    joined = pa.concat_arrays(flags).cast(pa.float32())
    by_column[is_flag] = np.asarray(joined).reshape(-1, len(batch))
    return by_column.T


def _as_tensor(batch: Any) -> NDArray[Any]:
    return batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
