"""Exact AdaBoost on a compiled core, with scikit-learn's interface."""

from ._kernels import build_info

__version__ = "0.1.0"
__all__ = ["__version__", "build_info"]
