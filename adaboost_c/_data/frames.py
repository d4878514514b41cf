"""Columns of data-frame libraries, as NumPy arrays or as codes.

narwhals reads every library but pandas, whose repeated names, mixed object columns and extension
types it refuses. It has no call that codes a column in one pass, so that step is native too.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .coded import FEW_ROWS, Coded, code_array, find_distinct
from .matrix import REAL_KINDS, as_floats, stack_columns
from .scalars import refuse_dtype


def is_instance(value: Any, library: str, name: str) -> bool:
    """``isinstance`` for a library that is never imported for this purpose."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, getattr(module, name))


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
        return read_categorical(array)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return np.asarray(array.tz_convert(None))
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        if isinstance(dtype, pd.StringDtype):
            return _code_arrow(array.__arrow_array__())
        return read_narwhals(as_narwhals(array.__arrow_array__()), where, exact)
    if isinstance(dtype, pd.StringDtype):
        return np.asarray(array)
    if dtype.kind in REAL_KINDS and not exact:
        small = dtype.kind == "b" or dtype.type is np.float32
        return array.to_numpy(np.float32 if small else np.float64, na_value=np.nan)
    codes, levels = array.factorize()
    return Coded(codes, np.asarray(levels))


def read_categorical(array: Any) -> Coded:
    """Read a ``pandas.Categorical``, without converting more categories than it has rows."""
    codes, categories = array.codes, array.categories.array
    if len(categories) > max(len(codes), FEW_ROWS):
        present = codes >= 0
        categories, codes = (
            categories.take(codes[present]),
            np.where(present, present.cumsum(), 0) - 1,
        )
    return Coded(codes, np.asarray(categories), declared=True)


def read_narwhals(series: Any, where: str, exact: bool) -> NDArray[Any] | Coded:
    """Read a narwhals series. ``exact`` keeps integers with gaps from becoming floats."""
    import narwhals as nw

    if series.implementation.is_pandas_like():
        return read_pandas(series.to_pandas(), where, exact)
    dtype = series.dtype
    if dtype.is_nested():
        refuse_dtype(dtype, where)
    if dtype.is_float() or isinstance(dtype, nw.Datetime | nw.Date | nw.Duration):
        return series.to_numpy()
    if isinstance(dtype, nw.Object):
        return np.fromiter(series.to_list(), object, len(series))
    if isinstance(dtype, nw.Decimal | nw.Int128 | nw.UInt128):
        if exact:
            return np.array(series.to_list(), object)
        # Only by way of text do the libraries round to the nearest float.
        return series.cast(nw.String).cast(nw.Float64).to_numpy()
    if dtype.is_integer() or isinstance(dtype, nw.Boolean):
        if not series.null_count():
            return series.to_numpy()
        if not exact:
            return (series if dtype.is_integer() else series.cast(nw.Float32)).to_numpy()
    code = _code_polars if series.implementation.is_polars() else _code_arrow
    return code(series.to_native())


def read_plain_numbers(frame: Any, names: list[str] | None) -> NDArray[Any] | None:
    """Columns of a narwhals frame (None: all) as a matrix, if they are all integers or floats.

    This goes past narwhals, whose cost per column would outweigh a fit on a wide frame.
    """
    native = frame.to_native()
    if frame.implementation.is_polars():
        pl = sys.modules["polars"]
        columns = native.get_columns() if names is None else list(map(native.get_column, names))
        dtypes = {column.dtype for column in columns}
        if names is None and dtypes in ({pl.Float32}, {pl.Float64}):
            return as_floats(native.to_numpy())
        plain = dtypes <= {pl.Float32, pl.Float64, pl.Int32, pl.Int64}
    else:
        types = sys.modules["pyarrow"].types
        columns = (native if names is None else native.select(names)).columns
        plain = all(types.is_floating(t) or types.is_integer(t) for t in {c.type for c in columns})
    return stack_columns([column.to_numpy() for column in columns]) if plain else None


def _code_arrow(column: Any) -> Coded:
    pa = sys.modules["pyarrow"]
    declared = pa.types.is_dictionary(column.type)
    if len(column) <= FEW_ROWS or pa.types.is_null(column.type):
        return code_array(np.array(column.to_pylist(), object), "")._replace(declared=declared)
    array = (column if declared else column.dictionary_encode()).combine_chunks()
    indices = array.indices
    codes = indices.cast(pa.int64()).fill_null(-1) if indices.null_count else indices
    return Coded(codes.to_numpy(), array.dictionary.to_numpy(zero_copy_only=False), declared)


def _code_polars(column: Any) -> Coded:
    pl = sys.modules["polars"]
    declared = isinstance(column.dtype, pl.Categorical | pl.Enum)
    if len(column) <= FEW_ROWS or not (declared or column.dtype == pl.String):
        return code_array(np.array(column.to_list(), object), "")._replace(declared=declared)
    if not declared:
        # Since polars 1.32, a plain Categorical adds its text to one table for the whole process.
        own = (pl.Categories.random(),) if hasattr(pl, "Categories") else ()
        column = column.cast(pl.Categorical(*own))
    codes, firsts = find_distinct(column.to_physical().to_numpy())
    return Coded(codes, np.array(column.gather(firsts).to_list(), object), declared)
