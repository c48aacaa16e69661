"""Where the detector should look in one frame. regions.py describes the plan and checks the arguments."""

include "vector.pxi"
include "boxes.pxi"

from libc.math cimport ceilf, fabsf, floorf, fmod, powf

import numpy as np

cdef enum:
    CELL_PX = 4
    FILLED = 96  # of 255: a cell with less foreground is an edge
    MAX_PIECES = 256
    MAX_REGIONS = 4096
    TILE = 32  # windows each way
    MAX_SCALES = 48

cdef float CLAIM_MARGIN = 0.12  # of a box's size: arms, bags and what is left of a shadow
cdef float SMALLEST_PIECE = 0.12  # of the area of the box that it touches
cdef float SPLIT_ALONE = 0.6  # the least height searched, as a share of a piece that is one object and its shadow
cdef float SPLIT_GROUP = 0.15  # likewise for a piece so wide that it may be a crowd
cdef float LARGEST = 1.5  # the most, because a mask may lack the head or the legs
cdef float LEAST_FILL = 0.1  # a piece that fills less of a box is no sign of an object that large
cdef float TRACK_SIGMAS = 2  # how far around a track is searched, in standard deviations of its place
cdef float TRACK_CELLS = 1  # and in cells more, for the detector's own error
cdef float TRACK_MOST_CELLS = 4  # further off, the search of the pieces finds it for less

cdef struct Window:
    int rows, columns
    float object_cells, aspect

cdef struct Sizes:
    # Object height in pixels: base + across * x + down * y at its foot, give or take `tolerance` in log.
    float base, across, down, tolerance
    float smallest, largest, step


cdef inline void cell_bounds(const float* box, float margin, int rows, int columns, int* out) noexcept nogil:
    """First column, first row, and one past the last of each."""
    out[0] = <int>max(0, min(columns, (box[0] - margin * box[2]) / CELL_PX))
    out[1] = <int>max(0, min(rows, (box[1] - margin / 2 * box[3]) / CELL_PX))
    out[2] = <int>max(0, min(columns, ceilf((box[0] + (1 + margin) * box[2]) / CELL_PX)))
    out[3] = <int>max(0, min(rows, ceilf((box[1] + (1 + margin / 2) * box[3]) / CELL_PX)))


def shares(const uint8_t[:, ::1] cells, const float[:, ::1] boxes):
    cdef int bounds[4]
    cdef int x, y
    cdef Py_ssize_t i
    result = np.zeros(boxes.shape[0], np.float32)
    cdef float[::1] out = result
    for i in range(boxes.shape[0]):
        cell_bounds(&boxes[i, 0], 0, cells.shape[0], cells.shape[1], bounds)
        for y in range(bounds[1], bounds[3]):
            for x in range(bounds[0], bounds[2]):
                out[i] += cells[y, x]
        out[i] /= 255 * max((bounds[2] - bounds[0]) * (bounds[3] - bounds[1]), 1)
    return result


cdef void fill_piece(uint8_t[:, ::1] cells, int32_t* stack, int x, int y, float* out) noexcept nogil:
    """Erase the piece that holds this cell, and write its box and area."""
    cdef int rows = cells.shape[0], columns = cells.shape[1], depth = 1, left = x, right = x, top = y, bottom = y
    cdef int area = cells[y, x], nx, ny
    stack[0], cells[y, x] = y * columns + x, 0
    while depth:
        depth -= 1
        y, x = stack[depth] // columns, stack[depth] % columns
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
        for ny in range(max(y - 1, 0), min(y + 2, rows)):
            for nx in range(max(x - 1, 0), min(x + 2, columns)):
                if cells[ny, nx] >= FILLED:
                    area += cells[ny, nx]
                    stack[depth], cells[ny, nx] = ny * columns + nx, 0
                    depth += 1
    out[0], out[1] = left * CELL_PX, top * CELL_PX
    out[2], out[3] = (right + 1 - left) * CELL_PX, (bottom + 1 - top) * CELL_PX
    out[4] = area * CELL_PX * CELL_PX / 255.0


cdef const float* largest_neighbour(const float* box, const float[:, :] claims) noexcept nogil:
    cdef const float* best = NULL
    cdef float reach[4]
    cdef Py_ssize_t k
    for k in range(claims.shape[0]):
        reach[2] = claims[k, 2] * (1 + 2 * CLAIM_MARGIN) + 4 * CELL_PX
        reach[3] = claims[k, 3] * (1 + CLAIM_MARGIN) + 4 * CELL_PX
        reach[0], reach[1] = claims[k, 0] + (claims[k, 2] - reach[2]) / 2, claims[k, 1] + (claims[k, 3] - reach[3]) / 2
        if shared_area(box, reach) > 0 and (best == NULL or claims[k, 3] > best[3]):
            best = &claims[k, 0]
    return best


def unclaimed(uint8_t[:, ::1] cells, const float[:, ::1] blobs, const float[:, :] claims):
    """Erases `cells` on the way."""
    cdef int bounds[4]
    cdef int x, y, k, count = 0, rows = cells.shape[0], columns = cells.shape[1]
    cdef Py_ssize_t i
    cdef const float* neighbour
    result = np.empty((MAX_PIECES, 7), np.float32)
    cdef float[:, ::1] out = result
    cdef int32_t[::1] stack = np.empty(rows * columns, np.int32)
    with nogil:
        for i in range(claims.shape[0]):
            cell_bounds(&claims[i, 0], CLAIM_MARGIN, rows, columns, bounds)
            for y in range(bounds[1], bounds[3]):
                for x in range(bounds[0], bounds[2]):
                    cells[y, x] = 0
        for i in range(blobs.shape[0]):
            if count == MAX_PIECES:
                break
            if largest_neighbour(&blobs[i, 0], claims) == NULL:
                for k in range(6):
                    out[count, k] = blobs[i, k]
                out[count, 6] = 0
                count += 1
                continue
            cell_bounds(&blobs[i, 0], 0, rows, columns, bounds)
            for y in range(bounds[1], bounds[3]):
                for x in range(bounds[0], bounds[2]):
                    if cells[y, x] < FILLED or count == MAX_PIECES:
                        continue
                    fill_piece(cells, &stack[0], x, y, &out[count, 0])
                    neighbour = largest_neighbour(&out[count, 0], claims)
                    out[count, 5], out[count, 6] = blobs[i, 5], 0 if neighbour == NULL else neighbour[3]
                    if is_new(out, count) and out[count, 4] >= (
                        2 * CELL_PX * CELL_PX if neighbour == NULL else SMALLEST_PIECE * neighbour[2] * neighbour[3]
                    ):
                        count += 1
    return result[:count]


cdef bint is_new(const float[:, ::1] pieces, int last) noexcept nogil:
    """A small blob within a large one's box is reached twice."""
    cdef int k
    for k in range(last):
        if iou(&pieces[k, 0], &pieces[last, 0]) > 0.5:
            return False
    return True


cdef inline bint is_plausible(const Sizes* s, float height, float left, float right, float foot) noexcept nogil:
    cdef float a = s.base + s.down * foot + s.across * left, b = s.base + s.down * foot + s.across * right
    return s.tolerance == 0 or min(a, b) / (1 + s.tolerance) <= height <= max(a, b) * (1 + s.tolerance)


cdef int plan_piece(
    const float* piece, const Window* w, const Sizes* s, float[:, ::1] out, int count
) noexcept nogil:
    """Append tiles for every height that might explain a piece of foreground. Column 5 is the whole scale's cost."""
    cdef float alone = min(piece[3], piece[2] / w.aspect), height, cell, slack_x, slack_y, x, y
    cdef float lowest = alone * (SPLIT_ALONE if piece[2] * piece[3] < 2.2 * w.aspect * alone * alone else SPLIT_GROUP)
    cdef float highest = max(LARGEST * piece[3], 1.2 * piece[6])
    cdef int scale, across, down, tile_x, tile_y
    if s.tolerance:
        lowest, highest = 0, 2.5 * highest
    for scale in range(MAX_SCALES):
        height = s.smallest * powf(s.step, scale)
        if height > min(highest, s.largest) or piece[4] < LEAST_FILL * w.aspect * height * height:
            break
        if height < lowest:
            continue
        # The object holds the piece, or the piece holds the object.
        cell = height / w.object_cells
        slack_x, slack_y = fabsf(piece[2] - height * w.aspect), fabsf(piece[3] - height)
        across, down = <int>(slack_x / cell + 2.5), <int>(slack_y / cell + 2.5)
        x, y = piece[0] + (piece[2] - (across - 1) * cell) / 2, piece[1] + (piece[3] - (down - 1) * cell) / 2
        while down and not is_plausible(s, height, piece[0], piece[0] + piece[2], y + height / 2):
            y, down = y + cell, down - 1
        while down and not is_plausible(s, height, piece[0], piece[0] + piece[2], y + (down - 1) * cell + height / 2):
            down -= 1
        for tile_y in range((down + TILE - 1) // TILE):
            for tile_x in range((across + TILE - 1) // TILE):
                if count == MAX_REGIONS:
                    return count
                out[count, 0], out[count, 1], out[count, 2] = x + tile_x * TILE * cell, y + tile_y * TILE * cell, height
                out[count, 3], out[count, 4] = min(TILE, across - tile_x * TILE), min(TILE, down - tile_y * TILE)
                out[count, 5] = (across + w.columns) * (down + w.rows)
                count += 1
    return count


cdef float planned_cells(const float[:, ::1] tiles, int count, const Window* w, float quota) noexcept nogil:
    cdef float total = 0
    cdef int i
    for i in range(count):
        total += (tiles[i, 3] + w.columns) * (tiles[i, 4] + w.rows) * min(quota / tiles[i, 5], 1)
    return total


cdef class Planner:
    cdef Window window
    cdef Sizes sizes
    cdef float[:, ::1] tiles
    cdef int64_t turn

    def __init__(self, window, sizes):
        self.window = Window(window[0], window[1], window[2], window[3])
        self.sizes = Sizes(sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], sizes[6])
        self.tiles = np.empty((MAX_REGIONS, 6), np.float32)

    def plan(self, const float[:, :] tracks, const float[:, ::1] pieces, float budget):
        cdef int i, k, count = 0, chosen = 0
        cdef float quota = budget, cell, reach
        for i in range(pieces.shape[0]):
            count = plan_piece(&pieces[i, 0], &self.window, &self.sizes, self.tiles, count)
        # Cheap scales are searched in every frame, and dear ones take turns.
        while quota > 1 and planned_cells(self.tiles, count, &self.window, quota) > budget:
            quota *= 0.8
        result = np.empty((tracks.shape[0] + count, 5), np.float32)
        cdef float[:, ::1] out = result
        for i in range(tracks.shape[0]):
            out[chosen, 2] = tracks[i, 3]
            cell = tracks[i, 3] / self.window.object_cells
            for k in range(2):
                reach = min(TRACK_CELLS + TRACK_SIGMAS * tracks[i, 4 + k] / cell, TRACK_MOST_CELLS)
                out[chosen, 3 + k] = 1 + floorf(2 * reach)
                out[chosen, k] = tracks[i, k] + (tracks[i, 2 + k] - (out[chosen, 3 + k] - 1) * cell) / 2
            chosen += 1
        self.turn += 1
        for i in range(count):
            if fmod(self.turn * 0.6180339887 + i * 0.7548776662, 1) < quota / self.tiles[i, 5]:
                for k in range(5):
                    out[chosen, k] = self.tiles[i, k]
                chosen += 1
        return result[:chosen]
