"""Rounds the tracker's points to their stored precision."""

from libc.math cimport llround, lroundf
from libc.string cimport memset

include "track_point.pxi"

cdef enum:
    MAX_LAG_MS = 24 * 3600 * 1000  # only a jump of the clock makes a point later; a block could not hold it


cdef struct Seen:
    int64_t track
    double time
    float box[4]
    float score
    uint8_t label
    uint8_t colours[2]


cdef inline int16_t on_grid(float share, float low, float high) noexcept nogil:
    # Written so that NaN becomes `low`.
    return <int16_t>lroundf(GRID * (high if share > high else share if share > low else low))


def quantise(seen_array, ended, int64_t known, bint overhead, out_array):
    cdef Py_ssize_t index, count = len(seen_array)
    cdef const Seen* seen = <const Seen*>address(seen_array)
    cdef Point* out = <Point*>address(out_array, True)
    cdef float drop = 0.5 if overhead else 1.0
    memset(out, 0, len(out_array) * sizeof(Point))
    for index in range(count):
        out.track = seen.track
        out.time = min(max(llround(seen.time * 1000), known - MAX_LAG_MS), known)
        out.known = known
        out.x = on_grid(seen.box[0] + seen.box[2] / 2, -2, 3)
        out.y = on_grid(seen.box[1] + seen.box[3] * drop, -2, 3)
        out.width = on_grid(seen.box[2] / SIZE_STEP, 0, 2)
        out.height = on_grid(seen.box[3] / SIZE_STEP, 0, 2)
        out.look = Look(seen.label, seen.colours[0], seen.colours[1], OVERHEAD if overhead else 0)
        out.score = (on_grid(seen.score, 0, 1) * SCORE_STEPS + GRID // 2) // GRID
        seen += 1
        out += 1
    for track in ended:
        out.track = track
        out.time = out.known = known
        out.look.flags = ENDS
        out += 1
