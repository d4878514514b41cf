"""Time adaboost_c beside its peers: ``python -m benchmarks --help``."""

import sys
from pathlib import Path


def use_installed_package() -> None:
    """``python -m`` puts the checkout first, where its uncompiled source would hide the package."""
    sys.path.sort(key=lambda folder: Path(folder).resolve() == Path(__file__).resolve().parents[1])
