"""The kernels in Cython, one stage a module."""
