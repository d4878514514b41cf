"""Which vector instructions the kernels use, decided once at import."""

import os

cdef extern from "cpu.h":
    bint ADA_NEON
    int ada_cpu_level()

#: The name of each level.
LEVELS = ("baseline", "neon") if ADA_NEON else ("baseline", "avx2", "avx512")

cdef int level = 0


cdef int vector_level() noexcept nogil:
    return level


def allow_up_to(name):
    """Use the widest instructions that this CPU has; if ``name`` is a level's, none above it."""
    global level
    level = min(ada_cpu_level(), LEVELS.index(name) if name in LEVELS else len(LEVELS))


def simd():
    return LEVELS[level]


allow_up_to(os.environ.get("ADABOOST_C_SIMD"))
