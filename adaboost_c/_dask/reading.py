"""The arguments of ``fit``, as a data set on the workers. Only summaries reach the client."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._boost.dataset import Dataset
from .._data.features import Survey, build_schema, merge_surveys, survey_features
from .._data.schema import Schema
from .._data.targets import encode_labels, encode_target, read_labels, read_numbers, read_weights
from .._estimators.reading import check_same_columns
from .._tree.part import Part
from .blocks import Block, is_number
from .crew import Crew
from .rows import ClusterRows


def read_dataset(
    crew: Crew, groups: list[int], params: dict[str, Any], earlier: Schema | None
) -> Dataset:
    """``groups`` are the training blocks, and perhaps the validation blocks."""
    training = groups[0]
    are_whole = check_weights(crew, training)
    classes, multilabel = None, False
    if "algorithm" in params:
        classes, multilabel = _agree_on_classes(crew, training, params["algorithm"] == "MH")
    surveys = crew.each(training, _survey, params["categorical_features"], are_whole)
    schema = build_schema(merge_surveys(surveys))
    if earlier is not None and schema != earlier:
        check_same_columns(schema, earlier)
        schema = earlier
    rows, held = _into_parts(crew, training, schema, classes, multilabel, "warm_start"), None
    for validation in groups[1:]:
        check_weights(crew, validation)
        held = _into_parts(crew, validation, schema, classes, multilabel, "X_val's fit")
    return Dataset(rows, schema, classes, multilabel, held)


def read_known(crew: Crew, group: int, schema: Schema, classes: Any, multilabel: bool) -> Dataset:
    """Rows in a fitted model's terms."""
    check_weights(crew, group)
    rows = _into_parts(crew, group, schema, classes, multilabel, "the model")
    if classes is not None and (unknown := sum(rows.each(_count_unknown))):
        raise ValueError(f"y has labels that are not in classes_, in {unknown:,} rows.")
    return Dataset(rows, schema, classes, multilabel)


def check_weights(crew: Crew, group: int) -> bool:
    """Read the blocks' weights. Return whether all are whole numbers."""
    totals, wholes = zip(*crew.each(group, _read_weights), strict=True)
    read_weights(np.array(totals), len(totals))
    return all(wholes)


def _into_parts(
    crew: Crew, group: int, schema: Schema, classes: Any, multilabel: bool, owner: str
) -> ClusterRows:
    """Replace blocks, whose weights have been read, by parts."""
    rows = ClusterRows(crew, crew.derive(group, _encode, schema, classes, multilabel, owner))
    crew.drop(group)
    return rows


def _read_weights(block: Block) -> tuple[float, bool]:
    n_rows, weight = len(block.X), block.weight
    if weight is None:
        return n_rows, True
    weight = np.full(n_rows, weight) if is_number(weight) else weight
    block.weight = weight = read_numbers(weight, n_rows, "sample_weight")
    if weight.any():  # one block, unlike the whole, may have no weight at all
        read_weights(weight, n_rows)
    return float(weight.sum()), bool((weight == np.floor(weight)).all())


def _read_labels(block: Block, multilabel: bool) -> tuple[NDArray[Any], bool]:
    block.classes, block.y = read_labels(block.y, len(block.X), multilabel=multilabel)
    return block.classes, block.y.ndim == 2


def _agree_on_classes(crew: Crew, group: int, multilabel: bool) -> tuple[NDArray[Any], bool]:
    found, are_matrices = zip(*crew.each(group, _read_labels, multilabel), strict=True)
    # Left to NumPy, numbers that meet text would turn into text.
    kinds = {classes.dtype.kind for classes in found}
    labels = np.concatenate(found, dtype=None if len(kinds) == 1 else object)
    return read_labels(labels, len(labels))[0], any(are_matrices)


def _survey(block: Block, categorical_features: Any, weights_are_repeats: bool) -> Survey:
    repeats = block.weight if weights_are_repeats else block.weight > 0
    return survey_features(block.X, categorical_features, repeats)


def _encode(block: Block, schema: Schema, classes: Any, multilabel: bool, owner: str) -> Part:
    if block.classes is None or multilabel:
        target = encode_target(block.y, classes, multilabel, len(block.X))
    else:
        target = encode_labels(block.classes, classes, len(block.classes)).take(block.y)
    return Part(schema.encode(block.X, owner), target, block.weight, block.index)


def _count_unknown(part: Part) -> int:
    return int(np.count_nonzero(part.target < 0))
