"""Labels, regression targets and weights."""

import sys
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .coded import Coded, code_array, tally
from .columns import read_column
from .frames import is_instance
from .limits import MAX_CLASSES, check_limit
from .matrix import REAL_KINDS
from .scalars import read_cell, refuse_dtype, show
from .sparse import is_sparse, read_sparse
from .tables import open_table, read_vector

_TO_REGRESSOR = " To predict a quantity, use AdaBoostRegressor."


def read_labels(
    y: Any, n_rows: int, *, multilabel: bool = False
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The sorted classes, and each row's position among them as int32.

    If ``multilabel`` and y has several columns: their numbers, and y as a uint8 matrix.
    """
    if multilabel and (indicators := _read_indicators(y, n_rows)) is not None:
        return np.arange(indicators.shape[1]), indicators
    codes, levels, used = _code_labels(y, n_rows)
    present = levels[used]
    if present.dtype.kind == "O" and len(present) <= MAX_CLASSES:
        present = _tighten(present, as_text=isinstance(y, list | tuple))
    if present.dtype.kind == "f":
        _refuse_continuous(present)
    check_limit(len(present), MAX_CLASSES, "y", "classes", _TO_REGRESSOR)
    classes, rank = np.unique(present, return_inverse=True)
    by_level = np.zeros(len(levels), np.int32)
    by_level[used] = rank
    return classes, by_level.take(codes)


def encode_labels(y: Any, classes: NDArray[Any], n_rows: int) -> NDArray[np.int32]:
    """Each row's position in ``classes``, or -1 for a label that isn't one of them."""
    codes, levels, used = _code_labels(y, n_rows)
    known = {read_cell(label, "classes_"): code for code, label in enumerate(classes)}
    given = [read_cell(label, "y") for label in levels[used]]
    if given and {kind for kind, _ in given}.isdisjoint(kind for kind, _ in known):
        raise ValueError(
            f"y holds labels such as {show(given[0][1])}, but the classes are of another type: "
            f"{show(classes.tolist())}."
        )
    by_level = np.zeros(len(levels), np.int32)
    by_level[used] = [known.get(label, -1) for label in given]
    return by_level.take(codes)


def encode_target(y: Any, classes: Any, multilabel: bool, n_rows: int) -> NDArray[Any]:
    """Targets for classes that are already known."""
    if classes is None:
        return read_values(y, n_rows)
    if not multilabel:
        return encode_labels(y, classes, n_rows)
    indicators = read_labels(y, n_rows, multilabel=True)[1]
    if indicators.shape[1:] != classes.shape:
        raise ValueError(
            f"This model is multi-label, so y must be a 0/1 matrix of {len(classes)} columns."
        )
    return indicators


def read_values(y: Any, n_rows: int) -> NDArray[np.float64]:
    """A regression target as a new array of finite values."""
    return read_numbers(y, n_rows, "y")


def read_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    """A new array of weights that aren't negative and have a positive, finite sum; or None."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real) or getattr(sample_weight, "shape", None) == ():
        sample_weight = np.full(n_rows, sample_weight)
    weights = read_numbers(sample_weight, n_rows, "sample_weight")
    if negative := np.count_nonzero(weights < 0):
        raise ValueError(f"sample_weight is negative in {_count(negative, n_rows)}.")
    with np.errstate(over="ignore"):
        total = weights.sum()
    if total == 0:
        raise ValueError("sample_weight is zero in every row; some weight must be above zero.")
    # The room above is for sums in another order, and for class weights.
    if total > 1e305:
        raise ValueError("sample_weight adds up to more than 1e305. Scale it down.")
    return weights


def class_factors(
    class_weight: Any, classes: NDArray[Any], class_totals: NDArray[Any]
) -> NDArray[np.float64]:
    """What each class's weights are multiplied by, given each class's total sample weight."""
    totals = np.asarray(class_totals, np.float64)
    factors = np.ones(len(classes))
    if isinstance(class_weight, Mapping):
        factors = _read_class_dict(class_weight, classes)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        present = totals > 0
        with np.errstate(over="ignore"):
            factors[present] = totals.sum() / present.sum() / totals[present]
    elif class_weight is not None:
        raise ValueError(
            f"class_weight must be None, 'balanced' or a dict, not {show(class_weight)}."
        )
    with np.errstate(over="ignore"):
        total = (factors * totals).sum()
    if total == 0:
        raise ValueError("class_weight leaves every row with a weight of zero.")
    if total > 1e306:
        raise ValueError("class_weight makes the weights too large to add up. Scale them down.")
    return factors


def _read_class_dict(class_weight: Mapping[Any, Any], classes: NDArray[Any]) -> NDArray[np.float64]:
    for label, weight in class_weight.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
            raise ValueError(
                f"class_weight gives {show(label)} the weight {show(weight)}, which isn't a finite "
                "number from 0 up."
            )
    given = {read_cell(label, "class_weight"): weight for label, weight in class_weight.items()}
    cells = [read_cell(label, "y") for label in classes]
    unweighted = [cell[1] for cell in cells if cell not in given]
    # A key for a class that y lacks is usual in cross-validation, but here it suggests a typo.
    if unweighted and (unknown := [cell[1] for cell in given.keys() - cells]):
        raise ValueError(
            f"The classes, {show(unweighted)}, are not in class_weight, whose keys "
            f"{show(unknown)} are not in y."
        )
    return np.array([given.get(cell, 1.0) for cell in cells], np.float64)


def _read_target(y: Any, n_rows: int, name: str, exact: bool) -> NDArray[Any] | Coded:
    """One value a row, from a vector or from anything with a single column."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if is_sparse(y):
        raise ValueError(f"{name} must be dense, with one value a row.")
    if _is_frame(y):
        table = open_table(y)
        _check_target_shape(table.shape, n_rows, name)
        return table.fetch(0, name, exact)
    raw = read_vector(y, name, exact)
    _check_target_shape((raw.codes if isinstance(raw, Coded) else raw).shape, n_rows, name)
    if isinstance(raw, Coded) or raw.ndim == 1:
        return raw
    if name == "y":
        sklearn = sys.modules.get("sklearn.exceptions")
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Pass y.ravel().",
            sklearn.DataConversionWarning if sklearn else UserWarning,
            stacklevel=6,
        )
    return raw[:, 0]


def _is_frame(y: Any) -> bool:
    return is_instance(y, "polars", "LazyFrame") or hasattr(type(y), "columns")


def _check_target_shape(shape: tuple[int, ...], n_rows: int, name: str) -> None:
    if not shape or shape[1:] not in ((), (1,)):
        hint = " For a 0/1 matrix of labels, use algorithm='MH'." if name == "y" and shape else ""
        raise ValueError(f"{name} should be a 1d array, but has shape {shape}.{hint}")
    if shape[0] != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows:,} rows and {name} has "
            f"{shape[0]:,}."
        )


def read_numbers(y: Any, n_rows: int, name: str) -> NDArray[np.float64]:
    column = read_column(_read_target(y, n_rows, name, exact=False), name)
    if column.kind in ("text", "mixed"):
        hint = " To predict labels, use AdaBoostClassifier." if name == "y" else ""
        raise ValueError(f"{name} must be numbers, but holds {show(column.example('text'))}.{hint}")
    if column.kind in ("datetime", "duration"):
        raise ValueError(f"{name} holds dates or durations. Convert it to numbers in your unit.")
    values = np.array(column.values(), np.float64)
    if not np.isfinite(values).all():
        _refuse_missing(np.count_nonzero(np.isnan(values)), n_rows, name)
        raise ValueError(f"{name} contains infinity in {_count(np.isinf(values).sum(), n_rows)}.")
    return values


def _code_labels(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]:
    """Each row's level, the levels, and which of them occur. No row is missing."""
    raw = _read_target(y, n_rows, "y", exact=True)
    if not isinstance(raw, Coded) and raw.dtype.kind in "cV":
        refuse_dtype(raw.dtype, "y")
    codes, levels, _ = raw if isinstance(raw, Coded) else code_array(raw, "y")
    counts = tally(codes, len(levels))
    if levels.dtype.kind in REAL_KINDS + "mM":
        blank = levels != levels
    else:
        blank = np.array([read_cell(level, "y")[0] == "missing" for level in levels], bool)
    _refuse_missing(counts[-1] + counts[:-1][blank].sum(), n_rows, "y")
    return codes, levels, counts[:-1] > 0


def _tighten(labels: NDArray[Any], as_text: bool) -> NDArray[Any]:
    """Labels held as objects, in the dtype that they would have in an array of their own."""
    kinds, cells = zip(*(read_cell(label, "y") for label in labels), strict=True)
    if len(set(kinds)) > 1:
        examples = " and ".join(map(show, dict(zip(kinds, labels, strict=True)).values()))
        raise ValueError(f"Unknown label type: y mixes labels such as {examples}.")
    if all(isinstance(label, str) for label in labels):
        return np.array(cells, str if as_text else object)
    if kinds[0] != "number":
        odd = next(label for label in labels if not isinstance(label, str))
        raise ValueError(f"Unknown label type: y holds {show(odd)}. Convert it to text.")
    if set(map(type, cells)) == {int} and max(cells) >= 2**63:
        return np.array(cells, object)
    return np.array(labels.tolist() if isinstance(labels[0], np.generic) else cells)


def _refuse_continuous(labels: NDArray[Any]) -> None:
    if np.isinf(labels).any():
        raise ValueError("y contains infinity, which can't be a label.")
    if len(fractional := labels[labels != np.floor(labels)]):
        raise ValueError(
            f"Unknown label type: continuous. y holds values such as {fractional[0]}, and a "
            f"classifier needs whole numbers, text or booleans.{_TO_REGRESSOR}"
        )


def _read_indicators(y: Any, n_rows: int) -> NDArray[np.uint8] | None:
    """y as a 0/1 matrix, if it has several columns."""
    if isinstance(y, list | tuple):
        y = read_vector(y, "y", exact=False)
    shape = getattr(y, "shape", None) or (np.asarray(y).shape if hasattr(y, "__array__") else ())
    if len(shape) != 2 or shape[1] < 2:
        return None
    _check_target_shape(shape[:1], n_rows, "y")
    check_limit(shape[1], MAX_CLASSES, "y", "labels")
    if is_sparse(y):
        read_sparse(y, by_column=False)
        y = y.toarray()
    table = open_table(y)
    indicators = np.empty(shape, np.uint8)
    for position in range(shape[1]):
        column = table.column(position, "y", categorical=False)
        values = column.values() if column.kind == "number" else np.full(n_rows, np.nan)
        if wrong := np.count_nonzero((values != 0) & (values != 1)):
            raise ValueError(
                f"Unknown label type: a y of several columns must hold only 0 and 1, but column "
                f"{position} holds something else in {_count(wrong, n_rows)}."
            )
        indicators[:, position] = values
    return indicators


def _refuse_missing(missing: Any, n_rows: int, name: str) -> None:
    if missing:
        raise ValueError(
            f"{name} is missing (NaN, None, null or empty) in {_count(missing, n_rows)}. Drop or "
            "fill those rows."
        )


def _count(rows: Any, n_rows: int) -> str:
    return f"{int(rows):,} of {n_rows:,} rows"
