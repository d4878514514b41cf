from libc.stdint cimport int32_t

cdef extern from "vectors.h" nogil:
    void add_two "ada_add_two"(double *to, const double *more)
    void add_four "ada_add_four"(double *to, const double *more)
    void scale_four "ada_scale_four"(double *values, double scale, double *sums)
    void offset_four "ada_offset_four"(int32_t *to, const int32_t *start, int32_t offset)
