"""Choosing rows by their values, so that neither their order nor their repeats matter."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._tree.part import Part
from .._tree.rows import Rows
from .dataset import class_totals
from .strata import keep_rows

#: One row in this many is held out.
FOLDS = 5
#: With fewer different rows held out, their scale is worse than the training rows'.
FEWEST_HELD = 8
#: A sample needs this many different rows, or all the rows serve.
FEWEST_SAMPLED = 1000
#: With more classes, a row costs so much that a quarter of them must do.
MANY_CLASSES = 30
#: It must also have its due share of the weight, to within this much.
SLACK = 0.15


def _mark(part: Part, one_in: int, enough: int) -> NDArray[np.uint64]:
    """Return the different hashes of some marked rows: ``enough``, if there are so many."""
    hashes = np.empty(len(part.target), np.uint64)
    _kernels.hashing.hash_rows(part.matrix, hashes)
    marked = part.notes["marked"] = hashes // np.uint64(one_in) * np.uint64(one_in) == hashes
    hashes = hashes.compress(marked if part.weight is None else marked & (part.weight > 0))
    found = np.unique(hashes[: 2 * enough])
    return (np.unique(hashes) if len(found) < enough < len(hashes) // 2 + 1 else found)[:enough]


def _marks_enough(rows: Rows, one_in: int, enough: int) -> bool:
    """Mark one in so many rows, and say whether enough different ones were."""
    first, *others = rows.each(_mark, one_in, enough)
    return len(reduce(np.union1d, others, first)) >= enough


def _one_side(part: Part, marked: bool) -> Part:
    return keep_rows(part, part.notes["marked"] == marked)


def split_by_value(rows: Rows) -> tuple[Rows, Rows] | None:
    """The rows to train a twin on and those to test it on; None if they are too few."""
    if not _marks_enough(rows, FOLDS, FEWEST_HELD):
        return None
    return rows.derive(_one_side, False), rows.derive(_one_side, True)


def sample_by_value(rows: Rows, one_in: int, n_classes: int) -> Rows:
    """About one in so many rows; or more, if those would be too few or unlike the rest."""
    enough = FEWEST_SAMPLED // 4 if n_classes > MANY_CLASSES else FEWEST_SAMPLED
    one_in = min(one_in, int(rows.size()[2] / (1.1 * enough)))
    if one_in < 2 or not _marks_enough(rows, one_in, enough):
        return rows
    sample = rows.derive(_one_side, True)
    whole, drawn = (some.total(class_totals, n_classes) for some in (rows, sample))
    # A much repeated row is all in or all out, and a rare class is easily missed.
    for classes in (slice(None), np.arange(n_classes) != whole.argmax()):
        if abs(one_in * drawn[classes].sum() - whole[classes].sum()) > SLACK * whole[classes].sum():
            return rows
    return sample
