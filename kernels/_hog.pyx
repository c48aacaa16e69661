"""HOG windows and their scores. hog.py checks the arguments."""

include "vector.pxi"
include "pyramid.pxi"
include "cells.pxi"

from libc.math cimport expf

import numpy as np

cdef extern from "dot.h" nogil:
    void wl_score_row(
        const uint8_t* cells, int stride, const int8_t* weights, int rows, int columns, int count, int32_t* out
    )

cdef enum:
    OUTPUTS = 5  # score, shift right, shift down, log width, log height


cdef inline Grid grid_of(const float* region, int rows, int columns, float object_cells) noexcept nogil:
    cdef float cell = region[2] / object_cells
    return Grid(
        region[0] - cell * columns / 2, region[1] - cell * rows / 2, cell / CELL,
        rows + <int>region[4] - 1, columns + <int>region[3] - 1,
    )


def describe(
    Pyramid picture, Pyramid mask, const float[:, ::1] regions, float object_cells, uint8_t[:, :, :, ::1] out
):
    cdef Py_ssize_t i
    cdef uint8_t[::1] scratch = np.empty(scratch_bytes(out.shape[2]), np.uint8)
    with nogil:
        for i in range(regions.shape[0]):
            describe_grid(
                picture, mask, grid_of(&regions[i, 0], out.shape[1], out.shape[2], object_cells), &scratch[0],
                &out[i, 0, 0, 0],
            )


cdef inline bint is_peak(const int32_t* scores, int x, int y, int columns, int rows) noexcept nogil:
    """Of equal neighbours, the first is the peak."""
    cdef const int32_t* here = scores + y * columns + x
    return not (
        (x > 0 and (here - 1)[0] >= here[0]) or (x + 1 < columns and here[1] > here[0])
        or (y > 0 and (here - columns)[0] >= here[0]) or (y + 1 < rows and here[columns] > here[0])
    )


cdef class Scanner:
    cdef const int8_t[:, :, :, ::1] weights
    cdef float gains[OUTPUTS]
    cdef float biases[OUTPUTS]
    cdef float object_cells, aspect
    cdef int rows, columns

    def __init__(self, weights, gains, biases, object_cells, aspect):
        self.weights, self.gains, self.biases = weights, gains, biases
        self.object_cells, self.aspect = object_cells, aspect
        self.rows, self.columns = self.weights.shape[1], self.weights.shape[2]

    cdef void place_box(
        self, const uint8_t* cells, int stride, float x, float y, float height, float* out
    ) noexcept nogil:
        cdef int32_t total
        cdef float change[OUTPUTS]
        cdef int k
        for k in range(1, OUTPUTS):
            wl_score_row(cells, stride, &self.weights[k, 0, 0, 0], self.rows, self.columns, 1, &total)
            change[k] = min(max(total * self.gains[k] + self.biases[k], <float>-1), <float>1)
        out[2], out[3] = height * self.aspect * expf(change[3]), height * expf(change[4])
        out[0], out[1] = x + change[1] * height - out[2] / 2, y + change[2] * height - out[3] / 2

    def scan(self, Pyramid picture, Pyramid mask, const float[:, ::1] regions, float threshold):
        cdef Py_ssize_t i, found = 0, most = 0, most_cells = 0, most_columns = 0
        cdef int x, y, across, down
        cdef float score, cell
        cdef Grid grid
        for i in range(regions.shape[0]):
            grid = grid_of(&regions[i, 0], self.rows, self.columns, self.object_cells)
            if not (1 <= regions[i, 3] <= 1e4 and 1 <= regions[i, 4] <= 1e4 and 0 < regions[i, 2] < 1e6):
                raise ValueError("a region needs a height, and 1 to 10,000 windows each way")
            if not fabsf(regions[i, 0]) + fabsf(regions[i, 1]) < 1e7:
                raise ValueError("a region needs a finite centre")
            most += (<Py_ssize_t>regions[i, 3] * <Py_ssize_t>regions[i, 4] + 1) // 2
            most_cells, most_columns = max(most_cells, grid.rows * grid.columns), max(most_columns, grid.columns)
        result = np.empty((most, 6), np.float32)
        cdef float[:, ::1] out = result
        cdef uint8_t* memory = <uint8_t*>malloc(64 + most_cells * (CHANNELS + 4) + scratch_bytes(most_columns))
        if memory == NULL:
            raise MemoryError
        cdef uint8_t* cells = <uint8_t*>((<size_t>memory + 63) & ~63)
        cdef int32_t* scores = <int32_t*>(cells + most_cells * CHANNELS)
        with nogil:
            for i in range(regions.shape[0]):
                grid = grid_of(&regions[i, 0], self.rows, self.columns, self.object_cells)
                across, down, cell = <int>regions[i, 3], <int>regions[i, 4], grid.step * CELL
                describe_grid(picture, mask, grid, <uint8_t*>(scores + most_cells), cells)
                for y in range(down):
                    wl_score_row(
                        cells + y * grid.columns * CHANNELS, grid.columns, &self.weights[0, 0, 0, 0], self.rows,
                        self.columns, across, scores + y * across,
                    )
                for y in range(down):
                    for x in range(across):
                        score = scores[y * across + x] * self.gains[0] + self.biases[0]
                        if score >= threshold and is_peak(scores, x, y, across, down):
                            self.place_box(
                                cells + (y * grid.columns + x) * CHANNELS, grid.columns, regions[i, 0] + x * cell,
                                regions[i, 1] + y * cell, regions[i, 2], &out[found, 0],
                            )
                            out[found, 4], out[found, 5] = score, i
                            found += 1
            free(memory)
        return result[:found]
