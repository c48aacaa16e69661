# The coarse pass: a Gaussian mixture over the mean Y, U and V of each cell (Stauffer and Grimson, 1999).
#
# Luma and chroma have a variance each, because water and leaves vary widely in the one and hardly in the other.

cdef float FIRE_DISTANCE = 12  # squared, in standard deviations
cdef float MATCH_DISTANCE = 16
cdef float BACKGROUND_WEIGHT = 0.25  # from which a lesser component counts as background
cdef float COVERED_SECONDS = 120  # the memory under an object, which sets how long one that nobody holds lasts
cdef float NEW_VARIANCE = 9
cdef float VARIANCE_RATE = 0.6
cdef float CLIP = 6
cdef float COVERED_NOISE = 0.5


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


cdef vectorised fire(State* shared, u8_out fired) noexcept nogil:
    cdef State s = shared[0]  # a copy, which the compiler knows that no store changes
    cdef float limit = FIRE_DISTANCE
    cdef Py_ssize_t i
    for i in range(s.first, s.end):
        fired[i] = (distance(&s, &s.mixture[0], i) > limit) & s.inside[i]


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
    for tile in range(s.first, s.end, 8):
        if tile_flags(s.fired + tile):
            for cell in range(tile, tile + TILE):
                if s.fired[cell]:
                    s.fired[cell] = not (lesser_background(s, cell) or s.shake > 0 and shaken(s, cell))
                    count += s.fired[cell]
    return count


cdef inline void place(State* s, Component* component, int cell, float weight) noexcept nogil:
    """Move a component to what is seen."""
    component.mean.y[cell] = s.seen.y[cell]
    component.mean.u[cell] = s.seen.u[cell]
    component.mean.v[cell] = s.seen.v[cell]
    component.weight[cell] = weight


cdef inline void exchange(Component* a, Component* b, int i) noexcept nogil:
    a.mean.y[i], b.mean.y[i] = b.mean.y[i], a.mean.y[i]
    a.mean.u[i], b.mean.u[i] = b.mean.u[i], a.mean.u[i]
    a.mean.v[i], b.mean.v[i] = b.mean.v[i], a.mean.v[i]
    a.luma_variance[i], b.luma_variance[i] = b.luma_variance[i], a.luma_variance[i]
    a.chroma_variance[i], b.chroma_variance[i] = b.chroma_variance[i], a.chroma_variance[i]
    a.weight[i], b.weight[i] = b.weight[i], a.weight[i]


cdef vectorised learn_heaviest(
    f32_in y, f32_in u, f32_in v, f32_in rates, f32_in noise_rates,
    f32_out mean_y, f32_out mean_u, f32_out mean_v, f32_out luma_variance, f32_out chroma_variance, f32_out weight,
    f32_out matched, float luma_floor, float chroma_floor, int count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float luma, chroma, luma_spread, chroma_spread, step
    cdef float limit = MATCH_DISTANCE, clip = CLIP
    for i in range(count):
        luma = square(y[i] - mean_y[i])
        chroma = square(u[i] - mean_u[i]) + square(v[i] - mean_v[i])
        luma_spread, chroma_spread = luma_variance[i] + luma_floor, chroma_variance[i] + chroma_floor
        matched[i] = <float>1 if luma * chroma_spread + chroma * luma_spread < limit * luma_spread * chroma_spread else <float>0
        step = rates[i] * matched[i]
        mean_y[i] += step * (y[i] - mean_y[i])
        mean_u[i] += step * (u[i] - mean_u[i])
        mean_v[i] += step * (v[i] - mean_v[i])
        weight[i] += step - rates[i] * weight[i]
        # Misses widen it too, by a bounded step: a variance that starts too small could never grow otherwise.
        step = noise_rates[i]
        luma_variance[i] += step * (smaller(luma, clip * luma_spread) + TINY - luma_variance[i])
        chroma_variance[i] += step * (smaller(chroma, clip * chroma_spread) + TINY - chroma_variance[i])


cdef vectorised fade(f32_out weight, f32_in rates, int count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        weight[i] = larger(weight[i] - rates[i] * weight[i], TINY)


cdef void learn_lesser(State* s, int cell, float rate) noexcept nogil:
    """Credit a cell that missed its heaviest component to another, or to a new one in place of the lightest."""
    cdef int k
    cdef Component* component
    cdef float step, dy, du, dv
    for k in range(1, COMPONENTS):
        component = &s.mixture[k]
        if component.weight[cell] > TINY and distance(s, component, cell) < FIRE_DISTANCE:
            component.weight[cell] += rate
            step = rate / component.weight[cell]
            dy = s.seen.y[cell] - component.mean.y[cell]
            du = s.seen.u[cell] - component.mean.u[cell]
            dv = s.seen.v[cell] - component.mean.v[cell]
            component.mean.y[cell] += step * dy
            component.mean.u[cell] += step * du
            component.mean.v[cell] += step * dv
            component.luma_variance[cell] += step * (dy * dy + TINY - component.luma_variance[cell])
            component.chroma_variance[cell] += step * (du * du + dv * dv + TINY - component.chroma_variance[cell])
            break
    else:
        k = COMPONENTS - 1
        place(s, &s.mixture[k], cell, rate)
        s.mixture[k].luma_variance[cell] = NEW_VARIANCE
        s.mixture[k].chroma_variance[cell] = NEW_VARIANCE / 4
    while k > 0 and s.mixture[k].weight[cell] > s.mixture[k - 1].weight[cell]:
        exchange(&s.mixture[k], &s.mixture[k - 1], cell)
        k -= 1
    if k == 0:
        copy_pixels(s, cell)


cdef vectorised learn_row(State* s, int row, float rate, float seconds, f32_out rates, f32_out noise_rates, f32_out matched) noexcept nogil:
    """Update a row of cells that was last updated `seconds` ago. The last two arguments are a row of scratch each."""
    cdef int start = cell_at(s, row, 0), count = s.columns, k
    cdef Py_ssize_t i
    cdef Component* top = &s.mixture[0]
    cdef float* support = s.support + start
    cdef const uint8_t* cover = s.cover + start
    cdef float covered_rate = smaller(seconds / COVERED_SECONDS, rate), noise_rate = VARIANCE_RATE * rate, least, covered_noise = COVERED_NOISE
    for i in range(count):
        least = covered_rate * <float>(cover[i] < <uint8_t>HELD)
        rates[i] = larger(rate * <float>(cover[i] < <uint8_t>COVERED), least)
        noise_rates[i] = larger(noise_rate * <float>(cover[i] == <uint8_t>OPEN), least * covered_noise)
    learn_heaviest(
        s.seen.y + start, s.seen.u + start, s.seen.v + start, rates, noise_rates,
        top.mean.y + start, top.mean.u + start, top.mean.v + start,
        top.luma_variance + start, top.chroma_variance + start, top.weight + start,
        matched, s.luma_floor, s.chroma_floor, count,
    )
    for k in range(1, COMPONENTS):
        fade(s.mixture[k].weight + start, rates, count)
    learn_pixels(s, row, rates, matched, noise_rates)
    for i in range(count):
        support[i] += seconds * matched[i]
    for i in range(count):
        if matched[i] == 0 and rates[i] > 0:
            learn_lesser(s, start + i, rates[i])


cdef void adopt(State* s, int cell, bint remember) noexcept nogil:
    """Make what is seen the background at once. With `remember`, the old one stays background for a while."""
    cdef int k
    for k in range(1, COMPONENTS):
        s.mixture[k].weight[cell] = TINY
    if remember:
        s.mixture[1].luma_variance[cell] = s.mixture[0].luma_variance[cell]
        s.mixture[1].chroma_variance[cell] = s.mixture[0].chroma_variance[cell]
        exchange(&s.mixture[0], &s.mixture[1], cell)
        s.mixture[1].weight[cell] = 0.45
    place(s, &s.mixture[0], cell, 1 - s.mixture[1].weight[cell])
    copy_pixels(s, cell)
    s.support[cell] = 0
    s.fired[cell] = 0
    s.kind[cell] = CLEAR


cdef float START_NOISE = 1.5
cdef float START_CONTRAST = 0.04

cdef void restart(State* s) noexcept nogil:
    """Forget everything but this frame. Until more is known, a cell is expected to vary with its contrast."""
    cdef int cell
    for cell in range(s.first, s.end):
        if s.inside[cell]:
            adopt(s, cell, False)
            s.grain[cell] = START_NOISE + START_CONTRAST * relief(s, s.seen.y, cell)
            s.mixture[0].luma_variance[cell] = square(s.grain[cell])
            s.mixture[0].chroma_variance[cell] = square(s.grain[cell] / 2)
            s.cover[cell] = OPEN
