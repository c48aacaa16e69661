# The coarse pass: a Gaussian mixture over the mean Y, U and V of each cell (Stauffer and Grimson, 1999).
#
# Luma and chroma have a variance each, because water and leaves vary widely in the one and hardly in the other.

cdef enum:
    STREAK_CELLS = 3  # the widest that rain is
    RAINING_STREAKS = 60

cdef float FIRE_DISTANCE = 12  # squared, in standard deviations
cdef float BACKGROUND_WEIGHT = 0.25  # from which a lesser component counts as background


cdef inline uint32_t byte_pairs(const uint8_t* pixels) noexcept nogil:
    """Four pixels added up in two 16-bit halves, a form that compilers vectorise without shuffles."""
    cdef uint32_t word
    memcpy(&word, pixels, 4)
    return (word & 0x00FF00FFU) + ((word >> 8) & 0x00FF00FFU)


cdef vectorised shrink_luma(u8_in row, Py_ssize_t stride, f32_out means, int count) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t pairs
    for i in range(count):
        pairs = (
            byte_pairs(row + 4 * i) + byte_pairs(row + stride + 4 * i)
            + byte_pairs(row + 2 * stride + 4 * i) + byte_pairs(row + 3 * stride + 4 * i)
        )
        means[i] = <int32_t>((pairs & 0xFFFFU) + (pairs >> 16)) * <float>0.0625


cdef vectorised shrink_chroma(u8_in row, Py_ssize_t stride, f32_out means, int count) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint16_t upper, lower, total
    for i in range(count):
        memcpy(&upper, row + 2 * i, 2)
        memcpy(&lower, row + stride + 2 * i, 2)
        total = (upper & 255) + (upper >> 8) + (lower & 255) + (lower >> 8)
        means[i] = total * <float>0.25 - 128


cdef float cut_mean(Plane plane, int top, int left, int side, int height, int width) noexcept nogil:
    """The mean of a block that the edge of the picture cuts short."""
    cdef int row, column, total = 0
    cdef int bottom = min(top + side, height), right = min(left + side, width)
    for row in range(top, bottom):
        for column in range(left, right):
            total += plane.pixels[row * plane.stride + column]
    return <float>total / ((bottom - top) * (right - left))


cdef void shrink(State* s) noexcept nogil:
    """Fill `seen`, with chroma centred on 0."""
    cdef int row, column, whole, cell
    cdef int half_height = (s.height + 1) // 2, half_width = (s.width + 1) // 2
    for row in range(s.rows):
        cell = cell_at(s, row, 0)
        whole = s.width // CELL if row < s.height // CELL else 0
        shrink_luma(s.y.pixels + CELL * row * s.y.stride, s.y.stride, s.seen.y + cell, whole)
        shrink_chroma(s.u.pixels + 2 * row * s.u.stride, s.u.stride, s.seen.u + cell, whole)
        shrink_chroma(s.v.pixels + 2 * row * s.v.stride, s.v.stride, s.seen.v + cell, whole)
        for column in range(whole, s.columns):
            s.seen.y[cell + column] = cut_mean(s.y, CELL * row, CELL * column, CELL, s.height, s.width)
            s.seen.u[cell + column] = cut_mean(s.u, 2 * row, 2 * column, 2, half_height, half_width) - 128
            s.seen.v[cell + column] = cut_mean(s.v, 2 * row, 2 * column, 2, half_height, half_width) - 128


cdef inline float distance(State* s, Component* component, Py_ssize_t i) noexcept nogil:
    """The squared Mahalanobis distance of what is seen in a cell from one component."""
    cdef float luma = square(s.seen.y[i] - smaller(component.mean.y[i], 255))
    cdef float chroma = square(s.seen.u[i] - component.mean.u[i]) + square(s.seen.v[i] - component.mean.v[i])
    cdef float luma_variance = component.luma_variance[i] + s.luma_floor
    cdef float chroma_variance = component.chroma_variance[i] + s.chroma_floor
    return (luma * chroma_variance + chroma * luma_variance) / (luma_variance * chroma_variance)


cdef vectorised fire(State* s, u8_out fired) noexcept nogil:
    cdef State unchanging = s[0]
    cdef float limit = FIRE_DISTANCE
    cdef Py_ssize_t i
    for i in range(unchanging.first, unchanging.end):
        fired[i] = (distance(&unchanging, &unchanging.mixture[0], i) > limit) & unchanging.inside[i]


cdef inline bint lesser_background(State* s, int cell) noexcept nogil:
    cdef int k
    for k in range(1, COMPONENTS):
        if s.mixture[k].weight[cell] > BACKGROUND_WEIGHT and distance(s, &s.mixture[k], cell) < FIRE_DISTANCE / 2:
            return True
    return False


cdef inline float beyond_shake(State* s, const float* seen, const float* mean, int cell) noexcept nogil:
    return square(larger(fabsf(seen[cell] - mean[cell]) - s.shake * relief(s, mean, cell), 0))


cdef inline bint shaken(State* s, int cell) noexcept nogil:
    """Whether the cell matches, given that a shaking camera mixes its neighbours into it."""
    cdef Component* top = &s.mixture[0]
    cdef float luma = beyond_shake(s, s.seen.y, top.mean.y, cell)
    cdef float chroma = beyond_shake(s, s.seen.u, top.mean.u, cell) + beyond_shake(s, s.seen.v, top.mean.v, cell)
    return (
        luma / (top.luma_variance[cell] + s.luma_floor) + chroma / (top.chroma_variance[cell] + s.chroma_floor)
    ) < FIRE_DISTANCE


cdef int compare(State* s) noexcept nogil:
    """Set `fired` where no background component explains the cell, and return how many those are."""
    cdef int tile, cell, count = 0
    fire(s, s.fired)
    for tile in range(s.first // TILE, s.end // TILE):
        if not tile_flags(s.fired + tile * TILE):
            continue
        for cell in range(tile * TILE, (tile + 1) * TILE):
            if not s.fired[cell]:
                continue
            if lesser_background(s, cell) or (s.shake > 0 and shaken(s, cell)):
                s.fired[cell] = 0
            else:
                s.fired[cell] = BRIGHTER if s.seen.y[cell] > s.mixture[0].mean.y[cell] else DARKER
                count += 1
    return count


cdef void drop_streaks(Shared s) noexcept nogil:
    """Clear what is rain or snow: narrow, brighter, and not there a frame ago (Garg and Nayar, 2004).

    A distant runner in a thermal picture is all of that too, so they are cleared only while there are many.
    """
    cdef bint raining = s.streaks >= RAINING_STREAKS
    s.streaks = 0
    cdef int tile, cell, length = 0
    cdef uint8_t firings = 0, lasting = 0
    for tile in range(s.first // TILE, s.end // TILE):
        if not tile_flags(s.fired + tile * TILE) | tile_flags(s.fired_before + tile * TILE):
            continue
        for cell in range(tile * TILE, (tile + 1) * TILE):
            lasting |= s.fired_before[cell] if s.fired[cell] else 0
            s.fired_before[cell] = s.fired[cell]
            if not s.fired[cell]:
                continue
            firings |= s.fired[cell]
            length += 1
            if not s.fired[cell + 1]:
                if firings == BRIGHTER and length <= STREAK_CELLS and not lasting:
                    s.streaks += 1
                    if raining:
                        memset(s.fired + cell + 1 - length, 0, length)
                firings = lasting = length = 0
