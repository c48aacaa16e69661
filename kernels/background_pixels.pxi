# The fine pass: a picture of the heaviest component at full size, compared with the frame only near a change.

cdef enum:
    MAJORITY = 13  # of the 5x5 pixels around one


cdef inline int16_t level(int16_t stored) noexcept nogil:
    """A pixel of the background picture as a camera would give it."""
    cdef int16_t rounded = <int16_t>(stored + (1 << FRACTION_BITS - 1)) >> FRACTION_BITS
    return rounded if rounded < 255 else 255


cdef inline int32_t add_four(const int16_t* values) noexcept nogil:
    return <int32_t>values[0] + values[1] + values[2] + values[3]


cdef void list_active(Shared s) noexcept nogil:
    cdef int k, tile, cell, cells = 0, tiles = 0
    dilate(s.fired, s.inside, s.near, s.first, s.end, s.stride)
    for k in range(s.first // TILE, s.end // TILE):
        tile = k * TILE
        if tile_flags(s.near + tile):
            s.tiles[tiles] = tile
            tiles += 1
            for cell in range(tile, tile + TILE):
                s.active[cells] = cell
                cells += s.near[cell] != 0
    s.active_count, s.tile_count = cells, tiles


cdef inline void subtract(u8_in seen, i16_in picture, i16_out difference, int count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        difference[i] = seen[i] - level(picture[i])


cdef inline void subtract_tile(State* s, int tile) noexcept nogil:
    """Fill `difference` for a tile, and for one more pixel to its right and below it."""
    cdef int top = row_of(s, tile) * CELL, left = column_of(s, tile) * CELL, line
    cdef int count = min(TILE_PX + 1, s.width - left)
    cdef Py_ssize_t at = corner_of(s, tile), i
    cdef const uint8_t* seen
    for line in range(CELL + 1):
        if top + line < s.height:
            seen = s.y.pixels + (top + line) * s.y.stride + left
            if count > TILE_PX:
                subtract(seen, s.picture + at, s.difference + at, TILE_PX + 1)  # a known count unrolls
            else:
                subtract(seen, s.picture + at, s.difference + at, count)
                for i in range(count, TILE_PX + 1):
                    s.difference[at + i] = s.difference[at + count - 1]
        else:
            memcpy(s.difference + at, s.difference + at - s.pixel_stride, (TILE_PX + 1) * sizeof(int16_t))
        at += s.pixel_stride


cdef inline void add_gradients(
    i16_in difference, i16_in picture, Py_ssize_t stride, i16_out total, i16_out across, i16_out down, i16_out texture
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(TILE_PX):
        total[i] += magnitude(difference[i])
        across[i] += magnitude(difference[i + 1] - difference[i])
        down[i] += magnitude(difference[i + stride] - difference[i])
        texture[i] += magnitude(picture[i + 1] - picture[i]) >> FRACTION_BITS - 1
        texture[i] += magnitude(picture[i + stride] - picture[i]) >> FRACTION_BITS - 1


cdef vectorised measure(Shared s) noexcept nogil:
    """Sum up, for each cell of the active tiles, how its pixels differ from the picture."""
    cdef int16_t[4][TILE_PX] sums
    cdef int k, line, tile, i
    cdef Py_ssize_t at
    cdef Detail* detail
    for k in range(s.tile_count):
        tile = s.tiles[k]
        subtract_tile(s, tile)
        memset(sums, 0, sizeof(sums))
        at = corner_of(s, tile)
        for line in range(CELL):
            add_gradients(s.difference + at, s.picture + at, s.pixel_stride, sums[0], sums[1], sums[2], sums[3])
            at += s.pixel_stride
        for i in range(TILE):
            if s.near[tile + i]:
                detail = s.detail + tile + i
                detail.difference = add_four(&sums[0][CELL * i]) / <float>16
                detail.across = add_four(&sums[1][CELL * i]) / <float>16
                detail.down = add_four(&sums[2][CELL * i]) / <float>16
                detail.texture = add_four(&sums[3][CELL * i]) / <float>32


cdef inline void vote(i16_in difference, i16_in thresholds, u8_out votes) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(TILE_PX):
        votes[i] = magnitude(difference[i]) >= thresholds[i]


cdef inline void add_across(u8_in votes, u8_out sums) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(TILE_PX):
        sums[i] = votes[i - 2] + votes[i - 1] + votes[i] + votes[i + 1] + votes[i + 2]


cdef inline void decide(u8_in sums, u8_in allowed, u8_out mask, u8_out counts) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint8_t total
    for i in range(TILE_PX):
        total = sums[i] + sums[i + TILE_PX] + sums[i + 2 * TILE_PX] + sums[i + 3 * TILE_PX] + sums[i + 4 * TILE_PX]
        mask[i] = allowed[i] & (<uint8_t>255 if total >= <uint8_t>MAJORITY else <uint8_t>0)
        counts[i] += mask[i] & 1


cdef vectorised paint(Shared s) noexcept nogil:
    """Let each pixel vote against its cell's threshold, and give the mask and `share` the local majority."""
    cdef int16_t[TILE_PX] thresholds
    cdef uint8_t[(CELL + 4) * TILE_PX] sums
    cdef uint8_t[TILE_PX] counts, allowed
    cdef int k, line, tile, i, count
    cdef Py_ssize_t at, stride = s.pixel_stride
    for k in range(s.tile_count):
        tile = s.tiles[k]
        at = corner_of(s, tile)
        for i in range(TILE):
            thresholds[4 * i] = thresholds[4 * i + 1] = thresholds[4 * i + 2] = thresholds[4 * i + 3] = (
                s.threshold[tile + i] if s.near[tile + i] else NEVER
            )
        for line in range(CELL):
            vote(s.difference + at + line * stride, thresholds, s.votes + at + line * stride)
    for k in range(s.tile_count):
        tile = s.tiles[k]
        at = corner_of(s, tile)
        for line in range(CELL + 4):
            add_across(s.votes + at + (line - 2) * stride, &sums[line * TILE_PX])
        for i in range(TILE):
            memset(&allowed[CELL * i], 255 if s.near[tile + i] else 0, CELL)
        count = s.width - column_of(s, tile) * CELL
        if count < TILE_PX:
            memset(&allowed[count], 0, TILE_PX - count)
        memset(counts, 0, TILE_PX)
        for line in range(min(CELL, s.height - row_of(s, tile) * CELL)):
            decide(&sums[line * TILE_PX], allowed, s.mask + at + line * stride, counts)
        for i in range(TILE):
            count = counts[4 * i] + counts[4 * i + 1] + counts[4 * i + 2] + counts[4 * i + 3]
            s.share[tile + i] = min(16 * count, 255)


cdef void wipe(Shared s) noexcept nogil:
    """Undo the last frame's marks, which costs less than clearing whole planes."""
    cdef int k, line, tile
    cdef Py_ssize_t at
    for k in range(s.tile_count):
        tile = s.tiles[k]
        at = corner_of(s, tile)
        for line in range(CELL):
            memset(s.votes + at + line * s.pixel_stride, 0, TILE_PX)
            memset(s.mask + at + line * s.pixel_stride, 0, TILE_PX)
        memset(s.share + tile, 0, TILE)
        memset(s.kind + tile, 0, TILE)
        memset(s.sides + tile, 0, TILE)
        memset(s.claim + tile, 0, TILE)
        memset(s.kept + tile, 0, TILE)
    s.tile_count = s.active_count = 0
