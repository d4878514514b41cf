/* The loops of ada_loops. lanes.h includes this once for each instruction set. */

#define DESCEND(level)                                             \
    for (j = 0; j < GROUP; j++)                                    \
        index[j] = ints_count(ints_twice(index[j]), value[j],      \
                              floats_pick(cuts + (1 << level), level, index[j]))

TARGET static void NAME(rank)(const float *x, const float *cuts, int n_cuts, int missing,
                              uint8_t *codes) {
    int row, i, j;
    for (row = 0; row < ADA_BLOCK; row += GROUP * FLOATS) {
        vfloats value[GROUP];
        vints index[GROUP];
        for (j = 0; j < GROUP; j++) {
            value[j] = floats_load(x + row + j * FLOATS);
            index[j] = ints_splat(0);
        }
        if (n_cuts <= ADA_FEW_CUTS) {
            for (i = 0; i < n_cuts; i++) {
                vfloats cut = floats_splat(cuts[i]);
                for (j = 0; j < GROUP; j++) index[j] = ints_count(index[j], value[j], cut);
            }
        } else {
            DESCEND(0);
            DESCEND(1);
            DESCEND(2);
            DESCEND(3);
            DESCEND(4);
            if (n_cuts >= 32) DESCEND(5);
            if (n_cuts >= 64) DESCEND(6);
        }
        for (j = 0; j < GROUP; j++)
            index[j] = ints_unless_nan(index[j], value[j], ints_splat(missing));
        ints_store_bytes(codes + row, index);
    }
}

TARGET static void NAME(sweep)(const uint8_t *codes, const ada_test *tests, int n_tests,
                               uint8_t *leaves) {
    vbytes at[ADA_BLOCK / BYTES];
    int i, j;
    for (j = 0; j < ADA_BLOCK / BYTES; j++) at[j] = bytes_splat(0);
    for (i = 0; i < n_tests; i++) {
        const uint8_t *column = codes + (size_t)tests[i].column * ADA_BLOCK;
        vbytes mask = bytes_splat(tests[i].mask), cut = bytes_splat(tests[i].cut);
        vbytes first = bytes_splat(tests[i].first), skip = bytes_splat(tests[i].skip);
        for (j = 0; j < ADA_BLOCK / BYTES; j++)
            at[j] = bytes_step(at[j], bytes_load(column + j * BYTES), mask, cut, first, skip);
    }
    for (j = 0; j < ADA_BLOCK / BYTES; j++) bytes_store(leaves + j * BYTES, at[j]);
}

TARGET static void NAME(medians)(const double *votes, const double *weights, ptrdiff_t n,
                                 double needed, double top_bit, double *ranks) {
    /* Enough sums to hide an addition's latency, and few enough to stay in registers. */
    enum { ROWS = DOUBLES > 4 ? 32 : 16, VECTORS = ROWS / DOUBLES };
    vdoubles trial[VECTORS], below[VECTORS];
    double bit;
    ptrdiff_t i;
    int row, j;
    for (j = 0; j < ADA_MEDIAN_ROWS; j++) ranks[j] = 0;
    for (row = 0; row < ADA_MEDIAN_ROWS; row += ROWS, votes += ROWS, ranks += ROWS)
        for (bit = top_bit; bit >= 1; bit /= 2) {
            for (j = 0; j < VECTORS; j++) {
                trial[j] = doubles_add(doubles_load(ranks + j * DOUBLES), doubles_splat(bit));
                below[j] = doubles_splat(0);
            }
            for (i = 0; i < n; i++) {
                const double *vote = votes + i * ADA_MEDIAN_ROWS;
                vdoubles weight = doubles_splat(weights[i]);
                for (j = 0; j < VECTORS; j++) {
                    vdoubles own = doubles_load(vote + j * DOUBLES);
                    below[j] = doubles_add(below[j], doubles_if_less(own, trial[j], weight));
                }
            }
            for (j = 0; j < VECTORS; j++) {
                double *rank = ranks + j * DOUBLES;
                vdoubles rise = doubles_splat(bit);
                rise = doubles_if_less(below[j], doubles_splat(needed), rise);
                doubles_store(rank, doubles_add(doubles_load(rank), rise));
            }
        }
}

/* The other loops work on fours, and so wider sets borrow them. */
#if DOUBLES <= 4
TARGET static void NAME(transpose)(const char *cells, ptrdiff_t stride, int single, float *out) {
    vfloats columns[4];
    int row, j;
    for (row = 0; row < ADA_BLOCK; row += FLOATS) {
        if (single) {
            floats_transpose(cells + row * stride, stride, 1, columns);
        } else {
            floats_transpose(cells + row * stride, stride, 0, columns);
        }
        for (j = 0; j < 4; j++) floats_store(out + j * ADA_BLOCK + row, columns[j]);
    }
}

TARGET ADA_INLINE vdoubles NAME(add_gains)(vdoubles sum, const ada_quad *quad, const char *cell,
                                           int single, int rising) {
    vdoubles x = single ? doubles_splat_float((const float *)cell)
                        : doubles_splat(*(const double *)cell);
    int k;
    for (k = 0; k < 4; k += DOUBLES) {
        vdoubles threshold = doubles_load(quad->thresholds + k);
        vdoubles gain = doubles_load(quad->gains + k);
        sum = doubles_add(sum, rising ? doubles_if_less(threshold, x, gain)
                                      : doubles_if_at_most(x, threshold, gain));
    }
    return sum;
}

/* Two sums take turns, so that an addition needn't wait for the one before. */
#define ADD_QUADS(stop, single, rising)                                                         \
    for (; i < stop; i++) {                                                                     \
        const char *cell = row + features[i] * stride;                                          \
        vdoubles next = NAME(add_gains)(sum, quads + i, cell, single, rising);                  \
        sum = waiting;                                                                          \
        waiting = next;                                                                         \
    }

TARGET static double NAME(quads)(const ada_quad *quads, const int32_t *features, int n_rising,
                                 int n_quads, const char *row, ptrdiff_t stride, int single) {
    vdoubles sum = doubles_splat(0), waiting = sum;
    ptrdiff_t i = 0;
    if (single) {
        ADD_QUADS(n_rising, 1, 1)
        ADD_QUADS(n_quads, 1, 0)
    } else {
        ADD_QUADS(n_rising, 0, 1)
        ADD_QUADS(n_quads, 0, 0)
    }
    return doubles_sum(doubles_add(sum, waiting));
}

TARGET static void NAME(add)(const double *const *tables, const uint8_t *picks, ptrdiff_t width,
                             int n_rows, double *totals) {
    const double *a = tables[0], *b = tables[1], *c = tables[2], *d = tables[3];
    ptrdiff_t row, k;
    if (width == 1) {
        for (row = 0; row < n_rows; row++)
            totals[row] += (a[picks[row]] + b[picks[ADA_BLOCK + row]]) +
                           (c[picks[2 * ADA_BLOCK + row]] + d[picks[3 * ADA_BLOCK + row]]);
        return;
    }
    for (row = 0; row < n_rows; row++, totals += width) {
        const double *p = a + width * picks[row], *q = b + width * picks[ADA_BLOCK + row];
        const double *r = c + width * picks[2 * ADA_BLOCK + row];
        const double *s = d + width * picks[3 * ADA_BLOCK + row];
        for (k = 0; k < width; k += DOUBLES) {
            vdoubles sum = doubles_add(doubles_add(doubles_load(p + k), doubles_load(q + k)),
                                       doubles_add(doubles_load(r + k), doubles_load(s + k)));
            doubles_store(totals + k, doubles_add(doubles_load(totals + k), sum));
        }
    }
}

/* Bisection on the rank: it needs no sort, and no branch depends on the votes. */
TARGET static double NAME(median)(const double *votes, const double *weights, ptrdiff_t n,
                                  double needed, double top_bit) {
    double rank = 0, bit;
    ptrdiff_t i;
    for (bit = top_bit; bit >= 1; bit /= 2) {
        vdoubles trial = doubles_splat(rank + bit), even = doubles_splat(0), odd = even;
        for (i = 0; i < n; i += 2 * DOUBLES) {
            even = doubles_add(even, doubles_if_less(doubles_load(votes + i), trial,
                                                     doubles_load(weights + i)));
            odd = doubles_add(odd, doubles_if_less(doubles_load(votes + i + DOUBLES), trial,
                                                   doubles_load(weights + i + DOUBLES)));
        }
        rank += bit * (doubles_sum(doubles_add(even, odd)) < needed);
    }
    return rank;
}

static const ada_loops NAME(loops) = {
    NAME(transpose), NAME(rank), NAME(sweep), NAME(quads), NAME(add), NAME(median), NAME(medians),
};
#endif

#undef DESCEND
#undef ADD_QUADS
#undef NAME
#undef TARGET
#undef GROUP
#undef BYTES
#undef FLOATS
#undef DOUBLES
#undef vbytes
#undef vfloats
#undef vints
#undef vdoubles
#undef bytes_splat
#undef bytes_load
#undef bytes_store
#undef bytes_step
#undef floats_splat
#undef floats_load
#undef floats_store
#undef floats_transpose
#undef floats_pick
#undef ints_splat
#undef ints_twice
#undef ints_count
#undef ints_unless_nan
#undef ints_store_bytes
#undef doubles_splat
#undef doubles_load
#undef doubles_store
#undef doubles_add
#undef doubles_if_less
#undef doubles_if_at_most
#undef doubles_splat_float
#undef doubles_sum
