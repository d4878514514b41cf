"""Which of a column's values become its categories."""

import math
from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .coded import tally
from .columns import Column
from .limits import MAX_CATEGORIES, check_limit
from .schema import Category

#: In a column of more categories than this, those with under MIN_ROWS rows count as missing.
POOL_ABOVE = 32
MIN_ROWS = 10


def count_repeats(sample_weight: NDArray[np.float64] | None) -> NDArray[Any] | None:
    """How many rows each row stands for: its weight if all are whole numbers, else 0 or 1."""
    if sample_weight is None or (sample_weight == np.floor(sample_weight)).all():
        return sample_weight
    return sample_weight > 0


def count_values(column: Column, repeats: NDArray[Any] | None) -> dict[Category, float]:
    """The number of rows with each value, for a column with levels."""
    assert column.levels is not None
    totals = tally(column.data, len(column.levels) - 1, repeats)
    counts: dict[Any, float] = dict(zip(column.levels, totals.tolist(), strict=True))
    del counts[None]
    if len(counts) < len(column.levels) - column.levels.count(None):  # some level is repeated
        counts = dict.fromkeys(counts, 0)
        for level, total in zip(column.levels, totals.tolist(), strict=True):
            if level is not None:
                counts[level] += total
    return counts


def choose_categories(counts: Mapping[Category, float], where: str) -> tuple[Category, ...]:
    """Numbers in rising order, then text by code point, without the rare ones."""
    totals = np.fromiter(counts.values(), float, len(counts))
    least = MIN_ROWS if np.count_nonzero(totals) > POOL_ABOVE else 1
    kept = list(compress(counts, (totals >= least).tolist()))
    check_limit(len(kept), MAX_CATEGORIES, where, f"categories of {MIN_ROWS} rows or more")
    if math.inf in kept or -math.inf in kept:
        raise ValueError(f"{where} is categorical, and infinity can't be a category.")
    # A library turns integers into floats as soon as one is missing.
    kept = [int(v) if isinstance(v, float) and v.is_integer() else v for v in kept]
    return tuple(sorted(kept, key=lambda value: (isinstance(value, str), value)))
