"""Numeric loops, the only code that exists twice, and the choice between the two.

``_kernels.<stage>`` is that stage's module from the chosen back end, imported on first use so
that a service never loads the training kernels.
"""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .compiled import binning as binning
    from .compiled import cpu as cpu
    from .compiled import distinct as distinct
    from .compiled import draws as draws
    from .compiled import forests as forests
    from .compiled import hashing as hashing
    from .compiled import histogram as histogram
    from .compiled import integers as integers
    from .compiled import items as items
    from .compiled import logistic as logistic
    from .compiled import partition as partition
    from .compiled import residuals as residuals
    from .compiled import reweight as reweight
    from .compiled import search as search
    from .compiled import shap as shap
    from .compiled import stages as stages
    from .compiled import thresholds as thresholds
    from .compiled import votes as votes


def _choose_backend() -> str:
    wanted = os.environ.get("ADABOOST_C_BACKEND", "")
    if wanted not in ("", "compiled", "python"):
        raise ImportError(f"ADABOOST_C_BACKEND must be 'compiled' or 'python', not {wanted!r}.")
    if wanted == "python":
        return wanted
    try:
        import_module(".compiled.cpu", __name__)
    except ImportError as error:
        problem = f"adaboost_c's compiled core can't be loaded ({error})"
        if wanted:
            raise ImportError(f"ADABOOST_C_BACKEND is 'compiled', but {problem}.") from error
        warnings.warn(
            f"{problem}; using the slower NumPy back end. Install a wheel for this platform or "
            "reinstall with a C compiler. ADABOOST_C_BACKEND=python silences this warning.",
            RuntimeWarning,
            stacklevel=2,
        )
        return "python"
    return "compiled"


backend = _choose_backend()
_loaded: set[str] = set()


def __getattr__(stage: str) -> ModuleType:
    """Keep the module as an attribute, as coming here costs more than many a kernel call."""
    if stage.startswith("_") or stage in ("compiled", "fallback"):
        raise AttributeError(stage)
    package = "compiled" if backend == "compiled" else "fallback"
    module = globals()[stage] = import_module(f"{__name__}.{package}.{stage}")
    _loaded.add(stage)
    return module


@contextmanager
def using(name: str) -> Iterator[str]:
    """Change the back end for a while, so that one process can compare the two."""
    before = backend
    _switch_to(name)
    try:
        yield name
    finally:
        _switch_to(before)


def _switch_to(name: str) -> None:
    global backend
    backend = name
    while _loaded:
        del globals()[_loaded.pop()]


def build_info() -> dict[str, str]:
    """Say which back end runs ("compiled" or "python"), and with which vector instructions."""
    return {"backend": backend, "simd": __getattr__("cpu").simd()}
