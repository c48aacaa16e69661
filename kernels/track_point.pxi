# The layout of a stored point, which kernels/track_points.py repeats as a NumPy type.

from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer

include "vector.pxi"

cdef enum:
    GRID = 2048
    SIZE_STEP = 2
    SCORE_STEPS = 20
    ENDS = 1
    OVERHEAD = 2
    INTERRUPTED = 4
    MIN_BAND = 12
    MAX_BAND = 80
    CELLS = 64  # across the picture, in the index


cdef struct Look:
    uint8_t label
    uint8_t upper
    uint8_t lower
    uint8_t flags


cdef struct Point:
    int64_t track
    int64_t time
    int64_t known
    int16_t x
    int16_t y
    int16_t width
    int16_t height
    Look look
    uint8_t score


cdef inline int clamp(int value, int low, int high) noexcept nogil:
    return low if value < low else high if value > high else value


cdef inline int in_picture(int place) noexcept nogil:
    """Rules are drawn on the picture, so they take feet below its edge to be just inside it."""
    return clamp(place, 1, GRID - 1)


cdef inline int cell_of(int place) noexcept nogil:
    return <unsigned>in_picture(place) // (GRID // CELLS)


cdef inline int dead_band(const Point* point) noexcept nogil:
    """How far a box's position jitters: a tenth of its longer side. Blocks are indexed with this margin."""
    return clamp(max(point.width, point.height) * SIZE_STEP // 10, MIN_BAND, MAX_BAND)


cdef inline void* address(object array, bint writable=False) except? NULL:
    """The memory of a contiguous array that the caller keeps alive. A typed view of records would cost 10 µs."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE if writable else PyBUF_SIMPLE)
    cdef void* memory = view.buf
    PyBuffer_Release(&view)
    return memory
