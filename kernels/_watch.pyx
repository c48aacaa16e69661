"""Runs one rule over tracks: over fresh points live, and over packed blocks in a search."""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdlib cimport free
from libc.string cimport memmove

include "track_point.pxi"
include "track_shapes.pxi"
include "track_ground.pxi"
include "track_segments.pxi"
include "track_state.pxi"
include "track_rules.pxi"

cdef extern from *:
    """
    #ifdef __GNUC__
    #define WL_PREFETCH(memory) __builtin_prefetch(memory)
    #else
    #define WL_PREFETCH(memory)
    #endif
    """
    void prefetch "WL_PREFETCH"(const void* memory) noexcept nogil

cdef enum:
    LOOK_AHEAD = 64  # pieces whose data is asked for before the first of them is unpacked

# Running sums of flagged cells, so that four look-ups tell whether any rectangle holds one.
ctypedef uint16_t Sums[CELLS + 1][CELLS + 1]


cdef Shape shape_of(const double[:, ::1] corners) noexcept:
    cdef Shape shape = Shape(<const Place*>&corners[0, 0], corners.shape[0] - 1, Place(GRID, GRID), Place(0, 0))
    cdef int index
    for index in range(shape.edges + 1):
        shape.low = Place(min(shape.low.x, corners[index, 0]), min(shape.low.y, corners[index, 1]))
        shape.high = Place(max(shape.high.x, corners[index, 0]), max(shape.high.y, corners[index, 1]))
    return shape


cdef inline bint touches(const Sums sums, const Segment* segment) noexcept nogil:
    cdef int left = segment.left % CELLS, right = segment.right % CELLS + 1
    cdef int top = segment.top % CELLS, bottom = segment.bottom % CELLS + 1
    return sums[bottom][right] + sums[top][left] != sums[top][right] + sums[bottom][left]


cdef inline void add_cell(Sums sums, int row, int column, bint flagged) noexcept nogil:
    sums[row + 1][column + 1] = flagged + sums[row][column + 1] + sums[row + 1][column] - sums[row][column]


cdef class Watcher:
    cdef Rule rule
    cdef Marks marks
    cdef Watch* watches  # of the tracks that may get more points
    cdef Py_ssize_t watch_count, watch_room, cursor
    cdef object arrays
    cdef Sums near  # cells in which something can begin
    cdef Sums edge  # cells in which a visit can end
    cdef readonly uint64_t first_cells, last_cells  # a track that the rule reports touches one of each, of 8 x 8

    def __init__(self, int kind, int wanted, shape, target, arrow, double reach, int64_t duration, filter, grounds):
        self.arrays = shape, target, grounds
        self.rule.kind, self.rule.wanted, self.rule.reach, self.rule.duration = <Kind>kind, wanted, reach, duration
        self.rule.shape, self.rule.target = shape_of(shape), shape_of(target)
        self.rule.arrow = Place(arrow[0], arrow[1])
        self.rule.filter = filter
        self.rule.grounds, self.rule.ground_count = <const Ground*>address(grounds), len(grounds)

    def __dealloc__(self):
        free(self.marks.items)
        free(self.watches)

    def set_labels(self, bytes passing):
        memcpy(self.rule.labels, <const char*>passing, 256)

    cdef void follow(self, Watch* watch, const Point* points, int count) noexcept nogil:
        # Always reached through the method table: two inlined copies could round differently.
        cdef int index
        for index in range(count):
            watch_point(&self.rule, watch, &points[index], &self.marks)

    cdef Watch* watch_of(self, int64_t track) noexcept nogil:
        # Frame after frame the tracks come in the same order, so the search starts at the last one found.
        cdef Watch* watches
        for _ in range(self.watch_count):
            if self.cursor >= self.watch_count:
                self.cursor = 0
            if self.watches[self.cursor].track == track:
                return &self.watches[self.cursor]
            self.cursor += 1
        if self.watch_count == self.watch_room:
            watches = <Watch*>realloc(self.watches, (self.watch_room * 2 + 16) * sizeof(Watch))
            if watches == NULL:
                self.marks.exhausted = True
                return NULL
            self.watches, self.watch_room = watches, self.watch_room * 2 + 16
        self.cursor = self.watch_count
        self.watch_count += 1
        begin(&self.watches[self.cursor], track)
        return &self.watches[self.cursor]

    cdef void forget(self, Watch* watch) noexcept nogil:
        self.watch_count -= 1
        memmove(watch, watch + 1, (self.watches + self.watch_count - watch) * sizeof(Watch))

    cdef void feed_rows(self, const Point* points, Py_ssize_t count) noexcept nogil:
        cdef Watch* watch
        cdef Py_ssize_t index
        for index in range(count):
            watch = self.watch_of(points[index].track)
            if watch == NULL:
                return
            if points[index].look.flags & ENDS:
                watch_end(&self.rule, watch, points[index].known, &self.marks)
                self.forget(watch)
            else:
                self.follow(watch, &points[index], 1)

    def feed(self, points_array):
        cdef const Point* points = <const Point*>address(points_array)
        cdef Py_ssize_t count = len(points_array)
        if count < 1000:  # getting the GIL back could take a camera's thread far longer than the work
            self.feed_rows(points, count)
        else:
            with nogil:
                self.feed_rows(points, count)
        return self.marks.count + self.marks.exhausted

    def take(self):
        if self.marks.exhausted:
            raise MemoryError
        taken = PyByteArray_FromStringAndSize(<const char*>self.marks.items, self.marks.count * sizeof(Mark))
        self.marks.count = 0
        return taken

    def undecided_since(self):
        cdef int64_t earliest = NEVER
        cdef Py_ssize_t index
        for index in range(self.watch_count):
            earliest = min(earliest, undecided_since(&self.watches[index]))
        return earliest

    def map_cells(self):
        cdef const Rule* rule = &self.rule
        cdef double size = GRID // CELLS, radius = 0.75 * size  # a little over half a cell's diagonal
        cdef bint on_edge, first, last
        cdef Place middle
        cdef int row, column
        for row in range(CELLS):
            for column in range(CELLS):
                middle = Place((column + 0.5) * size, (row + 0.5) * size)
                on_edge = rule.kind != PATH and not is_clear(&rule.shape, middle, radius)
                first = last = on_edge or (rule.kind not in (LINE, PATH) and contains(&rule.shape, middle))
                if rule.kind == ROUTE:
                    last = not is_clear(&rule.target, middle, radius) or contains(&rule.target, middle)
                elif rule.kind == PATH:
                    first = distance(middle, rule.shape.corners[0]) <= rule.reach + radius
                    last = distance(middle, rule.shape.corners[rule.shape.edges]) <= rule.reach + radius
                add_cell(self.edge, row, column, on_edge)
                add_cell(self.near, row, column, first or (last and rule.kind == ROUTE))
                self.first_cells |= <uint64_t>first << (row // 8 * 8 + column // 8)
                self.last_cells |= <uint64_t>last << (row // 8 * 8 + column // 8)

    cdef inline bint can_skip(self, const Watch* watch, const Segment* segment) noexcept nogil:
        """Whether the segment would change nothing but the last point."""
        if self.rule.filter.needs_speed or watch.net or watch.reached or watch.target.phase != OUTSIDE:
            return False
        if watch.visit.phase == OUTSIDE:
            return not touches(self.near, segment)
        return (
            watch.visit.phase == INSIDE and watch.visit.within and watch.reported
            and self.rule.kind in (ZONE, LOITERING) and not touches(self.edge, segment)
        )

    cdef bint scan_piece(self, const Block* block, Py_ssize_t index, Watch* watch, bint whole) noexcept nogil:
        """Returns False if the block is damaged."""
        cdef const Piece* piece = &block.pieces[index]
        cdef Point points[SEGMENT_POINTS + 1]
        cdef uint32_t segment, first = first_segment(block, index)
        cdef bint skipped = False, needed
        cdef int count
        for segment in range(first, piece.segments_end):
            # The index knows nothing of the steps to other blocks, and a track that ends inside leaves at its end.
            needed = not whole and segment == first
            if segment + 1 == piece.segments_end:
                needed = not whole or (watch.visit.phase == INSIDE and self.rule.wanted & LEAVE)
            if not needed and self.can_skip(watch, &block.segments[segment]):
                skipped = True
                continue
            count = unpack(block, segment, piece.track, points)
            if count < 0:
                return False
            if skipped:
                watch.last, watch.started, skipped = moment_of(&points[0]), True, False
                watch.armed |= self.rule.kind == LINE
            self.follow(watch, points + 1, count)
        if piece.end_known != STILL_OPEN:
            watch_end(&self.rule, watch, block.base_time + piece.end_known, &self.marks)
            if not whole:
                self.forget(watch)
        return True

    cdef bint scan_whole(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t chosen[LOOK_AHEAD]
        cdef Py_ssize_t index = 0, count, turn
        cdef const Piece* piece
        cdef uint32_t segment
        cdef bint near
        cdef Watch watch
        while index < block.piece_count:
            count = 0
            while index < block.piece_count and count < LOOK_AHEAD:
                piece, near = &block.pieces[index], False
                if piece.cells & self.first_cells and piece.cells & self.last_cells:
                    for segment in range(first_segment(block, index), piece.segments_end):
                        if touches(self.near, &block.segments[segment]):
                            near = True
                            prefetch(block.data + block.segments[segment].offset)
                            prefetch(block.data + block.segments[segment].offset + 64)
                chosen[count] = index
                count += near
                index += 1
            for turn in range(count):
                begin(&watch, block.pieces[chosen[turn]].track)
                if not self.scan_piece(block, chosen[turn], &watch, True):
                    return False
        return True

    cdef bint scan_cut(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t index
        cdef Watch* watch
        for index in range(block.piece_count):
            watch = self.watch_of(block.pieces[index].track)
            if watch != NULL and not self.scan_piece(block, index, watch, False):
                return False
        return True

    def scan(self, bytes packed, bint whole):
        cdef Block block = opened(packed)
        cdef bint sound
        with nogil:
            sound = self.scan_whole(&block) if whole else self.scan_cut(&block)
        if not sound:
            raise ValueError("a block of tracks is damaged")
        return self.marks.count + self.marks.exhausted
