# Tells objects from shadows and patches of light, cell by cell, and sets the thresholds that pixels then face.

cdef float FAINT_SHADOW = 0.8
cdef float DEEP_SHADOW = 0.55
cdef float DEEPEST_SHADOW = 0.3
cdef float COLOUR_DEVIATIONS = 3.0
cdef float COLOUR_OF_LIGHT = 0.05
cdef float EDGE_LEAST = 4.5
cdef float EDGE_NOISE = 2.0
cdef float EDGE_OF_SHADE = 0.05
cdef float PIXEL_LEAST = 4
cdef float PIXEL_NOISE = 2.5
cdef float STILL_LEAST = 3
cdef float FLAT_RATIO = 1.5
cdef float CASTER_RATIO = 1.5
cdef float CONTRAST_SHARE = 0.45
cdef float CONTRAST_MOST = 25
cdef float COLOUR_FORCE = 4
cdef float COLOUR_SHARE = 0.7
cdef float LIT_SIDES = 3
cdef float FILL_SIDES = 4
cdef float UNREST_SECONDS = 5
cdef float ONSET = 0.3
cdef float RESTLESS = 4
cdef float STEP_SHARE = 0.4
cdef float STEP_NOISE = 4
cdef float BLIND = 0.5
cdef float THIN = 1.3
cdef float ALIKE = 3
cdef float DOWN_SHARE = 0.2

cdef enum:
    LEFT = 1
    RIGHT = 2
    ABOVE = 4
    BELOW = 8


cdef inline Kind judge(State* s, int cell) noexcept nogil:
    cdef Detail* detail = s.detail + cell
    cdef Component* top = &s.mixture[0]
    cdef float expected = smaller(top.mean.y[cell], 255), change = fabsf(s.seen.y[cell] - expected)
    cdef float ratio = larger(s.seen.y[cell] - s.black + 4, 1) / larger(expected - s.black + 4, 1)
    cdef float u = top.mean.u[cell], v = top.mean.v[cell], du = s.seen.u[cell] - u, dv = s.seen.v[cell] - v
    # Light scales chroma by anything from not at all to as much as luma.
    cdef float scale = (du * u + dv * v) / (u * u + v * v + 1)
    scale = smaller(larger(scale, smaller(ratio - 1, 0)), larger(ratio - 1, 0))
    detail.colour = sqrtf(square(du - scale * u) + square(dv - scale * v))
    detail.luma_noise = sqrtf(top.luma_variance[cell] + s.luma_floor)
    detail.chroma_noise = sqrtf(top.chroma_variance[cell] + s.chroma_floor)
    detail.pixel_noise = larger(s.grain[cell], sqrtf(s.luma_floor) * <float>0.7)
    if not s.fired[cell] and detail.difference < PIXEL_LEAST + PIXEL_NOISE * detail.pixel_noise:
        return CLEAR
    if detail.colour > COLOUR_DEVIATIONS * detail.chroma_noise + COLOUR_OF_LIGHT * change or ratio < DEEPEST_SHADOW:
        return MARKED
    cdef float explained = (
        EDGE_LEAST + EDGE_NOISE * detail.pixel_noise + fabsf(ratio - 1) * detail.texture + EDGE_OF_SHADE * change
    )
    if ratio < DEEP_SHADOW and explained > BLIND * change:
        return MARKED
    cdef float left = s.seen.y[cell - 1] - s.black + 4, right = s.seen.y[cell + 1] - s.black + 4
    cdef float left_expected = top.mean.y[cell - 1] - s.black + 4, right_expected = top.mean.y[cell + 1] - s.black + 4
    cdef float step = fabsf(left * right_expected - right * left_expected)
    if s.inside[cell - 1] and s.inside[cell + 1] and step > STEP_SHARE * larger(left * right_expected, right * left_expected) and step > STEP_NOISE * detail.luma_noise * larger(left_expected, right_expected):
        return MARKED
    if ratio < 1 and detail.across + DOWN_SHARE * detail.down < explained and detail.across + detail.down > explained:
        return DARK
    if detail.across + detail.down > explained:
        return MARKED
    return DARK if ratio < DEEP_SHADOW else FAINT if FAINT_SHADOW < ratio < 1 else LIT


cdef vectorised classify(State* s, float seconds) noexcept nogil:
    """Give each active cell its kind, and note how long a changed one has stayed as it is."""
    cdef int k, cell
    cdef bint brighter
    cdef Detail* detail
    for k in range(s.active_count):
        cell = s.active[k]
        s.kind[cell] = judge(s, cell)
        if s.kind[cell] == CLEAR:
            continue
        detail = s.detail + cell
        if detail.frame == s.frame - 1 and fabsf(s.seen.y[cell] - detail.anchor) < STILL_LEAST + 2 * detail.luma_noise:
            detail.still_seconds += seconds
        else:
            detail.anchor, detail.still_seconds = s.seen.y[cell], 0
        brighter = s.seen.y[cell] > s.mixture[0].mean.y[cell]
        detail.unrest *= square(larger(1 - (s.frame - detail.frame) * seconds / (2 * UNREST_SECONDS), 0))
        detail.unrest += 1 if brighter != detail.brighter else ONSET if detail.frame != s.frame - 1 else 0
        detail.frame, detail.brighter = s.frame, brighter


cdef void find_shade(State* s) noexcept nogil:
    """Noise, water and leaves change each cell on its own. What darkens or brightens neighbours alike is not noise."""
    cdef int k, j, cell, other, alike
    cdef int[8] steps = [-1, 1, -s.stride, s.stride, -s.stride - 1, -s.stride + 1, s.stride - 1, s.stride + 1]
    cdef const float* mean = s.mixture[0].mean.y
    for k in range(s.active_count):
        cell = s.active[k]
        if s.fired[cell] and s.detail[cell].unrest < RESTLESS:
            alike = 0
            for j in range(8):
                other = cell + steps[j]
                alike += s.fired[other] & ((s.seen.y[other] > mean[other]) == (s.seen.y[cell] > mean[cell]))
            s.claim[cell] = SHADED if alike >= ALIKE else OPEN


cdef inline int column_height(State* s, int cell) noexcept nogil:
    return s.detail[cell].above + s.detail[cell].below - 1 if s.kind[cell] >= DARK else 0


cdef void lay_flat(State* s, int start, int end) noexcept nogil:
    """In one row's run of changed cells, turn the dark stretches that are cast shadows into mere light."""
    cdef int cell, left, right, tallest = 0
    for cell in range(start, end):
        tallest = max(tallest, column_height(s, cell))
    cdef bint caster_unseen = not s.inside[start - 1] or not s.inside[end]
    left = start
    while left < end:
        right = left
        while right < end and s.kind[right] != MARKED:
            right += 1
        for cell in range(left, right):
            if right - left >= FLAT_RATIO * column_height(s, cell) and (
                caster_unseen or tallest >= CASTER_RATIO * column_height(s, cell)
            ):
                s.kind[cell] = min(s.kind[cell], LIT)
        left = right + 1


cdef void find_cast_shadows(State* s) noexcept nogil:
    """A shadow in sunlight is as dark and plain as a coat, but it lies flat beside something taller."""
    cdef int k, cell, start = 0
    for k in range(s.active_count):
        cell = s.active[k]
        if s.kind[cell] >= DARK:
            s.detail[cell].above = 1 + (s.detail[cell - s.stride].above if s.kind[cell - s.stride] >= DARK else 0)
    for k in range(s.active_count - 1, -1, -1):
        cell = s.active[k]
        if s.kind[cell] >= DARK:
            s.detail[cell].below = 1 + (s.detail[cell + s.stride].below if s.kind[cell + s.stride] >= DARK else 0)
    for k in range(s.active_count):
        cell = s.active[k]
        if s.kind[cell] != CLEAR:
            if s.kind[cell - 1] == CLEAR:
                start = cell
            if s.kind[cell + 1] == CLEAR:
                lay_flat(s, start, cell + 1)


cdef inline uint8_t side(State* s, int neighbour, uint8_t direction) noexcept nogil:
    cdef Detail* detail = s.detail + neighbour
    return direction if s.kind[neighbour] >= DARK and detail.across + detail.down < THIN * detail.difference + 2 * detail.pixel_noise else s.sides[neighbour] & direction


cdef vectorised keep_objects(State* s) noexcept nogil:
    """Keep what light cannot explain, and the plain or unchanged cells that it surrounds."""
    cdef int k, cell, count
    cdef uint8_t sides
    for k in range(s.active_count):
        cell = s.active[k]
        s.sides[cell] = side(s, cell - 1, LEFT) | side(s, cell - s.stride, ABOVE)
    for k in range(s.active_count - 1, -1, -1):
        cell = s.active[k]
        sides = s.sides[cell] | side(s, cell + 1, RIGHT) | side(s, cell + s.stride, BELOW)
        s.sides[cell] = sides
        count = (sides & 1) + (sides >> 1 & 1) + (sides >> 2 & 1) + (sides >> 3)
        s.kept[cell] = s.kind[cell] >= DARK or count >= (LIT_SIDES if s.kind[cell] == LIT else FILL_SIDES)


cdef vectorised set_thresholds(State* s) noexcept nogil:
    """Fill the inside of an object, and put its outline where the difference falls to a share of that inside."""
    cdef int k, j, cell, other, neighbours
    cdef int[9] steps = [0, -1, 1, -s.stride, s.stride, -s.stride - 1, -s.stride + 1, s.stride - 1, s.stride + 1]
    cdef float contrast, colour
    cdef Detail* detail
    for k in range(s.active_count):
        cell = s.active[k]
        neighbours = 0
        for j in range(9):
            neighbours += s.kept[cell + steps[j]]
        if neighbours == 0 or neighbours == 9:
            s.threshold[cell] = 0 if neighbours else NEVER
            continue
        contrast = colour = 0
        for j in range(9):
            other = cell + steps[j]
            contrast = larger(contrast, s.kept[other] * s.detail[other].difference)
            colour = larger(colour, s.kept[other] * s.detail[other].colour)
        detail = s.detail + cell
        if detail.colour > larger(COLOUR_FORCE * detail.chroma_noise, COLOUR_SHARE * colour):
            s.threshold[cell] = 0
            continue
        contrast = smaller(CONTRAST_SHARE * contrast, CONTRAST_MOST)
        if s.kind[cell] != CLEAR and not s.kept[cell]:
            contrast += detail.difference
        s.threshold[cell] = <int16_t>larger(PIXEL_LEAST + PIXEL_NOISE * detail.pixel_noise, contrast)
