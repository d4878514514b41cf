"""NumPy picks its own vector instructions."""


def simd() -> str:
    return "none"
