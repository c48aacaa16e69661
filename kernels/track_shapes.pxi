# Plane geometry for the rules. Corners are whole grid steps, so every side test is exact in doubles.

from libc.math cimport fabs, sqrt


cdef struct Place:
    double x
    double y


cdef struct Shape:
    const Place* corners  # a polygon repeats its first corner at the end
    int edges
    Place low
    Place high


cdef struct Crossings:
    int count
    int net  # towards the right of someone who walks along the shape, minus towards the left
    double first  # as shares of the step
    double last
    int first_edge
    int last_edge


cdef inline double turn(Place a, Place b, Place c) noexcept nogil:
    """Positive when `c` lies to the right of a→b in the picture, whose y axis points down."""
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)


cdef inline bint is_right(Place a, Place b, double turned) noexcept nogil:
    """A point exactly on a→b counts as nudged rightwards in the picture, and by far less downwards."""
    return turned > 0 if turned != 0 else b.y < a.y if b.y != a.y else b.x > a.x


cdef inline double squared_distance(Place a, Place b) noexcept nogil:
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)


cdef inline double distance(Place a, Place b) noexcept nogil:
    return sqrt(squared_distance(a, b))


cdef inline Place between(Place a, Place b, double share) noexcept nogil:
    return Place(a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share)


cdef inline double nearest_share(Place a, Place b, Place point) noexcept nogil:
    cdef double across = b.x - a.x, down = b.y - a.y
    cdef double share = ((point.x - a.x) * across + (point.y - a.y) * down) / (across * across + down * down)
    return min(max(share, 0.0), 1.0)


cdef inline bint misses(const Shape* shape, Place a, Place b, double margin) noexcept nogil:
    return (
        max(a.x, b.x) + margin < shape.low.x or min(a.x, b.x) - margin > shape.high.x
        or max(a.y, b.y) + margin < shape.low.y or min(a.y, b.y) - margin > shape.high.y
    )


cdef inline Crossings crossings(const Shape* shape, Place start, Place end) noexcept nogil:
    """Where the step from `start` to `end` cuts the shape's edges. Through a corner, it cuts one of the two."""
    cdef Crossings found = Crossings(0, 0, 2, -1, -1, -1)
    cdef Place a, b
    cdef double before, after, share
    cdef bint ends_right
    cdef int edge
    if misses(shape, start, end, 0):
        return found
    for edge in range(shape.edges):
        a, b = shape.corners[edge], shape.corners[edge + 1]
        before, after = turn(a, b, start), turn(a, b, end)
        if before * after > 0:
            continue
        ends_right = is_right(a, b, after)
        if is_right(a, b, before) == ends_right:
            continue
        # Seen from the step, the nudge moves the corners the other way.
        if is_right(end, start, turn(start, end, a)) == is_right(end, start, turn(start, end, b)):
            continue
        share = before / (before - after)
        found.count += 1
        found.net += 1 if ends_right else -1
        if share < found.first:
            found.first, found.first_edge = share, edge
        if share > found.last:
            found.last, found.last_edge = share, edge
    return found


cdef inline bint contains(const Shape* polygon, Place point) noexcept nogil:
    return not misses(polygon, point, point, 0) and crossings(polygon, Place(-GRID, point.y), point).count % 2


cdef inline bint is_clear(const Shape* shape, Place point, double band) noexcept nogil:
    """Whether the point is further than `band` from every edge."""
    cdef Place a, b
    cdef int edge
    if misses(shape, point, point, band):
        return True
    for edge in range(shape.edges):
        a, b = shape.corners[edge], shape.corners[edge + 1]
        if turn(a, b, point) * turn(a, b, point) > band * band * squared_distance(a, b):
            continue  # clear even of the edge's whole line, which takes no division
        if squared_distance(between(a, b, nearest_share(a, b, point)), point) <= band * band:
            return False
    return True
