"""What the pixels in a box are like. looks.py describes the result and checks the arguments."""

include "vector.pxi"
include "looks.pxi"

from libc.math cimport sqrtf
from libc.stdlib cimport abs

import numpy as np

cdef enum:
    ACROSS = 8  # samples in a row
    DOWN = 4  # rows in a stripe

cdef float CHROMA_GAIN = 3  # colour differs less than brightness between objects, and light changes it less
cdef float BACKGROUND_WEIGHT = 0.05


cdef bint has_colour(const uint8_t[:, :] u, const uint8_t[:, :] v) noexcept nogil:
    """False under infrared, and for thermal and grey cameras."""
    cdef Py_ssize_t x, y
    for y in range(16):
        for x in range(16):
            if (
                abs(u[y * u.shape[0] // 16, x * u.shape[1] // 16] - 128) > 3
                or abs(v[y * u.shape[0] // 16, x * u.shape[1] // 16] - 128) > 3
            ):
                return True
    return False


def measure(
    const uint8_t[:, :] y, const uint8_t[:, :] u, const uint8_t[:, :] v, const uint8_t[:, :] mask,
    const float[:, :] boxes, const uint8_t[:, :, ::1] names,
):
    cdef Py_ssize_t i
    cdef int stripe, line, k, row, column, luma, blue, red
    cdef int columns[ACROSS]
    cdef float weight, total, luma_sum, luma_squares, blue_sum, red_sum, last_column = y.shape[1] - 1
    cdef float last_row = y.shape[0] - 1
    cdef float* votes
    cdef bint coloured
    result = np.zeros((boxes.shape[0], LOOK), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        coloured = has_colour(u, v)
        for i in range(boxes.shape[0]):
            for k in range(ACROSS):
                columns[k] = <int>max(0, min(last_column, boxes[i, 0] + boxes[i, 2] * (0.2 + 0.6 * k / (ACROSS - 1))))
            for stripe in range(STRIPES):
                total = luma_sum = luma_squares = blue_sum = red_sum = 0
                votes = &out[i, TONES + (COLOURS if stripe >= STRIPES // 2 else 0)]
                for line in range(stripe * DOWN, (stripe + 1) * DOWN):
                    row = <int>max(0, min(last_row, boxes[i, 1] + boxes[i, 3] * (0.06 + 0.88 * line / (STRIPES * DOWN))))
                    for k in range(ACROSS):
                        column = columns[k]
                        luma, blue, red = y[row, column], u[row >> 1, column >> 1], v[row >> 1, column >> 1]
                        weight = 1 if mask[row, column] else BACKGROUND_WEIGHT
                        total += weight
                        luma_sum += weight * luma
                        luma_squares += weight * luma * luma
                        blue_sum += weight * blue
                        red_sum += weight * red
                        # The top stripe is a head or a windscreen, which says nothing of clothes or paint.
                        if coloured and stripe:
                            votes[names[luma >> 3, blue >> 2, red >> 2]] += weight
                out[i, stripe * STRIPE_VALUES] = luma_sum / total
                out[i, stripe * STRIPE_VALUES + 1] = sqrtf(max(luma_squares / total - (luma_sum / total) ** 2, 0))
                out[i, stripe * STRIPE_VALUES + 2] = CHROMA_GAIN * blue_sum / total
                out[i, stripe * STRIPE_VALUES + 3] = CHROMA_GAIN * red_sum / total
    return result
