from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .layout import Layout
from .link import Rule

class Trees(Layout):
    def leaves(self, matrix: Any, start: int, first_tree: int, out: NDArray[np.int32]) -> None: ...

class Predictor:
    def __init__(
        self,
        trees: Trees,
        rule: Rule,
        labels: tuple[Any, ...],
        encode_row: Callable[[Any], list[float]],
        plain: bool,
    ) -> None: ...
    def fill(self, matrix: Any, start: int, method: int, out: NDArray[Any]) -> None: ...
    def predict_one(self, row: Any) -> Any: ...
    def predict_proba_one(self, row: Any) -> NDArray[np.float64]: ...
