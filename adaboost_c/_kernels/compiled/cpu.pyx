"""Which vector instructions the kernels use, decided once at import."""

import os

cdef extern from "cpu.h":
    bint ADA_NEON
    bint ada_cpu_has_avx2()

cdef bint avx2 = False
cdef bint neon = False


cdef bint use_avx2() noexcept nogil:
    return avx2


cdef bint use_neon() noexcept nogil:
    return neon


def allow_wide(bint allowed):
    """Use the widest instructions that this CPU has, or only the baseline."""
    global avx2, neon
    avx2 = allowed and ada_cpu_has_avx2()
    neon = allowed and ADA_NEON


def simd():
    return "avx2" if avx2 else "neon" if neon else "baseline"


allow_wide(os.environ.get("ADABOOST_C_SIMD") != "baseline")
