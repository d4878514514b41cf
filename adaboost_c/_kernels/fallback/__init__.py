"""The kernels in plain NumPy: the reference that the compiled ones are tested against."""
