/* Short vector operations that compilers don't reliably find by themselves. */
#ifndef ADA_VECTORS_H
#define ADA_VECTORS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "cpu.h"

#if ADA_X86
#include <emmintrin.h>
#endif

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

static inline void ada_add_four_integers(int32_t *to, const int32_t *more) {
    ADA_ADD(int32_t, 4, to, to, more);
}

static inline void ada_add_four_rows(double *sums, const double *const *rows, ptrdiff_t width) {
    ptrdiff_t j = 0;
    for (; j + 2 <= width; j += 2) {
        double first[2], second[2];
        ADA_ADD(double, 2, first, rows[0] + j, rows[1] + j);
        ADA_ADD(double, 2, second, rows[2] + j, rows[3] + j);
        ada_add_two(first, second);
        ada_add_two(sums + j, first);
    }
    if (j < width) sums[j] += (rows[0][j] + rows[1][j]) + (rows[2][j] + rows[3][j]);
}

/* Add the same `width` values to each of some places, `offset` items on. */
#if defined(__GNUC__) || defined(__clang__)
#define ADA_SPREAD(item, width)                                                                  \
    typedef item some __attribute__((vector_size(width * sizeof(item)), aligned(4), may_alias)); \
    const some held = *(const some *)values;                                                     \
    for (int i = 0; i < count; i++) *(some *)(places[i] + offset) += held
#else
#define ADA_SPREAD(item, width)     \
    for (int i = 0; i < count; i++) \
        ADA_ADD(item, width, places[i] + offset, places[i] + offset, values)
#endif

static inline void ada_spread_four(double *const *places, int count, size_t offset,
                                   const double *values) {
    ADA_SPREAD(double, 4);
}

static inline void ada_spread_four_integers(int32_t *const *places, int count, size_t offset,
                                            const int32_t *values) {
    ADA_SPREAD(int32_t, 4);
}

static inline void ada_spread_eight_integers(int32_t *const *places, int count, size_t offset,
                                             const int32_t *values) {
    ADA_SPREAD(int32_t, 8);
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

/* Of eight rows of eight codes, take one lane's codes less `less`, as bytes. Bit j says that row
   j's is `high` or more, and bit 8 + j that it is `low` or more. */
static inline unsigned ada_compare_eight(const uint8_t *rows, int lane, int less, int low,
                                         int high) {
#if ADA_X86
    __m128i pairs[4], shift = _mm_cvtsi32_si128(8 * lane), codes;
    for (int j = 0; j < 4; j++)
        pairs[j] = _mm_and_si128(_mm_srl_epi64(_mm_loadu_si128((const __m128i *)rows + j), shift),
                                 _mm_set1_epi64x(0xFF));
    codes = _mm_packs_epi32(_mm_packs_epi32(pairs[0], pairs[1]),
                            _mm_packs_epi32(pairs[2], pairs[3]));
    codes = _mm_sub_epi8(codes, _mm_set1_epi16((short)less));
    return (unsigned)_mm_movemask_epi8(
        _mm_packs_epi16(_mm_cmpgt_epi16(codes, _mm_set1_epi16((short)(high - 1))),
                        _mm_cmpgt_epi16(codes, _mm_set1_epi16((short)(low - 1)))));
#else
    unsigned bits = 0;
    for (int j = 0; j < 8; j++) {
        int code = (uint8_t)(rows[8 * j + lane] - less);
        bits |= (unsigned)((code >= high) | (code >= low) << 8) << j;
    }
    return bits;
#endif
}

/* Add each listed row's value to *first_sum, or from row `second` on to *other_sum. A row's top bit
   is not part of its number. */
static inline void ada_sum_two_groups(const double *values, size_t width, const uint32_t *rows,
                                      ptrdiff_t count, int32_t second, double *first_sum,
                                      double *other_sum) {
    double first = 0, other = 0;
    ptrdiff_t i = 0;
#if ADA_X86
    __m128d firsts = _mm_setzero_pd(), others = firsts;
    for (; i + 2 <= count; i += 2) {
        __m128i two = _mm_loadl_epi64((const __m128i *)(rows + i));
        two = _mm_and_si128(_mm_unpacklo_epi32(two, two), _mm_set1_epi32(INT32_MAX));
        __m128d is_first = _mm_castsi128_pd(_mm_cmpgt_epi32(_mm_set1_epi32(second), two));
        __m128d pair = _mm_loadh_pd(_mm_load_sd(values + (rows[i] & INT32_MAX) * width),
                                    values + (rows[i + 1] & INT32_MAX) * width);
        firsts = _mm_add_pd(firsts, _mm_and_pd(is_first, pair));
        others = _mm_add_pd(others, _mm_andnot_pd(is_first, pair));
    }
    first = _mm_cvtsd_f64(firsts) + _mm_cvtsd_f64(_mm_unpackhi_pd(firsts, firsts));
    other = _mm_cvtsd_f64(others) + _mm_cvtsd_f64(_mm_unpackhi_pd(others, others));
#endif
    for (; i < count; i++) {
        int32_t row = (int32_t)(rows[i] & INT32_MAX);
        double value = values[(size_t)row * width], in_second = value * (row >= second);
        first += value - in_second, other += in_second;
    }
    *first_sum += first;
    *other_sum += other;
}

/* These two are for a mask that isn't 0. */
static inline int ada_lowest_bit(uint64_t mask) {
#if defined(__GNUC__) || defined(__clang__)
    return __builtin_ctzll(mask);
#else
    int bit = 0;
    for (int half = 32; half; half /= 2) bit += half * !(mask >> bit << (64 - half));
    return bit;
#endif
}

static inline int ada_highest_bit(uint64_t mask) {
#if defined(__GNUC__) || defined(__clang__)
    return 63 - __builtin_clzll(mask);
#else
    int bit = 0;
    for (int half = 32; half; half /= 2) bit += half * (mask >> bit >> half != 0);
    return bit;
#endif
}

/* Bit i is the top bit of word i, of four. */
static inline unsigned ada_top_bits(const uint32_t *words) {
#if ADA_X86
    return (unsigned)_mm_movemask_ps(_mm_castsi128_ps(_mm_loadu_si128((const __m128i *)words)));
#else
    return words[0] >> 31 | words[1] >> 31 << 1 | words[2] >> 31 << 2 | words[3] >> 31 << 3;
#endif
}

/* Bit i says that byte i of 64 is `wanted`. */
static inline uint64_t ada_match_bytes(const uint8_t *bytes, uint8_t wanted) {
    uint64_t mask = 0;
#if ADA_X86
    for (int j = 0; j < 4; j++) {
        __m128i some = _mm_loadu_si128((const __m128i *)bytes + j);
        some = _mm_cmpeq_epi8(some, _mm_set1_epi8((char)wanted));
        mask |= (uint64_t)(unsigned)_mm_movemask_epi8(some) << 16 * j;
    }
#else
    for (int i = 0; i < 64; i++) mask |= (uint64_t)(bytes[i] == wanted) << i;
#endif
    return mask;
}

/* The first of `count` values, from `start` on, that is `floor` or more; else `count`. */
static inline ptrdiff_t ada_first_reaching(const double *values, ptrdiff_t start, ptrdiff_t count,
                                           double floor) {
#if ADA_X86
    for (; start + 8 <= count; start += 8) {
        __m128 pairs[4];
        for (int j = 0; j < 4; j++)
            pairs[j] = _mm_castpd_ps(
                _mm_cmple_pd(_mm_set1_pd(floor), _mm_loadu_pd(values + start + 2 * j)));
        int found = _mm_movemask_ps(_mm_shuffle_ps(pairs[0], pairs[1], 0x88)) |
                    _mm_movemask_ps(_mm_shuffle_ps(pairs[2], pairs[3], 0x88)) << 4;
        if (found) return start + ada_lowest_bit((unsigned)found);
    }
#endif
    while (start < count && !(values[start] >= floor)) start++;
    return start;
}

/* Lane by lane, the least and the greatest code of some rows. */
static inline void ada_code_range(const uint64_t *rows, size_t count, uint8_t *least,
                                  uint8_t *most) {
#if ADA_X86
    __m128i low = _mm_set1_epi8(-1), high = _mm_setzero_si128();
    for (size_t i = 0; i < count; i++) {
        __m128i row = _mm_loadl_epi64((const __m128i *)(rows + i));
        low = _mm_min_epu8(low, row), high = _mm_max_epu8(high, row);
    }
    _mm_storel_epi64((__m128i *)least, low), _mm_storel_epi64((__m128i *)most, high);
#else
    memset(least, 0xFF, 8), memset(most, 0, 8);
    for (size_t i = 0; i < 8 * count; i += 8)
        for (int lane = 0; lane < 8; lane++) {
            uint8_t code = ((const uint8_t *)rows)[i + lane];
            least[lane] = code < least[lane] ? code : least[lane];
            most[lane] = code > most[lane] ? code : most[lane];
        }
#endif
}

/* For four rows, lane by lane: 1 and the number of rows with a lower code; but code 0 stays 0. */
static inline void ada_rank_four(const uint64_t *rows, size_t count, const uint64_t *four,
                                 uint64_t *out) {
#if defined(__GNUC__) || defined(__clang__)
    typedef uint8_t bytes __attribute__((vector_size(16)));
    typedef uint64_t words __attribute__((vector_size(16)));
    bytes own[2], rank[2];
    memcpy(own, four, sizeof own);
    for (int half = 0; half < 2; half++) rank[half] = (bytes){0} + (uint8_t)(count + 1);
    for (size_t i = 0; i < count; i++)
        for (int half = 0; half < 2; half++)
            rank[half] += (bytes)((bytes)(words){rows[i], rows[i]} >= own[half]);
    for (int half = 0; half < 2; half++) rank[half] &= (bytes)(own[half] != 0);
    memcpy(out, rank, sizeof rank);
#else
    const uint8_t *own = (const uint8_t *)four;
    uint8_t rank[32];
    for (int j = 0; j < 32; j++) rank[j] = own[j] != 0;
    for (size_t i = 0; i < count; i++)
        for (int j = 0; j < 32; j++) rank[j] += ((const uint8_t *)(rows + i))[j % 8] < own[j];
    memcpy(out, rank, sizeof rank);
#endif
}

#endif
