# A rule, what it remembers of one track, its filters, and the marks that it leaves.

from libc.stdlib cimport realloc

cdef enum:
    STAY_MS = 200  # a shorter visit to the other side is flicker
    LATE_LEAVE_MS = 1000  # lingering in the dead band moves a leave along, or it would hold occupancy back for ever
    SPEED_STEP_MS = 500  # speed is measured over one to two of these

cdef int64_t NEVER = 1LL << 62

cdef enum Kind:
    LINE, ZONE, LOITERING, WRONG_WAY, SPEED, STOPPED, ROUTE, PATH

cdef enum What:
    LEFT = 1
    RIGHT = 2
    ENTER = 4
    LEAVE = 8
    MATCH = 16
    UNSEEN = 32

cdef enum Phase:
    OUTSIDE, ENTERING, INSIDE


cdef struct Filter:
    uint32_t colours  # a bit for each colour that passes
    uint32_t upper_colours
    uint32_t lower_colours
    double min_height
    double max_height
    double min_metres
    double max_metres
    double min_speed  # metres a second
    double max_speed
    bint needs_metres
    bint needs_speed


cdef struct Rule:
    Kind kind
    int wanted  # the sum of the Whats to report
    Shape shape
    Shape target
    Place arrow  # of length 1
    double reach
    int64_t duration
    Filter filter
    uint8_t labels[256]
    const Ground* grounds
    int ground_count
    const int64_t* openings  # the times at which its schedule begins, in order
    Py_ssize_t opening_count


cdef struct Moment:
    int64_t time
    Place place


cdef struct Visit:
    Phase phase
    bint within  # where the last point lay, whatever the phase
    Moment entered
    Moment left
    int entry_edge
    int exit_edge
    int64_t away_since


cdef struct Watch:
    int64_t track
    bint started
    Moment last
    Look look
    bint passed  # the filters, for a report that is made if the track ends now
    bint reported
    int64_t since  # when the awaited condition began to hold
    int64_t moving_since
    Moment mark  # of the last crossing, or the anchor from which movement is measured
    bint armed  # it has been clear of the line, and so has a side
    int net  # crossings not yet reported: to the right, less those to the left
    int reached
    Visit visit
    Visit target
    Moment older
    Moment newer
    double speed


cdef struct Mark:
    int64_t time
    int64_t known
    int64_t track
    float value
    int16_t x
    int16_t y
    Look look
    uint8_t what


cdef struct Marks:
    Mark* items
    Py_ssize_t count
    Py_ssize_t room
    bint exhausted


cdef inline void begin(Watch* watch, int64_t track) noexcept nogil:
    watch.track = track
    watch.started = watch.reported = watch.armed = watch.visit.within = watch.target.within = False
    watch.since = watch.moving_since = NEVER
    watch.net = watch.reached = 0
    watch.visit.phase = watch.target.phase = OUTSIDE
    watch.speed = NAN


cdef void report(
    const Rule* rule, const Watch* watch, Marks* marks, What what, Moment moment, int64_t known, double value
) noexcept nogil:
    cdef Mark* items
    if not rule.wanted & what:
        return
    if marks.count == marks.room:
        items = <Mark*>realloc(marks.items, (marks.room * 2 + 16) * sizeof(Mark))
        if items == NULL:
            marks.exhausted = True
            return
        marks.items, marks.room = items, marks.room * 2 + 16
    marks.items[marks.count] = Mark(
        moment.time, known, watch.track, value, <int16_t>(moment.place.x + 0.5), <int16_t>(moment.place.y + 0.5),
        watch.look, what,
    )
    marks.count += 1


cdef inline Moment along(Moment start, Moment end, double share) noexcept nogil:
    return Moment(start.time + <int64_t>((end.time - start.time) * share + 0.5), between(start.place, end.place, share))


cdef inline const Ground* ground_at(const Rule* rule, int64_t time) noexcept nogil:
    cdef int index = rule.ground_count - 1
    while index and rule.grounds[index].since > time:
        index -= 1
    return &rule.grounds[index]


cdef inline int64_t opening_after(const Rule* rule, int64_t time) noexcept nogil:
    cdef Py_ssize_t low = 0, high = rule.opening_count, middle
    while low < high:
        middle = (low + high) // 2
        if rule.openings[middle] > time:
            high = middle
        else:
            low = middle + 1
    return rule.openings[low] if low < rule.opening_count else NEVER


cdef void measure_speed(const Rule* rule, Watch* watch, const Point* point) noexcept nogil:
    cdef Moment now = Moment(point.time, Place(<double>point.x / GRID, <double>point.y / GRID))
    if not watch.started:
        watch.older = watch.newer = now
    if now.time - watch.newer.time >= SPEED_STEP_MS:
        watch.older, watch.newer = watch.newer, now
    if now.time - watch.older.time < SPEED_STEP_MS:
        return
    cdef const Ground* ground = ground_at(rule, now.time)
    cdef Spot start = on_ground(ground, watch.older.place.x, watch.older.place.y)
    cdef Spot end = on_ground(ground, now.place.x, now.place.y)
    watch.speed = distance(Place(start.x, start.y), Place(end.x, end.y)) * 1000 / (now.time - watch.older.time)


cdef inline bint passes(const Rule* rule, const Watch* watch, const Point* point) noexcept nogil:
    cdef const Filter* wanted = &rule.filter
    cdef uint32_t upper = 1u << (point.look.upper & 31), lower = 1u << (point.look.lower & 31)
    cdef double metres
    if not (
        rule.labels[point.look.label] and wanted.min_height <= point.height <= wanted.max_height
        and wanted.colours & (upper | lower) and wanted.upper_colours & upper and wanted.lower_colours & lower
    ):
        return False
    if wanted.needs_speed and not wanted.min_speed <= watch.speed <= wanted.max_speed:
        return False
    if not wanted.needs_metres:
        return True
    metres = standing_height(
        ground_at(rule, point.time), <double>point.x / GRID, <double>point.y / GRID,
        <double>(point.y - point.height * SIZE_STEP) / GRID,
    )
    return wanted.min_metres <= metres <= wanted.max_metres
