"""Build the Cython modules. Everything else is declared in pyproject.toml."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = "adaboost_c/_kernels/compiled"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
    "freethreading_compatible": True,
}
# Fused multiply-adds would make results depend on the CPU. The two -fno flags change no
# result; they let loops with comparisons and square roots be vectorised.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno"]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[KERNELS, "adaboost_c/include"],
        depends=[header.as_posix() for header in Path("adaboost_c").rglob("*.h")],
        extra_compile_args=[] if sys.platform == "win32" else FLAGS,
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )
    for source in sorted(Path("adaboost_c").rglob("*.pyx"))
]
setup(ext_modules=cythonize(extensions, build_dir="build", compiler_directives=DIRECTIVES))
