from .plan cimport Plan


cdef object lay_out(Plan *plan, forest, n_categories, bint median)
