"""Telling the data-frame libraries apart, without importing any.

Each has a module that reads its columns directly: narwhals' cost for a column would outweigh a
prediction, and it refuses pandas' repeated names, mixed object columns and extension types.
"""

import sys
from typing import Any


def is_instance(value: Any, library: str, name: str) -> bool:
    """``isinstance`` for a library that is never imported for this purpose."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, getattr(module, name))


def as_native(data: Any) -> Any:
    """A frame or series as pandas', polars' eager or pyarrow's chunked one; else None."""
    if pl := sys.modules.get("polars"):
        if isinstance(data, pl.DataFrame | pl.Series):
            return data
        if isinstance(data, pl.LazyFrame):
            return data.collect()
    if pa := sys.modules.get("pyarrow"):
        if isinstance(data, pa.Table | pa.ChunkedArray):
            return data
        if isinstance(data, pa.RecordBatch):
            return pa.table(data)
        if isinstance(data, pa.Array):
            return pa.chunked_array([data])
    import narwhals as nw

    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise TypeError(
            f"A lazy {type(data).__name__} of {wrapped.implementation} must be collected first, "
            "so that its rows have an order. For Dask collections, see adaboost_c.dask."
        )
    if not isinstance(wrapped, nw.DataFrame | nw.Series):
        return None
    if wrapped.implementation.is_pandas_like():
        return wrapped.to_pandas()
    if wrapped.implementation.is_polars():
        return wrapped.to_polars()
    return as_native(wrapped.to_arrow())
