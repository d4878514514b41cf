"""Reading X for a fit: survey its columns, build the schema, encode.

The steps are separate so that the surveys of several partitions can be merged.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .categories import choose_categories, count_repeats, count_values
from .columns import Column, ColumnKind
from .limits import check_shape
from .matrix import Matrix, is_ready
from .misread import check_text
from .names import read_names
from .scalars import show
from .schema import Category, Schema, Special
from .sparse import is_sparse, read_sparse
from .tables import Table, describe, open_table


class Findings(NamedTuple):
    """What some rows hold in one column."""

    kind: ColumnKind
    #: Rows per value, in a categorical column.
    counts: Mapping[Category, float] = {}
    #: Whether the dtype or the caller says that it is categorical.
    declared: bool = False


class Survey(NamedTuple):
    names: tuple[str, ...] | None
    columns: Sequence[Findings]


def read_features(
    X: Any, categorical_features: Any = "auto", sample_weight: NDArray[np.float64] | None = None
) -> tuple[Matrix, Schema]:
    """Read training data. A sparse X comes by column. ``sample_weight`` is already checked."""
    if is_ready(X) and _is_auto(categorical_features):
        check_shape(X.shape, min_rows=1)
        return X, Schema(X.shape[1])
    if is_sparse(X):
        check_shape(X.shape, min_rows=1)
        if _find_listed(categorical_features, None, X.shape[1]):
            raise ValueError("categorical_features needs a dense X, as sparse zeros are numbers.")
        return read_sparse(X, by_column=True), Schema.numeric(X.shape[1])

    table = open_table(X)
    check_shape(table.shape, min_rows=1)
    names = read_names(table.labels)
    listed = _find_listed(categorical_features, names, table.shape[1])
    if not listed and (matrix := table.as_matrix(None)) is not None:
        return matrix, Schema(table.shape[1], names)
    columns = _read_columns(table, names, listed)
    repeats = count_repeats(sample_weight)
    schema = build_schema(Survey(names, [_examine(column, repeats) for column in columns]))
    return schema.assemble(columns), schema


def open_features(X: Any) -> tuple[Any, int]:
    """X in a form that is cheap to read again, and its rows, for checking y before X is read."""
    opened = X if is_ready(X) or is_sparse(X) else open_table(X)
    check_shape(opened.shape, min_rows=1)
    return opened, opened.shape[0]


def survey_features(X: Any, categorical_features: Any, repeats: NDArray[Any] | None) -> Survey:
    """Survey one dense partition, which may be empty. For ``repeats``, see ``count_repeats``."""
    table = open_table(X)
    check_shape(table.shape, min_rows=0)
    names = read_names(table.labels)
    columns = _read_columns(table, names, _find_listed(categorical_features, names, table.shape[1]))
    return Survey(names, [_examine(column, repeats) for column in columns])


def merge_surveys(surveys: Sequence[Survey]) -> Survey:
    names = surveys[0].names
    if any((s.names, len(s.columns)) != (names, len(surveys[0].columns)) for s in surveys):
        raise ValueError("The partitions of X differ in their columns.")
    merged = []
    for position, parts in enumerate(zip(*(survey.columns for survey in surveys), strict=True)):
        kinds: set[ColumnKind] = {part.kind for part in parts if part.kind != "missing"}
        if len(kinds) > 1 and all(part.counts or part.kind == "missing" for part in parts):
            kinds = {"mixed"}
        if len(kinds) > 1:
            raise ValueError(
                f"{describe(names, position)} differs in type between partitions: {sorted(kinds)}."
            )
        counts: Counter[Category] = Counter()
        for part in parts:
            counts.update(part.counts)
        merged.append(
            Findings(next(iter(kinds), "missing"), counts, any(part.declared for part in parts))
        )
    return Survey(names, merged)


def build_schema(survey: Survey) -> Schema:
    names = survey.names
    special: dict[int, Special] = {}
    for position, (kind, counts, declared) in enumerate(survey.columns):
        if kind == "datetime" or kind == "duration":
            special[position] = kind
        elif kind != "number" or declared:
            where = describe(names, position)
            if not declared:
                check_text(counts, where, names[position] if names else position)
            special[position] = choose_categories(counts, where)
    if len(special) == len(survey.columns) and not any(special.values()):
        warnings.warn(
            f"No column of X can be split on. {describe(names, 0)} and any others are empty or "
            "hold only rare categories, as when a CSV file is read with the wrong separator.",
            stacklevel=4,
        )
    mixed = frozenset(j for j, column in enumerate(survey.columns) if column.kind == "mixed")
    return Schema(len(survey.columns), names, special, mixed)


def _read_columns(table: Table, names: tuple[str, ...] | None, listed: set[int]) -> list[Column]:
    columns = [table.column(j, describe(names, j), j in listed) for j in range(table.shape[1])]
    for position in listed:
        if columns[position].kind in ("datetime", "duration"):
            raise ValueError(
                f"{describe(names, position)} holds dates or durations, which are ordered. "
                "Convert it to text to use it as categories."
            )
    return columns


def _examine(column: Column, repeats: NDArray[Any] | None) -> Findings:
    if column.kind in ("text", "mixed") or (column.kind == "number" and column.declared):
        return Findings(column.kind, count_values(column, repeats), column.declared)
    return Findings(column.kind)


def _is_auto(categorical_features: Any) -> bool:
    return isinstance(categorical_features, str) and categorical_features == "auto"


def _find_listed(wanted: Any, names: tuple[str, ...] | None, n_features: int) -> set[int]:
    """The positions that ``categorical_features`` lists by name, position or boolean mask."""
    if wanted is None or _is_auto(wanted):
        return set()
    if isinstance(wanted, str | bytes) or not isinstance(wanted, Iterable):
        raise ValueError(
            f"categorical_features must be 'auto' or a list of names or positions, not "
            f"{show(wanted)}."
        )
    items = list(wanted)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != n_features:
            raise ValueError(
                f"categorical_features is a mask of {len(items)} values for {n_features} features."
            )
        return set(np.flatnonzero(items).tolist())
    by_name = {name: position for position, name in enumerate(names or ())}
    listed = set()
    for item in items:
        if isinstance(item, str) and item in by_name:
            listed.add(by_name[item])
        elif isinstance(item, Integral) and -n_features <= int(item) < n_features:
            listed.add(int(item) % n_features)
        else:
            raise ValueError(
                f"categorical_features lists {show(item)}, which is neither the name nor the "
                f"position of one of X's {n_features} columns."
            )
    return listed
