from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

cdef extern from "vectors.h" nogil:
    void add_two "ada_add_two"(double *to, const double *more)
    void add_four_rows "ada_add_four_rows"(double *sums, const double **rows, Py_ssize_t width)
    void spread_four "ada_spread_four"(
        double **places, int count, size_t offset, const double *values
    )
    void add_four_integers "ada_add_four_integers"(int32_t *to, const int32_t *more)
    void spread_four_integers "ada_spread_four_integers"(
        int32_t **places, int count, size_t offset, const int32_t *values
    )
    void spread_eight_integers "ada_spread_eight_integers"(
        int32_t **places, int count, size_t offset, const int32_t *values
    )
    void scale_four "ada_scale_four"(double *values, double scale, double *sums)
    void offset_four "ada_offset_four"(int32_t *to, const int32_t *start, int32_t offset)
    unsigned compare_eight "ada_compare_eight"(
        const uint8_t *rows, int lane, int less, int low, int high
    )
    void code_range "ada_code_range"(
        const uint64_t *rows, size_t count, uint8_t *least, uint8_t *most
    )
    void rank_four "ada_rank_four"(
        const uint64_t *rows, size_t count, const uint64_t *four, uint64_t *out
    )
    Py_ssize_t first_reaching "ada_first_reaching"(
        const double *values, Py_ssize_t start, Py_ssize_t count, double floor
    )
    void sum_two_groups "ada_sum_two_groups"(
        const double *values, size_t width, const uint32_t *rows, Py_ssize_t count, int32_t second,
        double *first_sum, double *other_sum,
    )
    uint64_t match_bytes "ada_match_bytes"(const uint8_t *bytes, uint8_t wanted)
    int lowest_bit "ada_lowest_bit"(uint64_t mask)
    int highest_bit "ada_highest_bit"(uint64_t mask)
    unsigned top_bits "ada_top_bits"(const uint32_t *words)
