"""pandas' columns, as NumPy arrays or as codes."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import from_arrow
from .coded import FEW_ROWS, Coded
from .matrix import FLOAT32, REAL_KINDS, as_floats


def read_series(series: Any, where: str, exact: bool) -> NDArray[Any] | Coded:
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
        return from_arrow.read_series(array.__arrow_array__(), where, exact)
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


def read_numbers(frame: Any, positions: Sequence[int] | None) -> NDArray[Any] | None:
    """Some columns (None: all) as a matrix, if all are integers, floats or booleans."""
    chosen = _select(frame, positions)
    dtypes = set(chosen.dtypes.tolist())
    plain = set(map(_real_dtype, dtypes))
    if None in plain:
        return None
    gaps = {} if all(isinstance(dtype, np.dtype) for dtype in dtypes) else {"na_value": np.nan}
    return as_floats(chosen.to_numpy(np.result_type(FLOAT32, *plain), **gaps))


def _real_dtype(dtype: Any) -> Any:
    """The NumPy dtype of a plain, nullable or sparse column of real numbers; else None."""
    if hasattr(dtype, "pyarrow_dtype"):  # whose casts refuse what would lose digits
        return None
    plain = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype))
    return plain if isinstance(plain, np.dtype) and dtype.kind in tuple(REAL_KINDS) else None


def read_rows(frame: Any, positions: Sequence[int] | None) -> Sequence[Any]:
    chosen = _select(frame, positions)
    # A lone categorical of integers with a gap would come as rounded floats.
    return chosen.to_numpy(object).tolist() if chosen.shape[1] > 1 else ()


def _select(frame: Any, positions: Sequence[int] | None) -> Any:
    return frame if positions is None else frame.take(positions, axis=1)
