# One thread's share of a search: its scratch, and the splits that may yet win.
#
# A split contends while its gain is within the tolerance of its node's best so far. The winner is
# picked from all threads' contenders at the end, so the order of the search can't change it.

from libc.stdint cimport uint64_t
from libc.stdlib cimport free

from .gain cimport Sweep, Target, evaluate
from .rounded cimport Rounding
from .state cimport LANES, Buffer, Data, Rows, aligned, append, reserve

cdef enum:
    MOST_TARGETS = 254  # nodes searched at once: pairs, whose marks are bytes above 0

cdef enum Missing:
    NONE_MISSING, MISSING_RIGHT, MISSING_LEFT

cdef struct Contender:
    double gain
    double position  # at or above the left side's values, and below the right side's
    int target, feature
    Missing missing
    bint missing_left
    size_t bits  # of a category set, in Worker.bits

cdef struct Worker:
    const Data *data
    const Rows *rows
    const Target *targets
    const Rounding *rounding
    double n_exact  # rows summed again, as their rounded values could not rule a bin out
    Py_ssize_t n_sorted  # rows of rough runs, since it was last cleared
    double best[MOST_TARGETS]
    Buffer contenders, bits, bins
    Buffer histograms, rounded, window, coarse, fine, entries, run, sums, categories, tallies
    Buffer strays
    Buffer by_value  # a sum for each of a row's values


cdef inline void free_worker(Worker *w) noexcept nogil:
    free(w.contenders.data)
    free(w.bits.data)
    free(w.bins.data)
    free(w.histograms.data)
    free(w.rounded.data)
    free(w.window.data)
    free(w.coarse.data)
    free(w.fine.data)
    free(w.entries.data)
    free(w.run.data)
    free(w.sums.data)
    free(w.categories.data)
    free(w.tallies.data)
    free(w.strays.data)
    free(w.by_value.data)


cdef inline double floor_of(const Worker *w, const Target *t) noexcept nogil:
    return w.best[t - w.targets] - t.tolerance


cdef inline int lay_out(
    Sweep *s, Buffer *buffer, const Target *t, Py_ssize_t count, Py_ssize_t stride
) except -1 nogil:
    """Point a sweep at room for up to `count` splits."""
    s.target, s.count, s.stride, s.slack = t, count, stride, NULL
    s.pitch = (count // LANES + 1) * LANES
    s.gain = aligned(<double *>reserve(buffer, (t.n_planes + 5) * s.pitch * sizeof(double) + 64))
    s.bound = s.gain + s.pitch
    s.weight = s.bound + s.pitch
    s.left_score = s.weight + s.pitch
    s.right_score = s.left_score + s.pitch
    s.left = s.right_score + s.pitch
    return 0


cdef inline void score(const Worker *w, Sweep *s, bint bounded) noexcept nogil:
    s.bounded, s.floor = bounded, floor_of(w, s.target)
    evaluate(s)


cdef inline bint is_valid(const Sweep *s, Py_ssize_t i, double missing_left) noexcept nogil:
    """Whether both sides have weight and enough rows, the left besides its missing values."""
    cdef const Target *t = s.target
    cdef double count
    if s.weight[i] - missing_left <= t.least_side or t.weight - s.weight[i] <= t.least_side:
        return False
    if min(s.weight[i], t.weight - s.weight[i]) < t.min_weight:
        return False
    if t.n_planes == t.n_channels:
        return True
    count = s.left[t.n_channels * s.pitch + i]
    return count >= t.min_rows and t.total[t.n_channels] - count >= t.min_rows


cdef inline bint is_heavier(const Target *t, double weight, double whole) noexcept nogil:
    return weight > whole / 2 + t.least_side


cdef inline Contender *offer(
    Worker *w, const Sweep *s, Py_ssize_t i, int feature, Missing missing, double position
) except NULL nogil:
    """Enter a valid split whose gain reaches the floor."""
    cdef const Target *t = s.target
    cdef int target = <int>(t - w.targets)
    cdef double gain = s.gain[i]
    cdef Contender *c = NULL
    if w.contenders.size:
        c = <Contender *>(w.contenders.data + w.contenders.size) - 1
        if c.target != target:
            c = NULL
        elif c.gain >= gain and c.feature == feature and c.missing == missing:
            if c.position <= position:
                return c
    if c == NULL or c.gain >= gain - t.tolerance:
        c = <Contender *>append(&w.contenders, sizeof(Contender))
    c.gain, c.position, c.target, c.feature, c.missing = gain, position, target, feature, missing
    c.missing_left = (
        is_heavier(t, s.weight[i], t.weight) if missing == NONE_MISSING else missing == MISSING_LEFT
    )
    w.best[target] = max(w.best[target], gain)
    return c


cdef inline uint64_t turn_of(uint64_t salt, int feature) noexcept nogil:
    """A feature's place in this round's order: SplitMix64's finaliser."""
    cdef uint64_t z = salt + <uint64_t>feature * 0x9E3779B97F4A7C15ULL
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ z >> 27) * 0x94D049BB133111EBULL
    return z ^ z >> 31


cdef inline bint precedes(const Contender *a, const Contender *b, uint64_t salt) noexcept nogil:
    if a.feature != b.feature:
        return turn_of(salt, a.feature) < turn_of(salt, b.feature)
    if a.missing != b.missing:
        return a.missing < b.missing
    return a.position < b.position or a.position == b.position and a.gain > b.gain
