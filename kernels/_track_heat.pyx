"""Sums the time that tracks spend in each cell of the picture."""

include "track_point.pxi"
include "track_segments.pxi"


def add(bytes packed, int64_t start, int64_t end, const int64_t[::1] layers, int64_t[:, :, ::1] heat):
    """Returns False if the block is damaged."""
    cdef Block block = opened(packed)
    cdef Point points[SEGMENT_POINTS + 1]
    cdef Py_ssize_t index, segments = first_segment(&block, block.piece_count)
    cdef int count = 0, step
    cdef const Point* point
    with nogil:
        for index in range(segments):
            count = unpack(&block, index, points)
            if count < 0:
                break
            for step in range(count):
                point = &points[step + 1]
                if start <= point.time < end and layers[point.look.label] >= 0:
                    heat[layers[point.look.label], cell_of(point.y), cell_of(point.x)] += point.time - points[step].time
    return count >= 0
