"""Packs tracks into a block and reads them back."""

from libc.stdlib cimport llabs
from libc.string cimport memcmp, memset

include "track_point.pxi"
include "track_segments.pxi"

# No segment is larger, whatever its points.
MAX_HEADER_BYTES = sizeof(Header)
MAX_POINT_BYTES = sizeof(Change) + 18

cdef enum:
    TIME, X, Y, WIDTH, HEIGHT, SCORE, COLUMNS


cdef struct Writer:
    uint8_t* data  # zeroed
    uint64_t position


cdef inline void put(Writer* writer, int64_t value, int bits) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, writer.data + (writer.position >> 3), 8)
    word |= <uint64_t>(value + half_range(bits)) << (writer.position & 7)
    memcpy(writer.data + (writer.position >> 3), &word, 8)
    writer.position += bits


cdef int signed_bits(const int64_t* values, int count) noexcept nogil:
    cdef int64_t spread = 0, any_set = 0
    cdef int index, bits = 1
    for index in range(count):
        spread |= values[index] if values[index] >= 0 else ~values[index]
        any_set |= values[index]
    while spread >> (bits - 1):
        bits += 1
    return bits if any_set else 0


cdef int64_t centre(int64_t* values, int count, int64_t low, int64_t high) noexcept nogil:
    """Takes the middle of their range off the values, as far as it fits between `low` and `high`, and returns it."""
    cdef int64_t least = values[0], most = values[0]
    cdef int index
    for index in range(count):
        least, most = min(least, values[index]), max(most, values[index])
    cdef int64_t middle = min(max((least + most + 1) >> 1, low), high)
    for index in range(count):
        values[index] -= middle
    return middle


cdef uint64_t pack_segment(
    Point before, const Point* points, int count, int64_t base_time, uint8_t* out
) noexcept nogil:
    cdef int64_t steps[COLUMNS][SEGMENT_POINTS]
    cdef int64_t lags[SEGMENT_POINTS]
    cdef int bits[COLUMNS]
    cdef Header* header = <Header*>out
    cdef Change* changes = <Change*>(header + 1)
    cdef const Point* last = &before
    cdef const Point* point
    cdef int index, column
    for index in range(count):
        point = &points[index]
        steps[<int>TIME][index] = point.time - last.time
        steps[<int>X][index] = point.x - last.x
        steps[<int>Y][index] = point.y - last.y
        steps[<int>WIDTH][index] = point.width - last.width
        steps[<int>HEIGHT][index] = point.height - last.height
        steps[<int>SCORE][index] = point.score - last.score
        lags[index] = point.known - point.time
        if lags[index]:
            header.lagged = index + 1
        if memcmp(&point.look, &last.look, sizeof(Look)):
            changes[header.changes] = Change(index, point.look)
            header.changes += 1
        last = point

    header.time, header.look, header.score = before.time - base_time, before.look, before.score
    header.x, header.y, header.width, header.height = before.x, before.y, before.width, before.height
    header.count = count
    header.time_step = centre(steps[<int>TIME], count, 0, 65535)
    header.x_step = centre(steps[<int>X], count, -128, 127)
    header.y_step = centre(steps[<int>Y], count, -128, 127)
    for column in range(<int>COLUMNS):
        bits[column] = signed_bits(steps[column], count)
    header.time_bits, header.score_bits = bits[<int>TIME], bits[<int>SCORE]
    header.place_bits = bits[<int>X] | bits[<int>Y] << 4
    header.size_bits = bits[<int>WIDTH] | bits[<int>HEIGHT] << 4
    header.lag_bits = signed_bits(lags, header.lagged)

    cdef Writer writer = Writer(<uint8_t*>(changes + header.changes), 0)
    for index in range(count):
        put(&writer, steps[<int>X][index], bits[<int>X])
        put(&writer, steps[<int>Y][index], bits[<int>Y])
    for index in range(count):
        put(&writer, steps[<int>TIME][index], bits[<int>TIME])
    for index in range(count):
        for column in range(<int>WIDTH, <int>COLUMNS):
            put(&writer, steps[column][index], bits[column])
    for index in range(header.lagged):
        put(&writer, lags[index], header.lag_bits)
    return writer.data - out + (writer.position + 7) // 8


cdef Segment bounds(const Point* before, const Point* points, int count) noexcept nogil:
    cdef int left = before.x, right = before.x, top = before.y, bottom = before.y, band = dead_band(before), index
    for index in range(count):
        left, right = min(left, points[index].x), max(right, points[index].x)
        top, bottom = min(top, points[index].y), max(bottom, points[index].y)
        band = max(band, dead_band(&points[index]))
    return Segment(cell(left, -band), cell(top, -band), cell(right, band), cell(bottom, band), 0)


cdef inline int cell(int place, int margin) noexcept nogil:
    return cell_of(in_picture(place) + margin)


cdef uint64_t coarse_cells(Segment segment) noexcept nogil:
    cdef uint64_t cells = 0, columns = low_bits(segment.right // 8 + 1) & ~low_bits(segment.left // 8)
    cdef int row
    for row in range(segment.top // 8, segment.bottom // 8 + 1):
        cells |= columns << 8 * row
    return cells


def pack(points_array, const int64_t[::1] starts, int64_t base_time, pieces_array, segments_array, data_array):
    """Returns the number of segments and of data bytes, or None if a time is too far from `base_time`."""
    cdef const Point* everything = <const Point*>address(points_array)
    cdef Piece* piece = <Piece*>address(pieces_array, True)
    cdef Segment* segments = <Segment*>address(segments_array, True)
    cdef uint8_t* data = <uint8_t*>address(data_array, True)
    cdef const Point* points
    cdef Point before
    cdef Py_ssize_t index, count, parts, part, start, stop
    cdef uint64_t segment_count = 0, size = 0
    for index in range(len(points_array)):
        if max(llabs(everything[index].time - base_time), llabs(everything[index].known - base_time)) >= 1 << 29:
            return None
    with nogil:
        for index in range(starts.shape[0] - 1):
            points, count = everything + starts[index], starts[index + 1] - starts[index]
            piece[0] = Piece(0, points.track, 0, 0, STILL_OPEN, 0, Look(0, 0, 0, 0))
            if points[count - 1].look.flags & ENDS:
                count -= 1
                piece.end_known = points[count].known - base_time
            before = points[0]
            if count:
                piece.first_time, piece.last_time = points.time - base_time, points[count - 1].time - base_time
                piece.look = points[count - 1].look
            if piece.end_known != STILL_OPEN:
                piece.look.flags |= points[count].look.flags & INTERRUPTED
            if count > 1:
                before.time -= points[1].time - points.time  # an ordinary first step packs better than one of 0
            parts = (count + SEGMENT_POINTS - 1) // SEGMENT_POINTS
            for part in range(parts):
                start, stop = count * part // parts, count * (part + 1) // parts
                segments[segment_count] = bounds(&before, points + start, stop - start)
                segments[segment_count].offset = size
                piece.cells |= coarse_cells(segments[segment_count])
                size += pack_segment(before, points + start, stop - start, base_time, data + size)
                segment_count += 1
                before = points[stop - 1]
            piece.segments_end = segment_count
            piece += 1
    return segment_count, size


def check(bytes packed):
    opened(packed)


def unpack_pieces(bytes packed, const int64_t[::1] wanted, out_array):
    """Returns the number of rows written, or -1 if the block is damaged."""
    cdef Block block = opened(packed)
    cdef Point* out = <Point*>address(out_array, True)
    cdef Point points[SEGMENT_POINTS + 1]
    cdef const Piece* piece
    cdef Py_ssize_t index, rows = 0
    cdef uint32_t segment
    cdef int count = 0
    memset(points, 0, sizeof(points))
    with nogil:
        for index in range(wanted.shape[0]):
            piece = &block.pieces[wanted[index]]
            for count in range(SEGMENT_POINTS + 1):
                points[count].track = piece.track
            for segment in range(first_segment(&block, wanted[index]), piece.segments_end):
                count = unpack(&block, segment, points)
                if count < 0:
                    break
                memcpy(out + rows, points + 1, count * sizeof(Point))
                rows += count
            if count < 0:
                break
            if piece.end_known != STILL_OPEN:
                memset(out + rows, 0, sizeof(Point))
                out[rows].track, out[rows].look.flags = piece.track, ENDS | piece.look.flags & INTERRUPTED
                out[rows].time = out[rows].known = block.base_time + piece.end_known
                rows += 1
    return -1 if count < 0 else rows
