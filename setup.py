"""Build the Cython modules. Everything else is declared in pyproject.toml.

The variable ADABOOST_C_BUILD chooses the build:
  auto      compile if that works, else install the NumPy back end alone (the default)
  compiled  a failed compile is an error (the default under cibuildwheel)
  python    compile nothing, for the py3-none-any wheel
  checked   compile with bounds checks, AddressSanitizer and UBSan (gcc or clang)
"""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

BUILD = os.environ.get("ADABOOST_C_BUILD") or (
    "compiled" if os.environ.get("CIBUILDWHEEL") else "auto"
)
if BUILD not in ("auto", "compiled", "python", "checked"):
    sys.exit(f"ADABOOST_C_BUILD must be auto, compiled, python or checked, not {BUILD!r}.")
CHECKED = BUILD == "checked"
# Free-threaded Python has no limited API.
ABI3 = not sysconfig.get_config_var("Py_GIL_DISABLED")
# A folder of its own keeps instrumented objects out of a later ordinary build.
BUILD_FOLDER = "build/checked" if CHECKED else "build"
WORKERS = min(os.cpu_count() or 1, 8)

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "wraparound": False,
    "initializedcheck": CHECKED,
    "cdivision": True,
    "auto_pickle": False,
    "freethreading_compatible": True,
}
# Fused multiply-adds would make results depend on the CPU. The two -fno flags change no
# result; they let loops with comparisons and square roots be vectorised.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno"]
STRIP = ["-Wl,-x" if sys.platform == "darwin" else "-s"]
SANITIZE = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
# Python's own flags let signed integers wrap, which would hide an overflow from UBSan.
DEBUG = ["-O1", "-g1", "-fno-omit-frame-pointer", "-fno-wrapv"]


class BuildAllOrNothing(build_ext):
    """The modules call each other and the back end is chosen once, so a part is of no use."""

    def build_extensions(self):
        try:
            self.try_compiler()
            self.compile_all()
        except (BaseError, CCompilerError) as error:
            if BUILD != "auto":
                raise
            self.warn(f"NO COMPILED CORE: adaboost_c will use its slower NumPy back end. {error}")
            self.leave_out_all()

    def try_compiler(self):
        """Without a compiler or Python's headers, fail before Cython's slow step."""
        probe = Path(BUILD_FOLDER, "probe.c")
        probe.parent.mkdir(parents=True, exist_ok=True)
        probe.write_text("#include <Python.h>\n")
        self.compiler.compile([probe.as_posix()], self.build_temp)

    def compile_all(self):
        translated = cythonize(
            self.extensions,
            nthreads=WORKERS,
            build_dir=BUILD_FOLDER,
            compiler_directives=DIRECTIVES,
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
            if self.compiler.compiler_type != "msvc":  # By default it optimises, without fusing.
                extension.extra_compile_args = FLAGS + DEBUG + SANITIZE if CHECKED else FLAGS
                extension.extra_link_args = SANITIZE if CHECKED else STRIP
                extension.libraries = ["m"]
        super().build_extensions()

    def leave_out_all(self):
        for extension in self.extensions:
            Path(self.get_ext_fullpath(extension.name)).unlink(missing_ok=True)
        self.extensions = self.distribution.ext_modules = []
        # Else the wheel's name would promise a compiled core.
        self.distribution.get_command_obj("bdist_wheel").root_is_pure = True


extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=["adaboost_c/_kernels/compiled", "adaboost_c/include"],
        depends=sorted(header.as_posix() for header in Path("adaboost_c").rglob("*.h")),
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if ABI3 else [],
        py_limited_api=ABI3,
    )
    for source in sorted(Path("adaboost_c").rglob("*.pyx"))
]

if __name__ == "__main__":  # Cython's worker processes import this file.
    setup(
        ext_modules=[] if BUILD == "python" else extensions,
        cmdclass={"build_ext": BuildAllOrNothing},
        options={
            "build": {"build_base": BUILD_FOLDER, "parallel": WORKERS},
            "bdist_wheel": {"py_limited_api": "cp311"} if ABI3 else {},
        },
    )
