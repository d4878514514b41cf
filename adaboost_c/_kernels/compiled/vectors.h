/* Short vector operations that compilers don't reliably find by themselves. */
#ifndef ADA_VECTORS_H
#define ADA_VECTORS_H

#include <stdint.h>
#include <string.h>

#if defined(__GNUC__) || defined(__clang__)
#define ADA_ADD(item, count, to, from, more)                                       \
    do {                                                                           \
        typedef item vector __attribute__((vector_size(count * sizeof(item))));    \
        vector sum, term;                                                          \
        memcpy(&sum, from, sizeof sum);                                            \
        memcpy(&term, more, sizeof term);                                          \
        sum += term;                                                               \
        memcpy(to, &sum, sizeof sum);                                              \
    } while (0)
#else
#define ADA_ADD(item, count, to, from, more) \
    for (int lane = 0; lane < count; lane++) (to)[lane] = (from)[lane] + (more)[lane]
#endif

static inline void ada_add_two(double *to, const double *more) { ADA_ADD(double, 2, to, to, more); }

static inline void ada_add_four(double *to, const double *more) {
    ADA_ADD(double, 4, to, to, more);
}

/* Multiply four values in place, and add them to four sums. */
static inline void ada_scale_four(double *values, double scale, double *sums) {
#if defined(__GNUC__) || defined(__clang__)
    for (int half = 0; half < 4; half += 2) {
        double pair __attribute__((vector_size(16)));
        memcpy(&pair, values + half, sizeof pair);
        pair *= scale;
        memcpy(values + half, &pair, sizeof pair);
        ada_add_two(sums + half, values + half);
    }
#else
    for (int lane = 0; lane < 4; lane++) sums[lane] += values[lane] *= scale;
#endif
}

static inline void ada_offset_four(int32_t *to, const int32_t *from, int32_t offset) {
    const int32_t offsets[4] = {offset, offset, offset, offset};
    ADA_ADD(int32_t, 4, to, from, offsets);
}

#endif
