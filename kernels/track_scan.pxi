# Runs a rule over a packed block. It decides nothing itself: it only leaves out points that would change nothing.

cdef enum:
    LOOK_AHEAD = 64  # pieces whose data is asked for before the first of them is unpacked
    STRIDE = 6  # steps that are first tested together


# Running sums of flagged cells, so that four look-ups tell whether a rectangle holds one.
cdef struct Sums:
    uint16_t above[CELLS + 1][CELLS + 1]  # and to the left


cdef struct Maps:
    Sums near  # cells in which something can begin
    Sums edge  # cells in which a visit can end
    uint64_t first_cells  # a track that the rule reports touches one of each of these, of 8 x 8
    uint64_t last_cells


cdef struct Scan:
    const Rule* rule
    Maps* maps
    Marks* marks
    Block block
    bint damaged


cdef inline void add_cell(Sums* sums, int row, int column, bint flagged) noexcept nogil:
    sums.above[row + 1][column + 1] = (
        flagged + sums.above[row][column + 1] + sums.above[row + 1][column] - sums.above[row][column]
    )


cdef void map_cells(const Rule* rule, Maps* maps) noexcept nogil:
    cdef double size = GRID // CELLS, radius = 0.71 * size  # just over half a cell's diagonal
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
            add_cell(&maps.edge, row, column, on_edge)
            add_cell(&maps.near, row, column, first or (last and rule.kind == ROUTE))
            maps.first_cells |= <uint64_t>first << (row // 8 * 8 + column // 8)
            maps.last_cells |= <uint64_t>last << (row // 8 * 8 + column // 8)


cdef inline bint touches(const Sums* sums, size_t left, size_t top, size_t right, size_t bottom) noexcept nogil:
    return (
        sums.above[bottom + 1][right + 1] + sums.above[top][left]
        != sums.above[top][right + 1] + sums.above[bottom + 1][left]
    )


cdef inline bint segment_touches(const Sums* sums, const Segment* at) noexcept nogil:
    return touches(sums, at.left % CELLS, at.top % CELLS, at.right % CELLS, at.bottom % CELLS)


cdef inline bint steps_touch(const Sums* sums, const Point* points, int count) noexcept nogil:
    cdef int index, left = points.x, right = points.x, top = points.y, bottom = points.y
    for index in range(1, count + 1):
        left, right = min(left, <int>points[index].x), max(right, <int>points[index].x)
        top, bottom = min(top, <int>points[index].y), max(bottom, <int>points[index].y)
    return touches(sums, cell_of(left), cell_of(top), cell_of(right), cell_of(bottom))


cdef inline int quiet_until(const Sums* sums, const Point* points, int index, int count) noexcept nogil:
    """The last point that is reached from points[index] without touching a flagged cell."""
    cdef int stop
    while index < count:
        if index + STRIDE <= count and not steps_touch(sums, points + index, STRIDE):
            index += STRIDE
            continue
        stop = min(index + STRIDE, count)
        while index < stop:
            if steps_touch(sums, points + index, 1):
                return index
            index += 1
    return index


cdef inline Sums* waking_cells(const Scan* scan, const Watch* watch, int64_t until) noexcept nogil:
    """Away from these cells, points up to that time change nothing but the last point. NULL if any may."""
    cdef const Rule* rule = scan.rule
    if rule.filter.needs_speed or watch.net or watch.reached or watch.target.phase != OUTSIDE:
        return NULL
    if watch.visit.phase == OUTSIDE:
        return &scan.maps.near
    if watch.visit.phase != INSIDE or not watch.visit.within or rule.kind in (STOPPED, ROUTE):
        return NULL
    if opening_after(rule, watch.last.time) <= until:
        return NULL
    if watch.reported or (rule.kind == LOITERING and until < watch.visit.entered.time + rule.duration):
        return &scan.maps.edge
    return NULL


cdef inline bint has_side(const Scan* scan, const Watch* watch) noexcept nogil:
    """Until a track has been clear of a line, a point that touches none of its cells may still be the first to be."""
    return watch.armed or scan.rule.kind != LINE


cdef inline void resume_at(Watch* watch, const Point* point) noexcept nogil:
    watch.last, watch.look, watch.started = moment_of(point), point.look, True


cdef inline void follow_from(Scan* scan, Watch* watch, const Point* points, int index, int count) noexcept nogil:
    cdef const Sums* cells
    while index < count:
        index += 1
        follow(scan.rule, watch, &points[index], scan.marks)
        cells = waking_cells(scan, watch, points[count].time)
        if index < count and cells != NULL and has_side(scan, watch) and not steps_touch(cells, points + index, 1):
            index = quiet_until(cells, points, index + 1, count)
            resume_at(watch, &points[index])


cdef inline void scan_piece(Scan* scan, Py_ssize_t index, Watch* watch, bint whole) noexcept nogil:
    cdef const Block* block = &scan.block
    cdef const Piece* piece = &block.pieces[index]
    cdef Point points[SEGMENT_POINTS + 1]
    cdef uint32_t segment, first = first_segment(block, index)
    cdef const Header* header
    cdef const Sums* cells
    cdef bint skipped = False, needed
    cdef int quiet
    for segment in range(first, piece.segments_end):
        # The index knows nothing of the steps to other blocks, and a track that ends inside leaves at its end.
        needed = not whole and segment == first
        if segment + 1 == piece.segments_end:
            needed = not whole or (watch.visit.phase == INSIDE and scan.rule.wanted & LEAVE)
        cells = NULL if needed else waking_cells(scan, watch, block.base_time + piece.last_time)
        if cells != NULL and not segment_touches(cells, &block.segments[segment]):
            skipped = watch.armed = True  # a segment's bounds include its dead band
            continue
        header = header_of(block, segment)
        if header == NULL:
            scan.damaged = True
            return
        unpack_places(header, points)
        quiet = quiet_until(cells, points, 0, header.count) if cells != NULL and has_side(scan, watch) else 0
        if quiet == header.count:
            skipped = True
            continue
        unpack_rest(header, block.base_time, points)
        if skipped or quiet:
            resume_at(watch, &points[quiet])
        skipped = False
        follow_from(scan, watch, points, quiet, header.count)
    if piece.end_known != STILL_OPEN:
        watch_end(scan.rule, watch, block.base_time + piece.end_known, piece.look.flags, scan.marks)


cdef inline bint comes_near(const Scan* scan, Py_ssize_t index) noexcept nogil:
    """Also asks the memory for the segments that will be unpacked."""
    cdef const Block* block = &scan.block
    cdef uint32_t segment
    cdef bint near = False, touched
    for segment in range(first_segment(block, index), block.pieces[index].segments_end):
        touched = segment_touches(&scan.maps.near, &block.segments[segment])
        near |= touched
        prefetch(block.data + touched * block.segments[segment].offset)
        prefetch(block.data + touched * block.segments[segment].offset + 64)
    return near


cdef vectorised scan_whole(Scan* scan) noexcept nogil:
    cdef const Piece* pieces = scan.block.pieces
    cdef Py_ssize_t chosen[LOOK_AHEAD]
    cdef Py_ssize_t index = 0, candidates, count, turn
    cdef Watch watch
    while index < scan.block.piece_count:
        candidates = count = 0
        while index < scan.block.piece_count and candidates < LOOK_AHEAD:
            chosen[candidates] = index
            candidates += (pieces[index].cells & scan.maps.first_cells != 0) & (
                pieces[index].cells & scan.maps.last_cells != 0
            )
            index += 1
        for turn in range(candidates):
            chosen[count] = chosen[turn]
            count += comes_near(scan, chosen[turn])
        for turn in range(count):
            begin(&watch, pieces[chosen[turn]].track)
            scan_piece(scan, chosen[turn], &watch, True)
