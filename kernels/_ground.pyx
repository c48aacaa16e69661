"""Measures on the ground, with the formulas that the rules use."""

include "track_point.pxi"
include "track_ground.pxi"


def measure(ground_array, const double[:, ::1] feet, double[:, ::1] out):
    cdef const Ground* ground = <const Ground*>address(ground_array)
    cdef Py_ssize_t index
    cdef Spot spot
    with nogil:
        for index in range(feet.shape[0]):
            spot = on_ground(ground, feet[index, 0], feet[index, 1])
            out[index, 0], out[index, 1] = spot.x, spot.y
            out[index, 2] = standing_height(ground, feet[index, 0], feet[index, 1], feet[index, 1] - feet[index, 2])
