"""What a model knows of its columns, and how it turns new data into what its trees test."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat, starmap
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .coded import FEW_ROWS
from .columns import Column
from .limits import MAX_CATEGORIES, MAX_FEATURES, MAX_ROWS, check_shape
from .matrix import FLOAT32, Matrix, is_ready, stack_columns
from .names import find_columns
from .row import order_row
from .scalars import Cell, read_cell, show, to_float
from .sparse import is_sparse, read_sparse
from .tables import describe, open_table

Category: TypeAlias = str | bool | int | float
#: Trees see a "datetime" as seconds since 1970 in UTC, and a "duration" as seconds.
Kind: TypeAlias = Literal["number", "category", "datetime", "duration"]
#: The kind of a column of times, or the categories of a categorical one in the order of its codes.
Special: TypeAlias = Literal["datetime", "duration"] | tuple[Category, ...]

_PLURALS = {"number": "numbers", "text": "text", "datetime": "dates", "duration": "durations"}


@dataclass(frozen=True)
class Schema:
    """The columns of a model's training data.

    A categorical column has no categories if all of them were rare, or it was empty. It is then
    missing in every row.
    """

    n_features: int
    names: tuple[str, ...] | None = None
    #: By position, the columns that aren't plain numbers.
    special: Mapping[int, Special] = field(default_factory=dict, hash=False)
    #: The categorical columns that held both text and numbers, be it only in pooled categories.
    mixed: frozenset[int] = frozenset()

    @classmethod
    def numeric(cls, n_features: int, names: Iterable[str] | None = None) -> Self:
        return cls(int(n_features), None if names is None else tuple(map(str, names)))

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        kinds: list[Kind] = ["number"] * self.n_features
        for position, special in self.special.items():
            kinds[position] = "category" if isinstance(special, tuple) else special
        return tuple(kinds)

    @cached_property
    def categories(self) -> tuple[tuple[Category, ...] | None, ...]:
        """Each feature's categories in the order of their codes; None if it isn't categorical."""
        categories: list[tuple[Category, ...] | None] = [None] * self.n_features
        for position, special in self.special.items():
            categories[position] = special if isinstance(special, tuple) else None
        return tuple(categories)

    @cached_property
    def n_categories(self) -> NDArray[np.int32]:
        counts = np.zeros(self.n_features, np.int32)
        for position, special in self.special.items():
            counts[position] = len(special) if isinstance(special, tuple) else 0
        counts.flags.writeable = False
        return counts

    @cached_property
    def _codes(self) -> dict[int, dict[Cell, float]]:
        return {
            position: dict(zip(special, map(float, range(len(special))), strict=True))
            for position, special in self.special.items()
            if isinstance(special, tuple)
        }

    @cached_property
    def plain_codes(self) -> tuple[dict[Cell, float] | None, ...] | None:
        """For each feature None if it is numbers, else its codes, with "" if it takes text.

        None if all features are numbers.
        """
        if not self.special:
            return None
        tables: list[dict[Cell, float] | None] = [None] * self.n_features
        for position, accepted in self._accepted.items():
            blank: dict[Cell, float] = {"": np.nan} if "text" in accepted else {}
            tables[position] = self._codes.get(position, {}) | blank
        return tuple(tables)

    @cached_property
    def _accepted(self) -> dict[int, Sequence[str]]:
        """The kinds of cell that each special column takes."""
        accepted: dict[int, Sequence[str]] = {}
        for position, special in self.special.items():
            if isinstance(special, str):
                accepted[position] = [special]
            else:
                held = {"text" if issubclass(t, str) else "number" for t in set(map(type, special))}
                both = {"number", "text"}
                accepted[position] = sorted(both if position in self.mixed else held or _PLURALS)
        return accepted

    def encode(self, X: Any, owner: str = "Model") -> Matrix:
        """Read X as trees see it. Frames are matched by name, anything else by position."""
        if is_ready(X) and X.ndim == 2 and not self.special:
            n_rows, n_features = X.shape
            if n_features == self.n_features and n_rows <= MAX_ROWS:
                return X
        is_objects = type(X) is np.ndarray and X.dtype == object and X.ndim == 2
        if (is_objects or type(X) is list) and (matrix := self._encode_plain(X)) is not None:
            return matrix
        if is_sparse(X):
            check_shape(X.shape, min_rows=0)
            self._check_width(X.shape[1], owner)
            if self.special:
                raise TypeError(
                    f"{describe(self.names, min(self.special))} wasn't plain numbers in training, "
                    "so X can't be a sparse matrix."
                )
            return read_sparse(X, by_column=False)

        table = open_table(X)
        check_shape(table.shape, min_rows=0)
        sources = find_columns(self.names, table.labels)
        if sources is None:
            self._check_width(table.shape[1], owner)
        if not self.special and (matrix := table.as_matrix(sources)) is not None:
            return matrix
        # A frame takes longer to hand out its columns than a few rows take to read.
        few = table.shape[0] <= FEW_ROWS and len(self._codes) == len(self.special)
        if few and (matrix := self._encode_plain(table.as_rows(sources))) is not None:
            return matrix
        return self.assemble(
            [
                table.column(source, describe(self.names, position), position in self._codes)
                for position, source in enumerate(sources or range(self.n_features))
            ]
        )

    def _encode_plain(self, rows: Any) -> NDArray[Any] | None:
        """Lists, tuples, dicts or an array of only numbers, text and None, where these belong."""
        if _kernels.backend != "compiled":  # in Python, going by column is the quicker way
            return None
        if not len(rows) or not (type(rows) is np.ndarray or type(rows[0]) in (list, tuple, dict)):
            return None
        if len(rows[0]) < self.n_features:
            return None
        matrix = np.empty((len(rows), self.n_features))
        return matrix if _kernels.items.read_rows(rows, self, matrix) else None

    def assemble(self, columns: Sequence[Column]) -> NDArray[Any]:
        """Encode one column per feature."""
        return stack_columns([self.encode_column(j, column) for j, column in enumerate(columns)])

    def encode_column(self, position: int, column: Column) -> NDArray[Any]:
        """One column as trees see it, if it holds what that feature held in training."""
        accepted = self._accepted.get(position, ("number",))
        codes = self._codes.get(position)
        if column.kind not in accepted:
            if column.is_blank():
                return np.full(len(column.data), np.nan, FLOAT32)
            for kind in ("number", "text") if column.kind == "mixed" else (column.kind,):
                if kind not in accepted:
                    raise self._wrong_kind(position, kind, column.example(kind))
        if codes is None:
            return column.values()
        if column.levels is None or not codes:
            return np.full(len(column.data), np.nan, FLOAT32)
        by_level = map(codes.get, column.levels, repeat(np.nan))
        return np.fromiter(by_level, FLOAT32, len(column.levels)).take(column.data)

    def encode_row(self, row: Any) -> list[float]:
        """Read one row: a dict or pandas Series by name, or a sequence or array by position."""
        return list(starmap(self.encode_cell, enumerate(self.order_row(row))))

    def order_row(self, row: Any) -> list[Any]:
        return order_row(row, self.names, self.n_features)

    def encode_cell(self, position: int, value: Any) -> float:
        if type(value) is float and position not in self.special:
            return value
        if value is None:
            return np.nan
        kind, cell = read_cell(value, describe(self.names, position))
        if kind != "missing" and kind not in self._accepted.get(position, ("number",)):
            raise self._wrong_kind(position, kind, value)
        codes = self._codes.get(position)
        return to_float(cell) if codes is None else codes.get(cell, np.nan)

    def _check_width(self, width: int, owner: str) -> None:
        if width != self.n_features:
            raise ValueError(
                f"X has {width} features, but {owner} is expecting {self.n_features} features as "
                "input."
            )

    def _wrong_kind(self, position: int, kind: str, example: Any) -> ValueError:
        before = " and ".join(_PLURALS[k] for k in self._accepted.get(position, ("number",)))
        such_as = f", such as {show(example)}" if kind in ("number", "text") else ""
        return ValueError(
            f"{describe(self.names, position)} held {before} in training, but now holds "
            f"{_PLURALS[kind]}{such_as}."
        )

    def to_json(self) -> dict[str, Any]:
        """The schema in the types that ``json.dumps`` takes, with no NaN or infinity."""
        return {
            "n_features": self.n_features,
            "names": None if self.names is None else list(self.names),
            "columns": [
                {"position": position, "kind": special}
                if isinstance(special, str)
                else {"position": position, "kind": "category", "categories": list(special)}
                for position, special in sorted(self.special.items())
            ],
            "mixed": sorted(self.mixed),
        }

    @classmethod
    def from_json(cls, data: Any) -> Self:
        """Read what ``to_json`` gave. Anything else is a ValueError."""
        _require(type(data) is dict, "it isn't an object")
        n_features, names, columns = (data.get(key) for key in ("n_features", "names", "columns"))
        _require(type(n_features) is int and 1 <= n_features <= MAX_FEATURES, "bad n_features")
        if names is not None:
            _require(_is_distinct_list(names, {str}) and len(names) == n_features, "bad names")
        _require(type(columns) is list, "bad columns")
        special: dict[int, Special] = {}
        for column in columns:
            _require(type(column) is dict, "a column isn't an object")
            position, kind = column.get("position"), column.get("kind")
            _require(type(position) is int and 0 <= position < n_features, "bad column position")
            _require(position not in special, "a column is described twice")
            _require(kind in ("category", "datetime", "duration"), "unknown kind of column")
            special[position] = _check_categories(column) if kind == "category" else kind
        mixed = data.get("mixed")
        _require(
            _is_distinct_list(mixed, {int}) and all(type(special.get(j)) is tuple for j in mixed),
            "bad mixed columns",
        )
        return cls(n_features, None if names is None else tuple(names), special, frozenset(mixed))


def _check_categories(column: dict[str, Any]) -> tuple[Category, ...]:
    categories: Any = column.get("categories")
    _require(
        _is_distinct_list(categories, {str, bool, int, float}, barred=("", math.inf, -math.inf))
        and len(categories) <= MAX_CATEGORIES,
        f"bad categories in column {column['position']}",
    )
    return tuple(categories)


def _is_distinct_list(items: Any, types: set[type], barred: Iterable[Any] = ()) -> bool:
    if type(items) is not list or not (held := set(map(type, items))) <= types:
        return False
    distinct = set(items)
    has_nan = float in held and any(map(operator.ne, items, items))
    return len(distinct) == len(items) and distinct.isdisjoint(barred) and not has_nan


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(f"The model's schema is invalid: {problem}.")
