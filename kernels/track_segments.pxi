# The packed form of tracks, and the reading of one segment. kernels/track_blocks.py describes the whole.

from libc.string cimport memcpy

cdef enum:
    SEGMENT_POINTS = 32
    STILL_OPEN = -2147483647
    PADDING = 8  # after the last segment, because bits are fetched eight bytes at a time


cdef struct Contents:
    int64_t base_time  # every other time in the block is an offset from it
    uint32_t pieces
    uint32_t segments


cdef struct Piece:
    uint64_t cells  # a bit for each cell of an 8 x 8 grid that a segment's bounds touch
    uint32_t track
    int32_t first_time
    int32_t last_time
    int32_t end_known  # or STILL_OPEN
    uint32_t segments_end
    Look look  # of its last point, with INTERRUPTED from its end


cdef struct Segment:
    uint8_t left  # the cells that the path and its dead band touch, inclusive
    uint8_t top
    uint8_t right
    uint8_t bottom
    uint32_t offset


# Starts a segment. It holds the point before, so a reader may skip any segment and lose no step of the next.
cdef packed struct Header:
    int32_t time
    int16_t x
    int16_t y
    int16_t width
    int16_t height
    Look look
    uint8_t score
    uint8_t count
    uint8_t lagged  # only this many leading points were known later than their time
    uint8_t changes  # of look
    uint16_t time_step  # typical steps, from which the packed values differ
    signed char x_step
    signed char y_step
    uint8_t time_bits
    uint8_t lag_bits
    uint8_t place_bits  # x and y, four bits each
    uint8_t size_bits
    uint8_t score_bits


cdef packed struct Change:
    uint8_t index
    Look look


cdef struct Block:
    int64_t base_time
    Py_ssize_t piece_count
    const Piece* pieces
    const Segment* segments
    const uint8_t* data
    uint64_t data_size


cdef Block opened(bytes packed) except *:
    cdef Block block
    cdef const uint8_t* start = packed
    cdef const Contents* contents = <const Contents*>start
    cdef uint64_t size = len(packed), tables = sizeof(Contents)
    if size >= tables:
        tables += contents.pieces * sizeof(Piece) + contents.segments * sizeof(Segment)
    if size < tables + PADDING:
        raise ValueError("a block of tracks is cut short")
    block.base_time = contents.base_time
    block.piece_count = contents.pieces
    block.pieces = <const Piece*>(start + sizeof(Contents))
    block.segments = <const Segment*>(block.pieces + contents.pieces)
    block.data = start + tables
    block.data_size = size - tables - PADDING
    cdef uint32_t index, end = 0
    for index in range(contents.pieces):
        if not end <= block.pieces[index].segments_end <= contents.segments:
            raise ValueError("a block of tracks is damaged")
        end = block.pieces[index].segments_end
    return block


cdef inline uint32_t first_segment(const Block* block, Py_ssize_t piece) noexcept nogil:
    return block.pieces[piece - 1].segments_end if piece else 0


cdef inline int64_t bits_at(const uint8_t* data, uint64_t position, uint64_t mask) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, data + (position >> 3), 8)
    return (word >> (position & 7)) & mask


cdef inline int64_t half_range(int bits) noexcept nogil:
    return (<int64_t>1 << bits) >> 1


cdef inline uint64_t low_bits(int bits) noexcept nogil:
    return (<uint64_t>1 << bits) - 1


cdef inline const uint8_t* steps_of(const Header* header) noexcept nogil:
    """After the changes of look come all steps of x and y, then of time, then of size and score, then the lags."""
    return <const uint8_t*>(header + 1) + header.changes * sizeof(Change)


cdef inline const Header* header_of(const Block* block, uint32_t segment) noexcept nogil:
    """NULL if the segment is damaged. Otherwise unpacking it reads nothing outside the block."""
    cdef uint64_t offset = block.segments[segment].offset
    if offset + sizeof(Header) > block.data_size:
        return NULL
    cdef const Header* header = <const Header*>(block.data + offset)
    cdef int bits = (header.place_bits & 15) + (header.place_bits >> 4) + header.time_bits + header.score_bits
    bits += (header.size_bits & 15) + (header.size_bits >> 4)
    cdef uint64_t size = (header.count * bits + header.lagged * header.lag_bits + 7) >> 3
    if (
        not 0 < header.count <= SEGMENT_POINTS or header.lagged > header.count or header.score_bits > 15
        or max(header.time_bits, header.lag_bits) > 32 or steps_of(header) - block.data + size > block.data_size
    ):
        return NULL
    return header


cdef inline void unpack_places(const Header* header, Point* out) noexcept nogil:
    """Sets x and y: of the point before the segment in out[0], and of its own points after it."""
    cdef const uint8_t* data = steps_of(header)
    cdef int x_bits = header.place_bits & 15, bits = x_bits + (header.place_bits >> 4)
    cdef int x = header.x, x_step = header.x_step - half_range(x_bits)
    cdef int y = header.y, y_step = header.y_step - half_range(bits - x_bits)
    cdef int64_t word
    cdef Py_ssize_t index, count = header.count
    out.x, out.y = x, y
    for index in range(count):
        word = bits_at(data, index * bits, low_bits(bits))
        x += (word & low_bits(x_bits)) + x_step
        y += (word >> x_bits) + y_step
        out[index + 1].x, out[index + 1].y = x, y


cdef inline void unpack_rest(const Header* header, int64_t base_time, Point* out) noexcept nogil:
    """Sets all other fields but the track."""
    cdef const uint8_t* data = steps_of(header)
    cdef const Change* changes = <const Change*>(header + 1)
    cdef int time_bits = header.time_bits, width_bits = header.size_bits & 15, height_bits = header.size_bits >> 4
    cdef int box_bits = width_bits + height_bits, rest_bits = box_bits + header.score_bits
    cdef int width = header.width, height = header.height, score = header.score
    cdef int score_step = -half_range(header.score_bits)
    cdef int64_t word, time = base_time + header.time, time_step = header.time_step - half_range(time_bits)
    cdef Py_ssize_t index, later, count = header.count
    cdef uint64_t position = count * ((header.place_bits & 15) + (header.place_bits >> 4))
    cdef Look look = header.look
    out.time, out.look = time, look
    for index in range(1, count + 1):
        time += bits_at(data, position, low_bits(time_bits)) + time_step
        out[index].time, out[index].known, out[index].look = time, time, look
        position += time_bits
    for index in range(1, count + 1):
        word = bits_at(data, position, low_bits(rest_bits))
        position += rest_bits
        width += (word & low_bits(width_bits)) - half_range(width_bits)
        height += (word >> width_bits & low_bits(height_bits)) - half_range(height_bits)
        score += (word >> box_bits) + score_step
        out[index].width, out[index].height, out[index].score = width, height, score
    for index in range(1, header.lagged + 1):
        out[index].known += bits_at(data, position, low_bits(header.lag_bits)) - half_range(header.lag_bits)
        position += header.lag_bits
    for index in range(header.changes):
        for later in range(changes[index].index + 1, count + 1):
            out[later].look = changes[index].look


cdef inline int unpack(const Block* block, uint32_t segment, Point* out) noexcept nogil:
    """Returns the number of the segment's own points, or -1 if it is damaged."""
    cdef const Header* header = header_of(block, segment)
    if header == NULL:
        return -1
    unpack_places(header, out)
    unpack_rest(header, block.base_time, out)
    return header.count
