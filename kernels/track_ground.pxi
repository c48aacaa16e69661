# From the picture to metres on the ground. kernels/ground.py describes the fields.

from libc.math cimport NAN


cdef struct Ground:
    int64_t since
    double aspect
    double distortion
    double to_ground[9]
    double up[3]


cdef struct Spot:
    double x
    double y
    double nearness  # the inverse of the depth; not positive above the horizon


cdef inline Spot undistorted(const Ground* ground, double x, double y) noexcept nogil:
    cdef double across = (x - 0.5) * ground.aspect, down = y - 0.5
    cdef double scale = 1 / (1 + ground.distortion * (across * across + down * down))
    return Spot(across * scale, down * scale, 1)


cdef inline Spot on_ground(const Ground* ground, double x, double y) noexcept nogil:
    cdef Spot seen = undistorted(ground, x, y)
    cdef const double* m = &ground.to_ground[0]
    cdef double nearness = m[6] * seen.x + m[7] * seen.y + m[8]
    if not nearness > 0:
        return Spot(NAN, NAN, NAN)
    return Spot(
        (m[0] * seen.x + m[1] * seen.y + m[2]) / nearness, (m[3] * seen.x + m[4] * seen.y + m[5]) / nearness, nearness
    )


cdef inline double standing_height(const Ground* ground, double x, double y, double top) noexcept nogil:
    """The height in metres of something upright that stands at (x, y) and reaches up to the row `top`."""
    cdef double foot = undistorted(ground, x, y).y, head = undistorted(ground, x, top).y
    return (foot - head) / (on_ground(ground, x, y).nearness * (head * ground.up[2] - ground.up[1]))
