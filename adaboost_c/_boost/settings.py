"""A fit's parameters, checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._kernels.buffers import Criterion
from .._tree.tree import TreeSettings


@dataclass(frozen=True)
class Settings:
    #: A key of ``rules.RULES``.
    algorithm: str
    n_estimators: int
    learning_rate: float
    tree: TreeSettings
    #: A learner to boost in place of the built-in trees.
    foreign: Any
    resample: bool | str
    weight_trim: float | None
    n_iter_no_change: int | None
    validation_fraction: float
    tol: float
    seed: int
    verbose: bool = False
    callback: Callable[[Any], Any] | None = None
    criterion: Criterion = Criterion.GINI
    class_weight: Any = None
    target_error: float | None = None
    calibration: str = "none"
    loss: str = "linear"
    keep_best: bool = False
