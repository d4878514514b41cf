"""What scans have learnt of the bins, which spares scanning them again.

As a threshold moves through a bin, the left side's sums stay near the straight line between its
edges: far nearer than its box allows. Late in a fit, a split takes only a few rows off a large
node, and a round changes few weights by much. So the path is almost the same in the child, and in
the next tree's root.
"""

cimport cython
from libc.stdlib cimport free

from .contest cimport Worker, floor_of, lay_out
from .cpu cimport vector_level
from .gain cimport Sweep, Target, box_reaches, evaluate, has_two_classes
from .histogram cimport Histograms
from .reweight cimport Reweighter
from .scan cimport SHORT, Stray
from .state cimport LANES, Rows, reserve
from .sweep cimport OpenBin, lower_edge, upper_edge

from ..buffers import TOLERANCE

cdef extern from "cpu.h" nogil:
    """
    ADA_WIDEN(ada_wear)
    """
    void wear_at "ada_wear_at"(int level, void *plane)

cdef struct Reweighted:
    # One plane of a block. Each row's factor was from `least` to `most`, but for changes
    # in each bin of up to `error`, and of its `outliers`.
    const double *sums
    const double *outliers
    double *last_sums
    double *strays
    Py_ssize_t cells
    double least, most, error
    bint has_outliers

cdef double tolerance = TOLERANCE


cdef inline void wear "ada_wear"(void *plane) noexcept nogil:
    """If a bin has `over` more than the least factor would leave, and `under` less than the most,
    then the weight below any threshold has moved by at most 1 / (1 / over + 1 / under)."""
    cdef Reweighted p = (<Reweighted *>plane)[0]
    cdef double over, under, error, stray
    cdef Py_ssize_t i
    for i in range(p.cells):
        error = p.error + (p.outliers[i] if p.has_outliers else 0)
        over = max(p.sums[i] - p.least * p.last_sums[i], 0.0) + error
        under = max(p.most * p.last_sums[i] - p.sums[i], 0.0) + error
        stray = p.strays[i] + (over * under + error * (over + under)) / (
            (over + under) * max(p.sums[i] - error, 1e-100)
        )
        p.strays[i], p.last_sums[i] = stray if stray < 1 else 1, p.sums[i]


cdef inline size_t path_size(const Rows *rows) noexcept nogil:
    return sizeof(Path) + rows.n_channels * sizeof(Stray)


cdef inline double bend_of(
    const Stray *strays, const double *lower, const double *upper
) noexcept nogil:
    """The most by which one of two classes' shares of the bin can get ahead of the other's."""
    cdef double bend = 0, own
    cdef int plane
    for plane in range(2):
        own = upper[plane] - lower[plane]
        bend += (strays[plane].most + max(strays[plane].whole - own, 0.0)) / max(own, 1e-100)
    return min(bend, 1.0)


cdef int ends_reach(
    Worker *w, const Target *t, const Stray *strays, const double *lower, const double *upper
) except -1 nogil:
    """The path lies between a small box at each edge, and a convex gain is greatest in those."""
    cdef Target boxed = t[0]
    cdef double *corners
    cdef double most, lost
    cdef int plane
    cdef Sweep s
    boxed.slopes = NULL  # which hold for the rows, and not for all of a box
    lay_out(&s, &w.coarse, &boxed, 4, 2)
    for plane in range(t.n_channels):
        corners, most = s.left + plane * s.pitch, strays[plane].most
        lost = max(strays[plane].whole - (upper[plane] - lower[plane]), 0.0)
        corners[0], corners[2] = lower[plane] - most - lost, lower[plane] + most
        corners[1], corners[3] = upper[plane] - most, upper[plane] + most + lost
        if corners[0] < 0 or corners[3] > t.total[plane] or corners[2] > upper[plane]:
            corners[0] = corners[1] = lower[plane]
            corners[2] = corners[3] = upper[plane]
    s.bounded, s.floor = True, floor_of(w, t)
    evaluate(&s)
    return max(s.bound[0], s.bound[1]) >= s.floor - t.tolerance


@cython.final
cdef class Paths:
    def __init__(self, Histograms histograms):
        self.histograms = histograms
        self.data, self.rows = &histograms.partition.data, &histograms.partition.rows

    def __dealloc__(self):
        free(self.of_nodes.data)
        free(self.root_sums.data)
        free(self.root_strays.data)
        free(self.stamps.data)

    cdef int begin(self, bint deeper) except -1:
        """Call this before each search."""
        cdef Reweighter reweighter = self.histograms.reweighter
        cdef size_t size = self.data.n_codes * path_size(self.rows)
        cdef int channel
        # Short bins are as soon scanned, and their paths would outgrow the data.
        if not self.data.exact or size > 2 * <size_t>self.data.n_rows:
            return 0
        self.deeper = deeper
        if deeper:
            reserve(&self.of_nodes, self.data.n_features * size)
        if self.tree == reweighter.partition.trees:
            return 0
        self.tree = reweighter.partition.trees
        self.follows_root = (
            reweighter.count == self.n_reweighted + 1 and reweighter.partition.is_whole
            and self.data.n_rows > SHORT * self.histograms.most_cells // LANES
        )
        self.n_given += reweighter.replaces
        self.stamp += 1 if self.follows_root and self.n_given == reweighter.partition.n_given else 2
        self.n_reweighted, self.n_given = reweighter.count, reweighter.partition.n_given
        self.last_weight, self.root_weight = self.root_weight, 0
        for channel in range(self.rows.n_channels):
            self.root_weight += self.rows.stats[channel]
        if self.follows_root:
            reserve(&self.root_sums, self.histograms.size * sizeof(double))
            reserve(&self.root_strays, self.histograms.size * sizeof(double))
            reserve(&self.stamps, self.data.n_blocks * sizeof(Py_ssize_t))
        return 0

    cdef int follow_root(self, Worker *w, int block, const double *histogram) except -1 nogil:
        """Allow for the reweighting since the last tree, given a block of the root's histogram."""
        cdef Py_ssize_t *stamps = <Py_ssize_t *>self.stamps.data
        cdef Py_ssize_t start = (<Py_ssize_t *>self.histograms.block_start.data)[block], i
        cdef const double *outliers = histogram
        cdef int channel
        cdef Reweighted p
        if not self.follows_root or stamps[block] == self.stamp:
            return 0
        p.cells = self.data.block_bins[block] * LANES
        p.has_outliers = self.histograms.reweighter.has_outliers
        if p.has_outliers:
            outliers = self.histograms.of_changes(block, &w.histograms)
        for channel in range(self.rows.n_channels):
            p.sums, p.outliers = histogram + channel * p.cells, outliers + channel * p.cells
            p.last_sums = <double *>self.root_sums.data + start + channel * p.cells
            p.strays = <double *>self.root_strays.data + start + channel * p.cells
            p.least = self.histograms.reweighter.lowest[channel]
            p.most = self.histograms.reweighter.highest[channel]
            # Both histograms are rounded, and any row may have been raised to the floor.
            p.error = tolerance * (self.root_weight + p.most * self.last_weight)
            p.error += self.data.n_rows * self.histograms.reweighter.floor
            if stamps[block] == self.stamp - 1 and self.rows.stats[channel] > 0:
                wear_at(vector_level(), &p)
                continue
            for i in range(p.cells):
                p.strays[i], p.last_sums[i] = 1, p.sums[i] if self.rows.stats[channel] > 0 else 0
        stamps[block] = self.stamp
        return 0

    cdef Path *path_of(self, const OpenBin *found) noexcept nogil:
        cdef Py_ssize_t index = <Py_ssize_t>found.feature * self.data.n_codes + found.code
        return <Path *>(self.of_nodes.data + index * path_size(self.rows))

    cdef Py_ssize_t root_cell(self, const OpenBin *found, Py_ssize_t *pitch) noexcept nogil:
        """The bin's cell in the first channel's plane; -1 if the root isn't followed there."""
        cdef Py_ssize_t lane = self.data.feature_lane[found.feature], block = lane // LANES
        if not self.follows_root or (<Py_ssize_t *>self.stamps.data)[block] != self.stamp:
            return -1
        pitch[0] = self.data.block_bins[block] * LANES
        return (
            (<Py_ssize_t *>self.histograms.block_start.data)[block]
            + found.code * LANES + lane % LANES
        )

    cdef bint is_heaviest(self, const OpenBin *found) noexcept nogil:
        """A bin has one path, which should be that of the node with most of its weight."""
        return self.deeper and (
            self.path_of(found).tree != self.tree or 2 * found.weight > self.path_of(found).weight
        )

    cdef bint wants(self, const Target *t, const OpenBin *found) noexcept nogil:
        return t.node == 0 and self.follows_root or self.is_heaviest(found)

    cdef void note(self, const Target *t, const OpenBin *found, const Stray *strays) noexcept nogil:
        """Keep a scan's strays, one for each of the target's planes."""
        cdef Py_ssize_t pitch = 0, cell = self.root_cell(found, &pitch)
        cdef double *shares = <double *>self.root_strays.data
        cdef int plane
        for plane in range(t.n_channels if t.node == 0 and cell >= 0 else 0):
            shares[cell + t.channel[plane] * pitch] = min(
                strays[plane].most / max(strays[plane].whole - t.least_side, 1e-100), 1.0
            )
        if self.is_heaviest(found):
            self.path_of(found)[0] = Path(self.tree, t.node, found.weight)
            for plane in range(t.n_channels):
                (<Stray *>(self.path_of(found) + 1))[t.channel[plane]] = strays[plane]

    cdef bint recall(self, const Target *t, const OpenBin *found, Stray *strays) noexcept nogil:
        """Fill in the strays of an ancestor or of the root, if they are likely to be of use."""
        cdef const Path *path = NULL if self.of_nodes.data == NULL else self.path_of(found)
        cdef Py_ssize_t node = t.node, pitch = 0, cell, at
        cdef double whole, spare = 0
        cdef int plane
        if path != NULL and path.tree == self.tree and 2 * found.weight > path.weight:
            while node > path.node:
                node = self.rows.nodes[node].parent
            if node == path.node:
                for plane in range(t.n_channels):
                    strays[plane] = (<const Stray *>(path + 1))[t.channel[plane]]
                return True
        cell = self.root_cell(found, &pitch)
        for plane in range(t.n_channels if cell >= 0 else 0):
            at = cell + t.channel[plane] * pitch
            whole = (<double *>self.root_sums.data)[at]
            strays[plane] = Stray(
                whole, whole * (<double *>self.root_strays.data)[at] + tolerance * self.root_weight
            )
            spare += 2 * (upper_edge(found, t)[plane] - lower_edge(found)[plane])
            spare -= whole + strays[plane].most
        return spare > 0

    cdef int may_reach(self, Worker *w, const OpenBin *found) except -1 nogil:
        """The dearer tests of a bin, which wait until every edge has raised the floor."""
        cdef const Target *t = w.targets + found.target
        cdef const double *lower = lower_edge(found)
        cdef const double *upper = upper_edge(found, t)
        cdef double floor = floor_of(w, t) - t.tolerance, bend = 1
        cdef const double *shares = <const double *>self.root_strays.data
        cdef Py_ssize_t pitch = 0, cell
        if has_two_classes(t) and t.node == 0:  # the commonest case, whose shares need no division
            cell = self.root_cell(found, &pitch)
            if cell >= 0:
                bend = shares[cell + t.channel[0] * pitch] + shares[cell + t.channel[1] * pitch]
            return box_reaches(t, lower, upper, bend, floor)
        if has_two_classes(t) and not box_reaches(t, lower, upper, 1, floor):
            return False
        cdef Stray *strays = <Stray *>reserve(&w.strays, t.n_channels * sizeof(Stray))
        if not self.recall(t, found, strays):
            return True
        if has_two_classes(t):
            return box_reaches(t, lower, upper, bend_of(strays, lower, upper), floor)
        return ends_reach(w, t, strays, lower, upper)
