"""Columns of data-frame libraries, as NumPy arrays or as codes.

narwhals reads every library but pandas, whose repeated names, mixed object columns and extension
types it refuses. It has no call that codes a column in one pass, so that step is native too.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .coded import Coded
from .matrix import REAL_KINDS
from .scalars import refuse_dtype


def is_instance(value: Any, library: str, *classes: str) -> bool:
    """``isinstance`` for a library that is never imported for this purpose."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, c) for c in classes))


def as_narwhals(data: Any) -> Any:
    """An eager narwhals frame or series of polars or pyarrow; None if ``data`` is neither kind."""
    import narwhals as nw

    if is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    elif is_instance(data, "pyarrow", "Array"):
        data = sys.modules["pyarrow"].chunked_array([data])
    elif is_instance(data, "pyarrow", "RecordBatch"):
        data = sys.modules["pyarrow"].table(data)
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise TypeError(
            f"A lazy {type(data).__name__} of {wrapped.implementation} must be collected first, "
            "so that its rows have an order. For Dask collections, see adaboost_c.dask."
        )
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def read_pandas(series: Any, where: str, exact: bool) -> NDArray[Any] | Coded:
    """Read a Series or Index. ``exact`` keeps integers with gaps from becoming floats."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return series.values
    pd, array = sys.modules["pandas"], series.array
    if isinstance(dtype, pd.CategoricalDtype):
        return Coded(array.codes, np.asarray(dtype.categories), declared=True)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return series.values
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return read_narwhals(as_narwhals(array.__arrow_array__()), where, exact)
    if dtype.kind in REAL_KINDS and not exact:
        small = dtype.kind == "b" or dtype.type is np.float32
        return array.to_numpy(np.float32 if small else np.float64, na_value=np.nan)
    codes, levels = array.factorize()
    return Coded(codes, np.asarray(levels))


def read_narwhals(series: Any, where: str, exact: bool) -> NDArray[Any] | Coded:
    """Read a narwhals series. ``exact`` keeps integers with gaps from becoming floats."""
    import narwhals as nw

    if series.implementation.is_pandas_like():
        return read_pandas(series.to_pandas(), where, exact)
    dtype = series.dtype
    if dtype.is_nested():
        refuse_dtype(dtype, where)
    if dtype in (nw.Datetime, nw.Date, nw.Duration):
        return series.to_numpy()
    if dtype == nw.Object:
        return np.fromiter(series.to_list(), object, len(series))
    if dtype == nw.Decimal or dtype in (nw.Int128, nw.UInt128):
        if exact:
            return np.array(series.to_list(), object)
        # Only by way of text do the libraries round to the nearest float.
        return series.cast(nw.String).cast(nw.Float64).to_numpy()
    if dtype.is_numeric() or dtype == nw.Boolean:
        if dtype.is_float() or not series.null_count():
            return series.to_numpy()
        if not exact:
            return (series.cast(nw.Float32) if dtype == nw.Boolean else series).to_numpy()
    code = _code_polars if series.implementation.is_polars() else _code_arrow
    return code(series.to_native())


def _code_arrow(column: Any) -> Coded:
    pa = sys.modules["pyarrow"]
    declared = pa.types.is_dictionary(column.type)
    array = (column if declared else column.dictionary_encode()).combine_chunks()
    indices = array.indices
    codes = indices.cast(pa.int64()).fill_null(-1) if indices.null_count else indices
    return Coded(codes.to_numpy(), array.dictionary.to_numpy(zero_copy_only=False), declared)


def _code_polars(column: Any) -> Coded:
    pl = sys.modules["polars"]
    levels = column.drop_nulls().unique()
    if not len(levels):
        return Coded(np.full(len(column), -1), np.empty(0, object))
    codes = column.replace_strict(levels, np.arange(len(levels)), default=-1)
    return Coded(codes.to_numpy(), levels.to_numpy(), column.dtype in (pl.Categorical, pl.Enum))
