"""Rows as a rule needs them: class weights applied, and classes of no weight left out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Schema
from .._data.targets import class_factors
from .._tree.part import Part
from .._tree.rows import Rows


@dataclass(frozen=True)
class Dataset:
    """What a fit is given. Labels are positions in ``classes``, or -1 for unknown ones."""

    rows: Rows
    schema: Schema
    #: None for regression.
    classes: NDArray[Any] | None
    multilabel: bool = False
    validation: Rows | None = None


class Counted(NamedTuple):
    rows: Rows
    #: The rows, with whole-number sample weights as repeats. Class weights don't change it.
    n_repeats: float


def class_totals(part: Part, n_classes: int) -> NDArray[Any]:
    """The weight of each class. Rows of several labels all count as the first."""
    labels = part.target if part.target.ndim == 1 else np.zeros(len(part.target), np.intp)
    return np.bincount(labels, part.weight, n_classes)


def _recode(part: Part, factors: NDArray[np.float64], codes: NDArray[np.int32]) -> Part:
    weight = factors[part.target] if part.weight is None else factors[part.target] * part.weight
    return Part(part.matrix, codes[part.target], weight, part.index)


class ClassCoding:
    """How a data set's labels and weights become those that a rule sees."""

    def __init__(self, data: Dataset, class_weight: Any, absent: tuple[int, ...] | None) -> None:
        self.n_classes = 0 if data.classes is None else len(data.classes)
        self.absent: tuple[int, ...] = ()
        #: The classes that a rule sees, in the order of their codes.
        self.labels = data.classes
        self._factors = None
        if data.multilabel and class_weight is not None:
            raise ValueError("class_weight needs one label a row. Use sample_weight instead.")
        if data.classes is None or data.multilabel:
            return
        totals = np.sum(data.rows.each(class_totals, self.n_classes), axis=0)
        factors = class_factors(class_weight, data.classes, totals)
        present = factors * totals > 0 if absent is None else ~np.isin(range(len(factors)), absent)
        self.absent = tuple(np.flatnonzero(~present).tolist())
        codes = np.arange(self.n_classes)
        if self.n_classes > 2:
            codes, self.labels = (present.cumsum() - 1) * present, data.classes[present]
        # The last entry serves the label -1.
        self._factors = np.append(factors * present, 0)
        self._codes = np.append(codes, 0).astype(np.int32)
        self._changes_rows = class_weight is not None or bool(self.absent)

    @property
    def is_lone(self) -> bool:
        return self.n_classes - len(self.absent) == 1 and self._factors is not None

    def apply(self, rows: Rows, may_be_unknown: bool = False) -> Counted:
        if self._factors is None or not (self._changes_rows or may_be_unknown):
            n_repeats = rows.size()[2]
            return Counted(rows.copy(), n_repeats)
        known = rows.derive(_recode, 1.0 * (self._factors > 0), np.arange(self.n_classes + 1))
        return Counted(rows.derive(_recode, self._factors, self._codes), known.size()[2])
