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
    #define WL_ONE_COPY __attribute__((flatten, noinline)) void
    #else
    #define WL_ONE_COPY void
    #define WL_PREFETCH(memory)
    #endif
    """
    ctypedef void one_copy "WL_ONE_COPY"
    void prefetch "WL_PREFETCH"(const void* memory) noexcept nogil


cdef one_copy follow(const Rule* rule, Watch* watch, const Point* point, Marks* marks) noexcept nogil:
    # Live and search run the same instructions: two inlined copies could round differently.
    watch_point(rule, watch, point, marks)


include "track_scan.pxi"


cdef Shape shape_of(const double[:, ::1] corners) noexcept:
    cdef Shape shape = Shape(<const Place*>&corners[0, 0], corners.shape[0] - 1, Place(GRID, GRID), Place(0, 0))
    cdef int index
    for index in range(shape.edges + 1):
        shape.low = Place(min(shape.low.x, corners[index, 0]), min(shape.low.y, corners[index, 1]))
        shape.high = Place(max(shape.high.x, corners[index, 0]), max(shape.high.y, corners[index, 1]))
    return shape


cdef class Watcher:
    cdef Rule rule
    cdef Marks marks
    cdef Watch* watches  # of the tracks that may get more points
    cdef Py_ssize_t watch_count, watch_room, cursor
    cdef object arrays, openings
    cdef Maps maps
    cdef bint mapped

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

    def set_openings(self, times_array):
        self.openings = times_array
        self.rule.openings, self.rule.opening_count = <const int64_t*>address(times_array), len(times_array)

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
                watch_end(&self.rule, watch, points[index].known, points[index].look.flags, &self.marks)
                self.forget(watch)
            else:
                follow(&self.rule, watch, &points[index], &self.marks)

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

    cdef Maps* mapped_cells(self) noexcept:
        if not self.mapped:
            map_cells(&self.rule, &self.maps)
            self.mapped = True
        return &self.maps

    def may_mark(self, uint64_t cells):
        return cells & self.mapped_cells().first_cells != 0 and cells & self.maps.last_cells != 0

    cdef void scan_cut(self, Scan* scan) noexcept nogil:
        cdef Py_ssize_t index
        cdef Watch* watch
        for index in range(scan.block.piece_count):
            watch = self.watch_of(scan.block.pieces[index].track)
            if watch == NULL:
                return
            scan_piece(scan, index, watch, False)
            if scan.block.pieces[index].end_known != STILL_OPEN:
                self.forget(watch)

    def scan(self, bytes packed, bint whole):
        cdef Scan scan = Scan(&self.rule, self.mapped_cells(), &self.marks, opened(packed), False)
        if not whole and len(packed) < 4000:
            self.scan_cut(&scan)
        else:
            with nogil:
                if whole:
                    scan_whole(&scan)
                else:
                    self.scan_cut(&scan)
        if scan.damaged:
            raise ValueError("a block of tracks is damaged")
        return self.marks.count + self.marks.exhausted
