"""Drawing rows from strata without replacement, and holding some out of a fit.

A stratum's rows are laid end to end by part, then in their own order. That is the same line however
the data is partitioned, so the same rows are drawn.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._tree.part import Part
from .._tree.rows import Rows

#: About this many rows or draws share one seed, so that a part makes only its own numbers.
DRAWS_A_SEED = 2**16


def pick(part: Part, strata: list[Any], sizes: Any, wanted: Any, seed: int) -> NDArray[np.intp]:
    """This part's share of ``wanted[s]`` rows drawn without replacement from each stratum.

    Each cell of a stratum gives its due share, from its own seed, so a part draws only its own.
    """
    random, picked = np.random.default_rng(seed), [np.empty(0, np.intp)]
    starts = sizes[: part.index].sum(axis=0)
    for rows, start, size, count in zip(strata, starts, sizes.sum(axis=0), wanted, strict=True):
        start, size, count = int(start), int(size), int(count)
        offset, key = int(random.integers(max(size, 1))), int(random.integers(2**62))
        if count == size:
            picked.append(rows)
            continue
        for low in range(start - start % DRAWS_A_SEED, start + len(rows), DRAWS_A_SEED):
            high = min(size, low + DRAWS_A_SEED)
            due = (high * count + offset) // size - (low * count + offset) // size
            drawn = np.random.default_rng([key, low]).choice(high - low, due, False, shuffle=False)
            ranks = drawn + (low - start)
            if len(rows) < size:
                ranks = ranks[(ranks >= 0) & (ranks < len(rows))]
            picked.append(rows.take(ranks))
    return np.concatenate(picked)


def _strata(part: Part, n_strata: int) -> list[NDArray[np.intp]]:
    present = part.present()
    if n_strata == 1:
        return [present]
    labels = part.target[present]
    ends = np.bincount(labels, minlength=n_strata).cumsum()
    return np.split(present[labels.argsort(kind="stable")], ends[:-1])


def _count_strata(part: Part, n_strata: int) -> list[int]:
    return [len(rows) for rows in _strata(part, n_strata)]


def keep_rows(part: Part, kept: NDArray[np.bool_]) -> Part:
    return part.with_weight(kept.astype(np.float64) if part.weight is None else part.weight * kept)


def _one_side(part: Part, held_out: bool, sizes: Any, wanted: Any, seed: int) -> Part:
    is_held = np.zeros(len(part.target), bool)
    is_held[pick(part, _strata(part, len(wanted)), sizes, wanted, seed)] = True
    return keep_rows(part, is_held == held_out)


def hold_out(rows: Rows, n_strata: int, fraction: float, seed: int) -> tuple[Rows, Rows]:
    """Training and validation rows. Every stratum keeps a training row."""
    sizes = np.array(rows.each(_count_strata, n_strata))
    totals = sizes.sum(axis=0)
    wanted = np.diff(np.ceil(fraction * totals.cumsum() - 1e-9).astype(int), prepend=0)
    wanted = np.minimum(wanted, np.maximum(totals - 1, 0))
    if not wanted.any():
        raise ValueError(
            f"Early stopping can't hold any of these {totals.sum()} samples out. Pass X_val and "
            "y_val, or leave n_iter_no_change at None."
        )
    return (
        rows.derive(_one_side, False, sizes, wanted, seed),
        rows.derive(_one_side, True, sizes, wanted, seed),
    )
