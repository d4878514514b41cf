/* The batch predictor's inner loops, for each instruction set.
 *
 * Each set defines the same few operations on its own vectors, then includes lanes_loops.h, where
 * the loops are written once. The baseline's "vectors" have one lane, for the compiler to widen. */
#ifndef ADA_LANES_H
#define ADA_LANES_H

#include <stddef.h>
#include <stdint.h>

#include "cpu.h"

#define ADA_BLOCK 128      /* rows that are scored together */
#define ADA_FEW_CUTS 15    /* up to here, comparing with each cut beats a search */
#define ADA_MEDIAN_ROWS 32 /* rows whose medians are found together */

#ifdef _MSC_VER
#define ADA_INLINE static __forceinline
#else
#define ADA_INLINE static inline __attribute__((always_inline))
#endif

/* One split of a tree whose leaves are numbered from left to right. A row is at the split while
 * its leaf number is `first`; it moves on by `skip` if (int8_t)(code & mask) > cut. Each byte is
 * stored four times over, which loads into a vector without a shuffle. */
typedef struct {
    uint32_t column, mask, cut, first, skip;
} ada_test;

/* Up to four stumps on one feature. Each adds its gain if a value goes the other way than NaN. */
typedef struct {
    double thresholds[4], gains[4];
} ada_quad;

typedef struct {
    /* Turn four neighbouring floats (`single`) or doubles of each row into four blocks. */
    void (*transpose)(const char *cells, ptrdiff_t stride, int single, float *out);
    /* Count the cuts below each value; `missing` for NaN. Few cuts are in rising order; more are
     * a heap from index 1, filled up to a whole level with infinity. */
    void (*rank)(const float *x, const float *cuts, int n_cuts, int missing, uint8_t *codes);
    /* Run one tree's tests, in preorder, on blocks of codes: one block for each column. */
    void (*sweep)(const uint8_t *codes, const ada_test *tests, int n_tests, uint8_t *leaves);
    /* Sum the gains for one row. The first n_rising quads send NaN left, the others right. */
    double (*quads)(const ada_quad *quads, const int32_t *features, int n_rising, int n_quads,
                    const char *row, ptrdiff_t stride, int single);
    /* Add one row of each of four tables to each row's totals. Width is 1 or a multiple of 4. */
    void (*add)(const double *const *tables, const uint8_t *picks, ptrdiff_t width, int n_rows,
                double *totals);
    /* The least rank whose votes, with lower ones, weigh `needed`. n is a multiple of 8. */
    double (*median)(const double *votes, const double *weights, ptrdiff_t n, double needed,
                     double top_bit);
    /* The same for votes[n][ADA_MEDIAN_ROWS], and any n. */
    void (*medians)(const double *votes, const double *weights, ptrdiff_t n, double needed,
                    double top_bit, double *ranks);
} ada_loops;

/* ---- Baseline ---- */
#define NAME(name) ada_##name##_baseline
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 8
/* gcc would fuse pairs of inner loops, and then fail to vectorise them. */
#define TARGET __attribute__((optimize("no-loop-unroll-and-jam")))
#else
#define TARGET
#endif
#define GROUP 32 /* vectors of floats that are ranked together */
#define BYTES 1
#define FLOATS 1
#define DOUBLES 1
#define vbytes uint8_t
#define vfloats float
#define vints uint32_t
#define vdoubles double
#define bytes_splat(four) ((uint8_t)(four))
#define bytes_load(p) (*(p))
#define bytes_store(p, v) (*(p) = (v))
#define bytes_step(at, code, mask, cut, first, skip) \
    (uint8_t)((at) + (-(((at) == (first)) & ((int8_t)((code) & (mask)) > (int8_t)(cut))) & (skip)))
#define floats_splat(value) (value)
#define floats_load(p) (*(p))
#define floats_store(p, v) (*(p) = (v))
#define floats_transpose(cells, stride, single, columns) \
    for (j = 0; j < 4; j++)                              \
    (columns)[j] = (single) ? ((const float *)(cells))[j] : (float)((const double *)(cells))[j]
#define floats_pick(table, level, index) ((table)[index])
#define ints_splat(value) ((uint32_t)(value))
#define ints_twice(index) (2 * (index))
#define ints_count(index, x, cut) ((index) + ((x) > (cut)))
#define ints_unless_nan(index, x, other) ((x) == (x) ? (index) : (other))
#define ints_store_bytes(p, v) for (j = 0; j < GROUP; j++) (p)[j] = (uint8_t)(v)[j]
#define doubles_splat(value) (value)
#define doubles_load(p) (*(p))
#define doubles_store(p, v) (*(p) = (v))
#define doubles_add(a, b) ((a) + (b))
#define doubles_if_less(a, b, v) ((double)((a) < (b)) * (v))
#define doubles_if_at_most(a, b, v) ((double)((a) <= (b)) * (v))
#define doubles_splat_float(p) ((double)*(p))
#define doubles_sum(v) (v)
#include "lanes_loops.h"

#if ADA_X86
#include <immintrin.h>

/* A permute reads eight entries; the higher bits of the index choose between permutes. */
#define PICK8(at) _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + (at)), index)
#define BY_BIT(bit, low, high) \
    _mm256_blendv_ps(low, high, _mm256_castsi256_ps(_mm256_slli_epi32(index, 31 - (bit))))
#define PICK16(at) BY_BIT(3, PICK8(at), PICK8((at) + 8))
#define PICK32(at) BY_BIT(4, PICK16(at), PICK16((at) + 16))
ADA_AVX2 ADA_INLINE __m256 ada_pick_avx2(const float *table, int level, __m256i index) {
    if (level == 0) return _mm256_broadcast_ss(table);
    if (level == 1) return BY_BIT(0, _mm256_broadcast_ss(table), _mm256_broadcast_ss(table + 1));
    if (level <= 3) return PICK8(0);
    if (level == 4) return PICK16(0);
    return level == 5 ? PICK32(0) : BY_BIT(5, PICK32(0), PICK32(32));
}
#undef PICK8
#undef PICK16
#undef PICK32
#undef BY_BIT

ADA_AVX2 ADA_INLINE __m128 ada_four_avx2(const char *cells, int single) {
    return single ? _mm_loadu_ps((const float *)cells)
                  : _mm256_cvtpd_ps(_mm256_loadu_pd((const double *)cells));
}

ADA_AVX2 ADA_INLINE void ada_transpose_avx2(const char *cells, ptrdiff_t stride, int single,
                                            __m256 *columns) {
    __m256 rows[4], low[2], high[2];
    int j;
    for (j = 0; j < 4; j++) {
        rows[j] = _mm256_castps128_ps256(ada_four_avx2(cells + j * stride, single));
        rows[j] = _mm256_insertf128_ps(rows[j], ada_four_avx2(cells + (j + 4) * stride, single), 1);
    }
    for (j = 0; j < 2; j++) {
        low[j] = _mm256_unpacklo_ps(rows[2 * j], rows[2 * j + 1]);
        high[j] = _mm256_unpackhi_ps(rows[2 * j], rows[2 * j + 1]);
    }
    columns[0] = _mm256_shuffle_ps(low[0], low[1], 0x44);
    columns[1] = _mm256_shuffle_ps(low[0], low[1], 0xEE);
    columns[2] = _mm256_shuffle_ps(high[0], high[1], 0x44);
    columns[3] = _mm256_shuffle_ps(high[0], high[1], 0xEE);
}

ADA_AVX2 ADA_INLINE void ada_store_bytes_avx2(uint8_t *out, const __m256i *v) {
    __m256i packed =
        _mm256_packus_epi16(_mm256_packs_epi32(v[0], v[1]), _mm256_packs_epi32(v[2], v[3]));
    packed = _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    _mm256_storeu_si256((__m256i *)out, packed);
}

ADA_AVX2 ADA_INLINE double ada_sum_avx2(__m256d v) {
    __m128d pair = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1));
    return _mm_cvtsd_f64(_mm_add_sd(pair, _mm_unpackhi_pd(pair, pair)));
}

#define NAME(name) ada_##name##_wide
#define TARGET ADA_AVX2
#define GROUP 4
#define BYTES 32
#define FLOATS 8
#define DOUBLES 4
#define vbytes __m256i
#define vfloats __m256
#define vints __m256i
#define vdoubles __m256d
#define bytes_splat(four) _mm256_set1_epi32((int)(four))
#define bytes_load(p) _mm256_loadu_si256((const __m256i *)(p))
#define bytes_store(p, v) _mm256_storeu_si256((__m256i *)(p), v)
#define bytes_step(at, code, mask, cut, first, skip)                                        \
    _mm256_add_epi8(at, _mm256_and_si256(                                                   \
        _mm256_and_si256(_mm256_cmpgt_epi8(_mm256_and_si256(code, mask), cut), skip),       \
        _mm256_cmpeq_epi8(at, first)))
#define floats_splat _mm256_set1_ps
#define floats_load _mm256_loadu_ps
#define floats_store _mm256_storeu_ps
#define floats_transpose ada_transpose_avx2
#define floats_pick ada_pick_avx2
#define ints_splat _mm256_set1_epi32
#define ints_twice(index) _mm256_add_epi32(index, index)
#define ints_count(index, x, cut) \
    _mm256_sub_epi32(index, _mm256_castps_si256(_mm256_cmp_ps(x, cut, _CMP_GT_OQ)))
/* NaN passes no cut, so its index is still 0. */
#define ints_unless_nan(index, x, other) \
    _mm256_or_si256(                    \
        index, _mm256_and_si256(other, _mm256_castps_si256(_mm256_cmp_ps(x, x, _CMP_UNORD_Q))))
#define ints_store_bytes ada_store_bytes_avx2
#define doubles_splat _mm256_set1_pd
#define doubles_load _mm256_loadu_pd
#define doubles_store _mm256_storeu_pd
#define doubles_add _mm256_add_pd
#define doubles_if_less(a, b, v) _mm256_and_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ), v)
#define doubles_if_at_most(a, b, v) _mm256_and_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ), v)
#define doubles_splat_float(p) _mm256_cvtps_pd(_mm_broadcast_ss(p))
#define doubles_sum ada_sum_avx2
#include "lanes_loops.h"

#ifdef ADA_AVX512
/* A permute reads 32 entries. A heap has at least 32, so 16 from a low level's start are in it. */
#define PICK32(at) \
    _mm512_permutex2var_ps(_mm512_loadu_ps(table + (at)), index, _mm512_loadu_ps(table + (at) + 16))
ADA_AVX512 ADA_INLINE __m512 ada_pick_avx512(const float *table, int level, __m512i index) {
    if (level == 0) return _mm512_set1_ps(*table);
    if (level <= 4) return _mm512_permutexvar_ps(index, _mm512_loadu_ps(table));
    if (level == 5) return PICK32(0);
    return _mm512_mask_blend_ps(_mm512_test_epi32_mask(index, _mm512_set1_epi32(32)), PICK32(0),
                                PICK32(32));
}
#undef PICK32

#define NAME(name) ada_##name##_widest
#define TARGET ADA_AVX512
#define GROUP 4
#define BYTES 64
#define FLOATS 16
#define DOUBLES 8
#define vbytes __m512i
#define vfloats __m512
#define vints __m512i
#define vdoubles __m512d
#define bytes_splat(four) _mm512_set1_epi32((int)(four))
#define bytes_load _mm512_loadu_si512
#define bytes_store _mm512_storeu_si512
#define bytes_step(at, code, mask, cut, first, skip)                                           \
    _mm512_mask_add_epi8(at, _mm512_mask_cmpeq_epi8_mask(                                      \
        _mm512_cmpgt_epi8_mask(_mm512_and_si512(code, mask), cut), at, first), at, skip)
#define floats_splat _mm512_set1_ps
#define floats_load _mm512_loadu_ps
#define floats_pick ada_pick_avx512
#define ints_splat _mm512_set1_epi32
#define ints_twice(index) _mm512_add_epi32(index, index)
#define ints_count(index, x, cut) \
    _mm512_mask_add_epi32(index, _mm512_cmp_ps_mask(x, cut, _CMP_GT_OQ), index, ints_splat(1))
#define ints_unless_nan(index, x, other) \
    _mm512_mask_mov_epi32(index, _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q), other)
#define ints_store_bytes(p, v) \
    for (j = 0; j < GROUP; j++) _mm_storeu_si128((__m128i *)(p) + j, _mm512_cvtepi32_epi8((v)[j]))
#define doubles_splat _mm512_set1_pd
#define doubles_load _mm512_loadu_pd
#define doubles_store _mm512_storeu_pd
#define doubles_add _mm512_add_pd
#define doubles_if_less(a, b, v) _mm512_maskz_mov_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), v)
#include "lanes_loops.h"

static const ada_loops ada_loops_widest = {
    ada_transpose_wide, ada_rank_widest, ada_sweep_widest,   ada_quads_wide,
    ada_add_wide,       ada_median_wide, ada_medians_widest,
};
#endif

#elif ADA_NEON
#include <arm_neon.h>

/* A table lookup reads 16 floats, by the byte, and leaves lanes that point past them alone. */
ADA_INLINE float32x4_t ada_pick_neon(const float *table, int level, uint32x4_t index) {
    const uint8_t *bytes = (const uint8_t *)table;
    uint8x16_t at = vreinterpretq_u8_u32(vmlaq_n_u32(vdupq_n_u32(0x03020100), index, 0x04040404));
    uint8x16_t found;
    int part;
    if (level == 0) return vld1q_dup_f32(table);
    if (level <= 2) return vreinterpretq_f32_u8(vqtbl1q_u8(vld1q_u8(bytes), at));
    if (level == 3) return vreinterpretq_f32_u8(vqtbl2q_u8(vld1q_u8_x2(bytes), at));
    found = vqtbl4q_u8(vld1q_u8_x4(bytes), at);
    for (part = 1; part < 1 << (level - 4); part++) {
        at = vsubq_u8(at, vdupq_n_u8(64));
        found = vqtbx4q_u8(found, vld1q_u8_x4(bytes + 64 * part), at);
    }
    return vreinterpretq_f32_u8(found);
}

ADA_INLINE void ada_transpose_neon(const char *cells, ptrdiff_t stride, int single,
                                   float32x4_t *columns) {
    float32x4_t rows[4], low[2], high[2];
    int j;
    for (j = 0; j < 4; j++) {
        const char *row = cells + j * stride;
        rows[j] = single ? vld1q_f32((const float *)row)
                         : vcvt_high_f32_f64(vcvt_f32_f64(vld1q_f64((const double *)row)),
                                             vld1q_f64((const double *)row + 2));
    }
    for (j = 0; j < 2; j++) {
        low[j] = vzip1q_f32(rows[j], rows[j + 2]);
        high[j] = vzip2q_f32(rows[j], rows[j + 2]);
    }
    columns[0] = vzip1q_f32(low[0], low[1]);
    columns[1] = vzip2q_f32(low[0], low[1]);
    columns[2] = vzip1q_f32(high[0], high[1]);
    columns[3] = vzip2q_f32(high[0], high[1]);
}

ADA_INLINE void ada_store_bytes_neon(uint8_t *out, const uint32x4_t *v) {
    uint16x8_t low = vcombine_u16(vmovn_u32(v[0]), vmovn_u32(v[1]));
    uint16x8_t high = vcombine_u16(vmovn_u32(v[2]), vmovn_u32(v[3]));
    vst1q_u8(out, vcombine_u8(vmovn_u16(low), vmovn_u16(high)));
}

#define NAME(name) ada_##name##_wide
#define TARGET
#define GROUP 4
#define BYTES 16
#define FLOATS 4
#define DOUBLES 2
#define vbytes uint8x16_t
#define vfloats float32x4_t
#define vints uint32x4_t
#define vdoubles float64x2_t
#define bytes_splat(four) vreinterpretq_u8_u32(vdupq_n_u32(four))
#define bytes_load(p) vld1q_u8(p)
#define bytes_store(p, v) vst1q_u8(p, v)
#define bytes_step(at, code, mask, cut, first, skip)                                              \
    vaddq_u8(at, vandq_u8(vceqq_u8(at, first), vandq_u8(skip,                                     \
        vcgtq_s8(vreinterpretq_s8_u8(vandq_u8(code, mask)), vreinterpretq_s8_u8(cut)))))
#define floats_splat(value) vdupq_n_f32(value)
#define floats_load(p) vld1q_f32(p)
#define floats_store(p, v) vst1q_f32(p, v)
#define floats_transpose ada_transpose_neon
#define floats_pick ada_pick_neon
#define ints_splat(value) vdupq_n_u32((uint32_t)(value))
#define ints_twice(index) vaddq_u32(index, index)
#define ints_count(index, x, cut) vsubq_u32(index, vcgtq_f32(x, cut))
#define ints_unless_nan(index, x, other) vbslq_u32(vceqq_f32(x, x), index, other)
#define ints_store_bytes ada_store_bytes_neon
#define doubles_splat(value) vdupq_n_f64(value)
#define doubles_load(p) vld1q_f64(p)
#define doubles_store(p, v) vst1q_f64(p, v)
#define doubles_add(a, b) vaddq_f64(a, b)
#define doubles_if_less(a, b, v) \
    vreinterpretq_f64_u64(vandq_u64(vcltq_f64(a, b), vreinterpretq_u64_f64(v)))
#define doubles_if_at_most(a, b, v) \
    vreinterpretq_f64_u64(vandq_u64(vcleq_f64(a, b), vreinterpretq_u64_f64(v)))
#define doubles_splat_float(p) vcvt_f64_f32(vld1_dup_f32(p))
#define doubles_sum(v) vaddvq_f64(v)
#include "lanes_loops.h"

#else
#define ada_loops_wide ada_loops_baseline
#endif

static inline const ada_loops *ada_loops_at(int level) {
#ifdef ADA_AVX512
    if (level == ADA_WIDEST) return &ada_loops_widest;
#endif
    return level == ADA_BASELINE ? &ada_loops_baseline : &ada_loops_wide;
}

#endif
