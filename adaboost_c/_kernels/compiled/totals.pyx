"""From rows to their leaves, totals and answers, in the quickest way that the plan allows."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from .arrays cimport read, stored
from .cpu cimport prefetch, vector_level
from .link cimport answers_per_row, apply_link
from .plan cimport ADDITIVE, BLOCK, SWEPT, WALKED, Column, Part, Quad, Test, code_of
from .walking cimport LANES, walk

cdef extern from "lanes.h" nogil:
    ctypedef struct Loops "ada_loops":
        void (*transpose)(const char *, Py_ssize_t, int, float *) noexcept nogil
        void (*rank)(const float *, const float *, int, int, uint8_t *) noexcept nogil
        void (*sweep)(const uint8_t *, const Test *, int, uint8_t *) noexcept nogil
        double (*quads)(
            const Quad *, const int32_t *, int, int, const char *, Py_ssize_t, int
        ) noexcept nogil
        void (*add)(const double **, const uint8_t *, Py_ssize_t, int, double *) noexcept nogil
        double (*median)(const double *, const double *, Py_ssize_t, double, double) noexcept nogil
        void (*medians)(
            const double *, const double *, Py_ssize_t, double, double, double *
        ) noexcept nogil

    enum:
        MEDIAN_ROWS "ADA_MEDIAN_ROWS"

    const Loops WIDE_LOOPS "ada_loops_wide"
    const Loops *loops_at "ada_loops_at"(int level)

cdef enum:
    FEW_ROWS = 24  # fewer go faster one by one than as a whole block
    SPREAD_CELLS = 1 << 16  # the most that a block of sparse rows is spread over, to be walked

cdef struct Scratch:
    double *totals
    double *votes
    double *cells  # zeros between uses
    float *floats
    uint8_t *codes
    uint8_t *leaves


cdef inline const Loops *loops() noexcept nogil:
    return loops_at(vector_level())


# ---- Walking: any forest, and few rows ----

cdef inline double median(const Plan *plan, const double *votes) noexcept nogil:
    cdef double rank = loops().median(
        votes, plan.weights, plan.n_votes, plan.half_weight, plan.top_bit
    )
    return plan.by_rank[<Py_ssize_t> rank]


cdef void walked_totals(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, Scratch *scratch
) noexcept nogil:
    cdef int32_t[LANES] reached
    cdef Py_ssize_t row, tree, k, n_trees, first = 0, n = plan.n_outputs
    cdef const double *values = plan.values
    cdef const double *leaf
    cdef double *totals
    cdef double total
    memset(scratch.totals, 0, n_rows * plan.width * sizeof(double))
    while first < plan.n_trees:
        n_trees = min(LANES // n_rows, plan.n_trees - first)
        walk(plan, rows, start, n_rows, first, n_trees, reached)
        for row in range(n_rows):
            totals = scratch.totals + row * plan.width
            if plan.median:
                totals = scratch.votes + row * plan.n_votes + first
                for tree in range(n_trees):
                    totals[tree] = values[~reached[row * n_trees + tree]]
            elif n == 1:
                total = totals[0]
                for tree in range(n_trees):
                    total += values[~reached[row * n_trees + tree]]
                totals[0] = total
            else:
                for tree in range(n_trees):
                    leaf = values + ~reached[row * n_trees + tree] * n
                    for k in range(n):
                        totals[k] += leaf[k]
        first += n_trees
    if plan.median:
        for row in range(n_rows):
            scratch.totals[row] = median(plan, scratch.votes + row * plan.n_votes)


cdef void spread_totals(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, Scratch *scratch
) noexcept nogil:
    """Walk sparse rows as dense ones, which saves a search at every split."""
    cdef Py_ssize_t row, width = plan.n_features
    cdef Rows dense = Rows(<const char *> scratch.cells, False, 8 * width, 8, NULL, NULL)
    cdef int64_t position
    for row in range(n_rows):
        for position in range(rows.indptr[start + row], rows.indptr[start + row + 1]):
            scratch.cells[row * width + rows.indices[position]] = stored(rows, position)
    walked_totals(plan, &dense, 0, n_rows, scratch)
    for row in range(n_rows):
        for position in range(rows.indptr[start + row], rows.indptr[start + row + 1]):
            scratch.cells[row * width + rows.indices[position]] = 0


# ---- Step functions: stumps, a row at a time ----

cdef inline double stepped_total(
    const Plan *plan, const char *row, Py_ssize_t stride, bint single
) noexcept nogil:
    cdef const Column *column = plan.columns
    cdef const Column *end = column + plan.n_columns
    cdef double total = 0
    while column < end:
        total += column.steps[code_of(column, read(row + column.feature * stride, single))]
        column += 1
    return total


cdef inline double single_total(const Plan *plan, const Rows *rows, Py_ssize_t row) noexcept nogil:
    """For one output."""
    cdef const char *data = rows.data + row * rows.row_stride
    cdef Py_ssize_t stride = rows.column_stride
    if plan.quads and vector_level():
        return plan.quad_base + WIDE_LOOPS.quads(
            plan.quads, plan.quad_features, plan.n_rising, plan.n_quads, data, stride, rows.single
        )
    if rows.single:
        return stepped_total(plan, data, stride, True)
    return stepped_total(plan, data, stride, False)


cdef void stepped_totals(
    const Plan *plan, const Rows *rows, Py_ssize_t row, double *totals
) noexcept nogil:
    cdef const char *data = rows.data + row * rows.row_stride
    cdef const Column *column
    cdef const double *step
    cdef Py_ssize_t c, k, width = plan.width, stride = rows.column_stride
    if width == 1:
        totals[0] = single_total(plan, rows, row)
        return
    memset(totals, 0, width * sizeof(double))
    for c in range(plan.n_columns):
        column = plan.columns + c
        step = column.steps + width * code_of(
            column, read(data + column.feature * stride, rows.single)
        )
        for k in range(width):
            totals[k] += step[k]


cdef void sparse_totals(
    const Plan *plan, const Rows *rows, Py_ssize_t row, double *totals
) noexcept nogil:
    """Correct an empty row's totals for each stored value."""
    cdef const int32_t *first
    cdef const Column *column
    cdef const double *step
    cdef const double *empty_step
    cdef Py_ssize_t c, k, width = plan.width
    cdef int64_t position
    memcpy(totals, plan.at_zero, width * sizeof(double))
    for position in range(rows.indptr[row], rows.indptr[row + 1]):
        first = plan.first_column + rows.indices[position]
        for c in range(first[0], first[1]):
            column = plan.columns + c
            step = column.steps + width * code_of(column, stored(rows, position))
            empty_step = column.steps + width * column.at_zero
            for k in range(width):
                totals[k] += step[k] - empty_step[k]


# ---- Tables: a block of rows at a time ----

cdef inline void gather(
    const char *cell, Py_ssize_t stride, bint single, Py_ssize_t n_rows, float *out
) noexcept nogil:
    cdef Py_ssize_t row
    memset(out + n_rows, 0, (BLOCK - n_rows) * sizeof(float))
    if single:
        for row in range(n_rows):
            out[row] = (<const float *> (cell + row * stride))[0]
    elif stride == sizeof(double):
        for row in range(n_rows):
            out[row] = <float> (<const double *> cell)[row]
    else:
        for row in range(n_rows):
            out[row] = <float> (<const double *> (cell + row * stride))[0]


cdef void dense_codes(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, Py_ssize_t n_ahead,
    Scratch *scratch,
) noexcept nogil:
    """Fill ``codes[column, row]``, and meanwhile fetch the ``n_ahead`` rows that come next."""
    cdef const Loops *vector = loops()
    cdef uint8_t *codes = scratch.codes
    cdef float *held = scratch.floats  # the features from ``first`` to before ``stop``
    cdef Py_ssize_t c, row, first = 0, stop = 0, stride = rows.row_stride
    cdef Py_ssize_t itemsize = 4 if rows.single else 8
    cdef bint by_row = rows.column_stride == itemsize and plan.n_features >= 4
    cdef const char *block = rows.data + start * stride
    cdef const char *cell
    cdef const float *x
    cdef Column column
    # Reading by column hides the order of the rows from the processor's own prefetcher.
    cdef Py_ssize_t fetched = 0, share = 0
    if by_row and 0 < stride <= min(64 * plan.n_columns, 2048):
        share = n_ahead * stride // plan.n_columns
    for c in range(plan.n_columns):
        column = plan.columns[c]
        cell = block + column.feature * rows.column_stride
        while fetched < (c + 1) * share:
            prefetch(block + BLOCK * stride + fetched)
            fetched += 64
        if column.levels == 0 or (column.needs_double and not rows.single):
            for row in range(n_rows):
                codes[row] = <uint8_t> code_of(&column, read(cell + row * stride, rows.single))
        else:
            if column.feature >= stop:
                first, stop = column.feature, column.feature + 1
                if n_rows == BLOCK and rows.single and stride == sizeof(float):
                    held = <float *> cell
                elif n_rows == BLOCK and by_row:
                    first = min(first, plan.n_features - 4)
                    stop = first + 4
                    vector.transpose(block + first * itemsize, stride, rows.single, held)
                else:
                    gather(cell, stride, rows.single, n_rows, held)
            x = held + (column.feature - first) * BLOCK
            vector.rank(x, column.cuts, column.n_cuts, column.missing, codes)
        codes += BLOCK


cdef void sparse_codes(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, uint8_t *codes
) noexcept nogil:
    cdef const int32_t *first
    cdef Py_ssize_t c, row
    cdef int64_t position
    for c in range(plan.n_columns):
        memset(codes + c * BLOCK, plan.columns[c].at_zero, BLOCK)
    for row in range(n_rows):
        for position in range(rows.indptr[start + row], rows.indptr[start + row + 1]):
            first = plan.first_column + rows.indices[position]
            for c in range(first[0], first[1]):
                codes[c * BLOCK + row] = <uint8_t> code_of(plan.columns + c, stored(rows, position))


cdef inline void fill_codes(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, Py_ssize_t stop,
    Scratch *scratch,
) noexcept nogil:
    if rows.indptr:
        sparse_codes(plan, rows, start, n_rows, scratch.codes)
    else:
        dense_codes(plan, rows, start, n_rows, min(n_rows, stop - start - n_rows), scratch)


cdef void tabled_sums(const Plan *plan, int n_rows, Scratch *scratch) noexcept nogil:
    cdef uint8_t[4][BLOCK] picks
    cdef uint8_t[BLOCK] leaves
    cdef const double *tables[4]
    cdef const uint8_t *digits = leaves
    cdef const Loops *vector = loops()
    cdef Part part
    cdef Py_ssize_t p, row, group = 0
    cdef bint fresh = True
    memset(scratch.totals, 0, n_rows * plan.width * sizeof(double))
    for p in range(plan.n_parts):
        part = plan.parts[p]
        if plan.form == ADDITIVE:
            digits = scratch.codes + p * BLOCK
        else:
            vector.sweep(scratch.codes, plan.tests + part.first_test, part.radix - 1, leaves)
        if fresh:
            memcpy(picks[group], digits, BLOCK)
        else:
            for row in range(BLOCK):
                picks[group][row] = <uint8_t> (picks[group][row] * part.radix + digits[row])
        fresh = part.table != NULL
        if fresh:
            tables[group] = part.table
            group = (group + 1) % 4
            if group == 0:
                vector.add(tables, picks[0], plan.width, n_rows, scratch.totals)
    if group:
        for p in range(group, 4):
            tables[p] = plan.zeros
            memset(picks[p], 0, BLOCK)
        vector.add(tables, picks[0], plan.width, n_rows, scratch.totals)


cdef void tabled_medians(const Plan *plan, Py_ssize_t n_rows, Scratch *scratch) noexcept nogil:
    cdef double[MEDIAN_ROWS] ranks
    cdef double *votes = scratch.votes
    cdef const double *table
    cdef const uint8_t *leaves
    cdef const Part *part
    cdef Py_ssize_t tree, group, first, row
    for tree in range(plan.n_trees):
        part = plan.parts + tree
        loops().sweep(
            scratch.codes, plan.tests + part.first_test, part.radix - 1,
            scratch.leaves + tree * BLOCK,
        )
    for group in range((n_rows + MEDIAN_ROWS - 1) // MEDIAN_ROWS):
        first = group * MEDIAN_ROWS
        for tree in range(plan.n_trees):
            table, leaves = plan.parts[tree].table, scratch.leaves + tree * BLOCK + first
            for row in range(MEDIAN_ROWS):
                votes[tree * MEDIAN_ROWS + row] = table[leaves[row]]
        loops().medians(votes, plan.weights, plan.n_trees, plan.half_weight, plan.top_bit, ranks)
        for row in range(min(<Py_ssize_t> MEDIAN_ROWS, n_rows - first)):
            scratch.totals[first + row] = plan.by_rank[<Py_ssize_t> ranks[row]]


cdef int predict_blocks(
    const Plan *plan, const Link *link, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows,
    int method, void *out,
) noexcept nogil:
    cdef double[STACK] stack
    cdef bint sparse = rows.indptr != NULL
    cdef bint stepped = plan.form == ADDITIVE and (sparse or n_rows < FEW_ROWS)
    cdef bint tabled = plan.form != WALKED and n_rows >= FEW_ROWS and not stepped
    cdef Py_ssize_t row, n, stop = start + n_rows
    cdef Py_ssize_t block = min(n_rows, MEDIAN_ROWS if plan.median and not tabled else BLOCK)
    cdef bint spread = sparse and not (stepped or tabled) and plan.n_features <= SPREAD_CELLS // 8
    if spread:
        block = min(block, SPREAD_CELLS // plan.n_features)
    cdef Py_ssize_t n_cells = spread * block * plan.n_features
    cdef Py_ssize_t n_totals = block * plan.width
    cdef Py_ssize_t n_votes = plan.n_votes * min(block, <Py_ssize_t> MEDIAN_ROWS)
    cdef Py_ssize_t n_floats = tabled * 4 * BLOCK, n_codes = tabled * plan.n_columns * BLOCK
    cdef Py_ssize_t n_leaves = tabled * plan.n_votes * BLOCK
    cdef Py_ssize_t n_doubles = n_votes + n_cells + n_totals
    cdef Py_ssize_t size = 8 * n_doubles + 4 * n_floats + n_codes + n_leaves + 64
    cdef char *memory = <char *> stack if size <= 8 * STACK else <char *> malloc(size)
    cdef Scratch scratch
    if memory == NULL:
        return -1
    scratch.codes = <uint8_t *> memory + (-<size_t> memory & 63)
    scratch.floats = <float *> (scratch.codes + n_codes)
    scratch.votes = <double *> (scratch.floats + n_floats)
    scratch.cells = scratch.votes + n_votes
    scratch.totals = scratch.cells + n_cells
    scratch.leaves = <uint8_t *> (scratch.totals + n_totals)
    if n_votes + n_cells:
        memset(scratch.votes, 0, 8 * (n_votes + n_cells))
    if tabled:
        memset(scratch.codes, 0, n_codes)

    while start < stop:
        n = min(block, stop - start)
        if tabled:
            fill_codes(plan, rows, start, n, stop, &scratch)
            if plan.median:
                tabled_medians(plan, n, &scratch)
            else:
                tabled_sums(plan, <int> n, &scratch)
        elif stepped:
            for row in range(n):
                if sparse:
                    sparse_totals(plan, rows, start + row, scratch.totals + row * plan.width)
                else:
                    stepped_totals(plan, rows, start + row, scratch.totals + row * plan.width)
        elif spread:
            spread_totals(plan, rows, start, n, &scratch)
        else:
            walked_totals(plan, rows, start, n, &scratch)
        apply_link(link, scratch.totals, plan.width, n, method, out)
        out = <double *> out + n * answers_per_row(link, method)
        start += n
    if memory != <char *> stack:
        free(memory)
    return 0


cdef int predict_rows(
    const Plan *plan, const Link *link, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows,
    int method, void *out,
) noexcept nogil:
    """Write the answers for ``n_rows`` rows from ``start`` on. Return -1 if memory runs out."""
    cdef double total
    if n_rows == 1 and plan.form == ADDITIVE and plan.width == 1 and not rows.indptr:
        total = single_total(plan, rows, start)
        apply_link(link, &total, 1, 1, method, out)
        return 0
    return predict_blocks(plan, link, rows, start, n_rows, method, out)


cdef int find_leaves(
    const Plan *plan, const Rows *rows, Py_ssize_t start, Py_ssize_t n_rows, Py_ssize_t first_tree,
    Py_ssize_t n_trees, int32_t *out, Py_ssize_t down, Py_ssize_t across,
) noexcept nogil:
    """Put rows of values in ``out[row * down + tree * across]``. Return -1 if memory runs out."""
    cdef bint tabled = plan.form == SWEPT and n_rows >= FEW_ROWS and plan.n_columns <= 8 * n_trees
    cdef int32_t[LANES] reached
    cdef uint8_t[BLOCK] numbers
    cdef float[4 * BLOCK] floats
    cdef const int32_t *leaves
    cdef const Part *part
    cdef Py_ssize_t stop = start + n_rows, n, tree, row
    cdef Scratch scratch
    scratch.floats, scratch.codes = floats, <uint8_t *> calloc(tabled * plan.n_columns + 1, BLOCK)
    if scratch.codes == NULL:
        return -1
    while start < stop:
        n = min(<Py_ssize_t> BLOCK, stop - start)
        if tabled:
            fill_codes(plan, rows, start, n, stop, &scratch)
        for tree in range(n_trees if tabled else 0):
            part = plan.parts + first_tree + tree
            leaves = plan.swept_leaves + part.first_test + first_tree + tree
            loops().sweep(scratch.codes, plan.tests + part.first_test, part.radix - 1, numbers)
            for row in range(n):
                out[row * down + tree * across] = leaves[numbers[row]]
        for tree in range(0 if tabled else n_trees):
            walk(plan, rows, start, n, first_tree + tree, 1, reached)
            for row in range(n):
                out[row * down + tree * across] = ~reached[row]
        start, out = start + n, out + n * down
    free(scratch.codes)
    return 0
