"""The arguments of ``fit``, as a data set in this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from .._boost.dataset import Dataset
from .._data.features import open_features, read_features
from .._data.matrix import Matrix
from .._data.schema import Schema
from .._data.sparse import is_sparse, read_sparse
from .._data.targets import encode_target, read_labels, read_values, read_weights
from .._threads import Team, count_threads
from .._tree.local import LocalRows
from .._tree.part import Part


class Given(NamedTuple):
    X: Any
    y: Any
    weight: Any


def encode_features(X: Any, schema: Schema, owner: str) -> Matrix:
    """X under a known schema; if sparse, by column."""
    matrix = schema.encode(X, owner)
    return read_sparse(X, by_column=True) if is_sparse(X) else matrix


def check_same_columns(schema: Schema, earlier: Schema) -> None:
    if schema.n_features != earlier.n_features or (
        schema.names and earlier.names and set(schema.names) != set(earlier.names)
    ):
        before, now = (s.names or f"{s.n_features} features" for s in (earlier, schema))
        raise ValueError(
            f"warm_start needs the columns of the earlier fit, {before}, but X has {now}. Set "
            "warm_start=False to start again."
        )


@contextmanager
def open_dataset(
    params: dict[str, Any], training: Given, validation: Given | None, earlier: Schema | None
) -> Iterator[Dataset]:
    """``earlier`` is the schema of the fit that this one continues."""
    X, n_rows = open_features(training.X)
    if "algorithm" in params:
        classes, target = read_labels(training.y, n_rows, multilabel=params["algorithm"] == "MH")
    else:
        classes, target = None, read_values(training.y, n_rows)
    weight, multilabel = read_weights(training.weight, n_rows), target.ndim == 2
    matrix, schema = read_features(X, params["categorical_features"], weight)
    if earlier is not None and schema != earlier:
        check_same_columns(schema, earlier)
        matrix, schema = encode_features(X, earlier, "warm_start"), earlier
    with Team(count_threads(params["n_jobs"])) as team:
        held = None
        if validation is not None:
            X_val, n_held = open_features(validation.X)
            part = Part(
                encode_features(X_val, schema, "X_val's fit"),
                encode_target(validation.y, classes, multilabel, n_held),
                read_weights(validation.weight, n_held),
            )
            held = LocalRows(part, team)
        yield Dataset(
            LocalRows(Part(matrix, target, weight), team), schema, classes, multilabel, held
        )


def dataset_for(ensemble: Any, given: Given, owner: str) -> Dataset:
    """Rows in a fitted ensemble's terms."""
    (X, n_rows), classes = open_features(given.X), ensemble.classes_
    multilabel = ensemble.link.kind == "multilabel"
    target = encode_target(given.y, classes, multilabel, n_rows)
    if classes is not None and (unknown := np.count_nonzero(target < 0)):
        raise ValueError(f"y has labels that are not in classes_, in {unknown:,} rows.")
    matrix = encode_features(X, ensemble.schema, owner)
    part = Part(matrix, target, read_weights(given.weight, n_rows))
    return Dataset(LocalRows(part, Team(1)), ensemble.schema, classes, multilabel)
