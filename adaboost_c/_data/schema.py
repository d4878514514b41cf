"""What a model knows of its columns, and how it turns new data into what its trees test."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .columns import Column
from .frames import is_instance
from .limits import MAX_CATEGORIES, MAX_FEATURES, MAX_ROWS, check_shape
from .matrix import FLOAT32, Matrix, is_ready, stack_columns
from .names import find_columns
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
        for position, codes in self._codes.items():
            counts[position] = len(codes)
        counts.flags.writeable = False
        return counts

    @cached_property
    def _codes(self) -> dict[int, dict[Cell, float]]:
        return {
            position: {category: float(code) for code, category in enumerate(special)}
            for position, special in self.special.items()
            if isinstance(special, tuple)
        }

    @cached_property
    def _accepted(self) -> dict[int, Sequence[str]]:
        """The kinds of cell that each special column takes."""
        accepted: dict[int, Sequence[str]] = {}
        for position, special in self.special.items():
            if isinstance(special, str):
                accepted[position] = [special]
            else:
                held = {"text" if isinstance(category, str) else "number" for category in special}
                both = {"number", "text"}
                accepted[position] = sorted(both if position in self.mixed else held or _PLURALS)
        return accepted

    def encode(self, X: Any, owner: str = "Model") -> Matrix:
        """Read X as trees see it. Frames are matched by name, anything else by position."""
        if is_ready(X) and X.ndim == 2 and not self.special:
            rows, features = X.shape
            if features == self.n_features and rows <= MAX_ROWS:
                return X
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
        return self.assemble(
            [
                table.column(source, describe(self.names, position), position in self._codes)
                for position, source in enumerate(sources or range(self.n_features))
            ]
        )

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
        if column.levels is None:
            return np.full(len(column.data), np.nan, FLOAT32)
        by_level = np.array([codes.get(level, np.nan) for level in column.levels], FLOAT32)
        return by_level.take(column.data)

    def encode_row(self, row: Any) -> list[float]:
        """Read one row: a dict or pandas Series by name, or a sequence or array by position."""
        values = self._order_row(row)
        special = self.special
        for position, value in enumerate(values):
            if position not in special:
                if type(value) is float:
                    continue
                if type(value) is int and -(2**53) < value < 2**53:
                    values[position] = float(value)
                    continue
            elif type(value) is str and position in self._codes:
                code = self._codes[position].get(value)
                if code is not None:
                    values[position] = code
                    continue
            values[position] = self._encode_cell(position, value)
        return values

    def _encode_cell(self, position: int, value: Any) -> float:
        if value is None:
            return np.nan
        kind, cell = read_cell(value, describe(self.names, position))
        if kind != "missing" and kind not in self._accepted.get(position, ("number",)):
            raise self._wrong_kind(position, kind, value)
        codes = self._codes.get(position)
        return to_float(cell) if codes is None else codes.get(cell, np.nan)

    def _order_row(self, row: Any) -> list[Any]:
        """A new list of the row's values, one per feature."""
        if type(row) is list or type(row) is tuple:
            values = list(row)
        elif isinstance(row, dict | Mapping):
            return self._pick_by_name(row)
        elif isinstance(row, np.ndarray):
            if row.ndim != 1:
                raise ValueError(f"A row must be 1-D, but has shape {row.shape}. Use predict.")
            values = list(row) if row.dtype.kind in "mM" else row.tolist()
        elif is_instance(row, "pandas", "Series"):
            values = row.tolist()
            if sources := find_columns(self.names, row.index.tolist()):
                return [values[source] for source in sources]
        elif self.names and set(self.names) <= set(getattr(row, "_fields", ())):
            return self._pick_by_name(row._asdict())
        elif isinstance(row, Sequence) and not isinstance(row, str | bytes | bytearray):
            values = list(row)
        else:
            raise TypeError(f"A row is a list, tuple, 1-D array or dict, not {type(row).__name__}.")
        if len(values) != self.n_features:
            raise ValueError(
                f"The row has {len(values)} features, but the model is expecting {self.n_features}."
            )
        return values

    def _pick_by_name(self, row: Mapping[Any, Any]) -> list[Any]:
        if self.names is None:
            raise ValueError("The model was trained without feature names: pass a list or array.")
        # A defaultdict would make up an absent value, and keep it.
        plain = row if type(row) is dict else dict(row)
        try:
            return [plain[name] for name in self.names]
        except KeyError:
            plain = {str(key): value for key, value in row.items()}
        if absent := [name for name in self.names if name not in plain]:
            raise ValueError(f"The row lacks {show(absent)}. Pass None for a missing value.")
        return [plain[name] for name in self.names]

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
            _require(position not in special, f"column {position} is described twice")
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
        _is_distinct_list(categories, {str, bool, int, float})
        and len(categories) <= MAX_CATEGORIES
        and all(math.isfinite(c) if type(c) is float else c != "" for c in categories),
        f"bad categories in column {column['position']}",
    )
    return tuple(categories)


def _is_distinct_list(items: Any, types: set[type]) -> bool:
    return type(items) is list and set(map(type, items)) <= types and len(set(items)) == len(items)


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(f"The model's schema is invalid: {problem}.")
