# How the mixture and the picture follow the scene.

cdef enum:
    STRIP = 256  # cells whose pixels learn together, in buffers on the stack

cdef float MATCH_DISTANCE = 16  # squared, in standard deviations; wider than firing, so that the tails are learned
cdef float NOISE_RATE = 0.6  # a variance needs more samples than a mean, so it learns at this share of the rate
cdef float WIDEST_MISS = 6  # the most that one sample counts in a variance, in variances
cdef float COVERED_SECONDS = 120  # the memory under an object, which sets how long one that nobody holds lasts
cdef float NEW_VARIANCE = 9
cdef float REMEMBERED_WEIGHT = 0.45
cdef float START_NOISE = 1.5  # grey levels
cdef float START_CONTRAST = 0.04


cdef void copy_pixels(State* s, int cell) noexcept nogil:
    cdef int top = row_of(s, cell) * CELL, left = column_of(s, cell) * CELL, row, column
    cdef int16_t* picture = s.picture + corner_of(s, cell)
    for row in range(min(CELL, s.height - top)):
        for column in range(min(CELL, s.width - left)):
            picture[row * s.pixel_stride + column] = (
                s.y.pixels[(top + row) * s.y.stride + left + column] << FRACTION_BITS
            )


cdef inline void blend(u8_in seen, i16_out picture, i16_in steps, i16_out errors, int count) noexcept nogil:
    """`steps` are in 15-bit fractions. `errors` gains a sixteenth of each error, so a cell's sum is its mean."""
    cdef Py_ssize_t i
    cdef int16_t error
    for i in range(count):
        error = (seen[i] << FRACTION_BITS) - picture[i]
        picture[i] += <int16_t>((((<int32_t>error * steps[i]) >> 14) + 1) >> 1)
        errors[i] += magnitude(error) >> 4


cdef inline void learn_pixels(State* s, int row, f32_in rates, f32_in noise_rates, f32_in matched) noexcept nogil:
    """Move the picture as the heaviest component moved, and learn how far its pixels stray."""
    cdef int16_t[STRIP * CELL] steps, errors
    cdef int strip, left, line, start, count
    cdef Py_ssize_t i
    cdef int16_t step
    cdef float error
    cdef float* grain
    for strip in range((s.columns + STRIP - 1) // STRIP):
        left = strip * STRIP
        start, count = cell_at(s, row, left), min(STRIP, s.columns - left)
        for i in range(count):
            step = <int16_t><int32_t>(rates[left + i] * matched[left + i] * 32767)
            steps[4 * i] = steps[4 * i + 1] = steps[4 * i + 2] = steps[4 * i + 3] = step
        memset(errors, 0, count * CELL * sizeof(int16_t))
        for line in range(min(CELL, s.height - row * CELL)):
            blend(
                s.y.pixels + (row * CELL + line) * s.y.stride + left * CELL,
                s.picture + corner_of(s, start) + line * s.pixel_stride,
                steps, errors, min(count * CELL, s.width - left * CELL),
            )
        grain = s.grain + start
        for i in range(count):
            error = add_four(errors + 4 * i) / <float>(1 << FRACTION_BITS)
            grain[i] += noise_rates[left + i] * (smaller(error, 3 * grain[i] + 1) + TINY - grain[i])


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
    cdef float limit = MATCH_DISTANCE, widest = WIDEST_MISS
    for i in range(count):
        luma = square(y[i] - smaller(mean_y[i], 255))
        chroma = square(u[i] - mean_u[i]) + square(v[i] - mean_v[i])
        luma_spread, chroma_spread = luma_variance[i] + luma_floor, chroma_variance[i] + chroma_floor
        matched[i] = <float>(luma * chroma_spread + chroma * luma_spread < limit * luma_spread * chroma_spread)
        step = rates[i] * matched[i]
        mean_y[i] += step * (y[i] - mean_y[i])
        mean_u[i] += step * (u[i] - mean_u[i])
        mean_v[i] += step * (v[i] - mean_v[i])
        weight[i] += step - rates[i] * weight[i]
        # Misses widen it too, by a bounded step: a variance that starts too small could never grow otherwise.
        luma_variance[i] += noise_rates[i] * (smaller(luma, widest * luma_spread) + TINY - luma_variance[i])
        chroma_variance[i] += noise_rates[i] * (smaller(chroma, widest * chroma_spread) + TINY - chroma_variance[i])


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
        s.support[cell] = 0
        copy_pixels(s, cell)


cdef vectorised learn_row(
    State* s, int row, float rate, float seconds, f32_out rates, f32_out noise_rates, f32_out matched
) noexcept nogil:
    """Update a row of cells that was last updated `seconds` ago. The last three arguments are rows of scratch."""
    cdef int start = cell_at(s, row, 0), count = s.columns, k
    cdef Py_ssize_t i
    cdef Component* top = &s.mixture[0]
    cdef float* support = s.support + start
    cdef const uint8_t* cover = s.cover + start
    cdef float covered_rate = smaller(seconds / COVERED_SECONDS, rate), noise_rate = NOISE_RATE, least
    for i in range(count):
        least = covered_rate * <float>(cover[i] < <uint8_t>HELD)
        rates[i] = larger(rate * <float>(cover[i] < <uint8_t>COVERED), least)
        noise_rates[i] = noise_rate * larger(rate * <float>(cover[i] == <uint8_t>OPEN), least)
    learn_heaviest(
        s.seen.y + start, s.seen.u + start, s.seen.v + start, rates, noise_rates,
        top.mean.y + start, top.mean.u + start, top.mean.v + start,
        top.luma_variance + start, top.chroma_variance + start, top.weight + start,
        matched, s.luma_floor, s.chroma_floor, count,
    )
    for k in range(1, COMPONENTS):
        fade(s.mixture[k].weight + start, rates, count)
    learn_pixels(s, row, rates, noise_rates, matched)
    cdef int misses = 0
    for i in range(count):
        support[i] += seconds * matched[i]
        misses += matched[i] == 0
    for i in range(count if misses else 0):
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
        s.mixture[1].weight[cell] = REMEMBERED_WEIGHT
    place(s, &s.mixture[0], cell, 1 - s.mixture[1].weight[cell])
    copy_pixels(s, cell)
    s.support[cell] = 0
    s.fired[cell] = 0
    s.kind[cell] = CLEAR


cdef void restart(State* s) noexcept nogil:
    """Forget all means. A cell is expected to vary with its contrast, or as it did, if that is more."""
    cdef int cell
    cdef float noise
    cdef Component* top = &s.mixture[0]
    for cell in range(s.first, s.end):
        if s.inside[cell]:
            adopt(s, cell, False)
            noise = START_NOISE + START_CONTRAST * relief(s, s.seen.y, cell)
            s.grain[cell] = larger(s.grain[cell], noise)
            top.luma_variance[cell] = larger(top.luma_variance[cell], square(noise))
            top.chroma_variance[cell] = larger(top.chroma_variance[cell], square(noise / 2))
            s.cover[cell] = OPEN


cdef void hold_box(State* s, Span span) noexcept nogil:
    """Stop all learning where something differs. The background around it goes on following the light."""
    cdef int row, cell
    for row in range(span.top, span.bottom):
        for cell in range(cell_at(s, row, span.left), cell_at(s, row, span.right)):
            if s.near[cell]:
                s.cover[cell] = HELD


cdef void absorb_box(State* s, Span span) noexcept nogil:
    """What an object hides is remembered, so that it leaves no ghost if it soon moves on."""
    cdef int row, cell
    for row in range(span.top, span.bottom):
        for cell in range(cell_at(s, row, span.left), cell_at(s, row, span.right)):
            adopt(s, cell, s.fired[cell])
