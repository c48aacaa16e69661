# Tells objects from shadows and patches of light, cell by cell, and sets the thresholds that pixels then face.
#
# Light multiplies what is there: it keeps colour and texture, and it changes gradually. Levels are grey levels.

cdef float FAINT_SHADOW = 0.8  # ratios of brightness to the background's
cdef float DEEP_SHADOW = 0.55
cdef float DEEPEST_SHADOW = 0.3
cdef float PIXEL_LEVELS = 4  # a pixel differs beyond this, and so many times its noise
cdef float PIXEL_NOISE = 2.5
cdef float EDGE_LEVELS = 4.5  # likewise for a new edge
cdef float EDGE_NOISE = 2
cdef float EDGE_OF_LIGHT = 0.05  # the gradient of a penumbra, for each level that the brightness changes
cdef float COLOUR_NOISE = 3.5
cdef float COLOUR_OF_LIGHT = 0.12  # the tint of a lamp or of the sky, for each level that the brightness changes
cdef float BLEACHED = 225  # luma from which light can wash out all colour
cdef float STEP_SHARE = 0.35  # a change of light by this share within two cells is an outline
cdef float UPRIGHT_STEP_SHARE = 0.18
cdef float STEP_NOISE = 4
cdef float STILL_LEVELS = 3
cdef float UNREST_SECONDS = 5
cdef float ONSET_UNREST = 0.3  # traffic makes onsets too, so they count for less than swings
cdef float RESTLESS = 4
cdef float FLAT_RATIO = 1.5  # a cast shadow is this much wider than high, and its caster this much higher
cdef float UPRIGHT_RATIO = 2  # a plain stretch between outlines this much higher than it is wide is a body
cdef float OUTLINE_CONTRAST = 0.45  # the share of an object's contrast at which its outline is drawn
cdef float OUTLINE_LEVELS = 25  # beyond which a pixel is no blurred fringe, however strong its neighbours
cdef float OUTLINE_COLOUR = 0.8  # higher than for luma, because codecs smear colour

cdef enum:  # bits, in the order of `beside`
    LEFT = 1
    RIGHT = 2
    ABOVE = 4
    BELOW = 8


cdef inline float brightness(State* s, float luma) noexcept nogil:
    return larger(luma - s.black + 4, 1)


cdef inline float foreign_colour(State* s, int cell, float ratio) noexcept nogil:
    """The change of chroma that light does not explain: it scales chroma, by at most as much as luma."""
    cdef float u = s.mixture[0].mean.u[cell], v = s.mixture[0].mean.v[cell]
    cdef float du = s.seen.u[cell] - u, dv = s.seen.v[cell] - v
    cdef float scale = (du * u + dv * v) / (u * u + v * v + 1)
    cdef float least = -1 if s.seen.y[cell] > BLEACHED else smaller(ratio - 1, 0)
    scale = smaller(larger(scale, least), larger(ratio - 1, 0))
    return sqrtf(square(du - scale * u) + square(dv - scale * v))


cdef inline bint is_coloured(State* s, int cell) noexcept nogil:
    cdef float change = fabsf(s.seen.y[cell] - s.mixture[0].mean.y[cell])
    return s.detail[cell].colour > COLOUR_NOISE * s.detail[cell].chroma_noise + COLOUR_OF_LIGHT * change


cdef inline float light_step(State* s, int cell, float noise) noexcept nogil:
    """The share by which the light would have to change from the left of a cell to its right, if beyond noise."""
    cdef const float* mean = s.mixture[0].mean.y
    cdef float left_expected = brightness(s, mean[cell - 1]), right_expected = brightness(s, mean[cell + 1])
    cdef float left = brightness(s, s.seen.y[cell - 1]) * right_expected
    cdef float right = brightness(s, s.seen.y[cell + 1]) * left_expected
    cdef bint real = fabsf(left - right) > noise * larger(left_expected, right_expected)
    return (real & s.inside[cell - 1] & s.inside[cell + 1]) * fabsf(left - right) / larger(left, right)


cdef inline bint light_steps(State* s, int cell) noexcept nogil:
    """Finds the outlines that noise or blur hide from single pixels. A weak one counts if it runs upright."""
    cdef float noise = STEP_NOISE * s.detail[cell].luma_noise, step = light_step(s, cell, noise)
    if step > STEP_SHARE:
        return True
    return (
        step > UPRIGHT_STEP_SHARE
        and s.fired[cell] == DARKER
        and s.inside[cell - 2 * s.stride]
        and s.inside[cell + 2 * s.stride]
        and light_step(s, cell - 2 * s.stride, noise) > UPRIGHT_STEP_SHARE
        and light_step(s, cell + 2 * s.stride, noise) > UPRIGHT_STEP_SHARE
    )


cdef inline bint is_quiet(State* s, int cell) noexcept nogil:
    return (s.near[cell] != 0) & (s.kind[cell] == CLEAR)


cdef inline Kind judge(State* s, int cell) noexcept nogil:
    """The kind of a cell that has changed."""
    cdef Detail* detail = s.detail + cell
    cdef float expected = smaller(s.mixture[0].mean.y[cell], 255), change = fabsf(s.seen.y[cell] - expected)
    cdef float ratio = brightness(s, s.seen.y[cell]) / brightness(s, expected)
    cdef float noise = detail.pixel_noise * smaller(larger(ratio, 1), 3)  # light brings out ripples as well
    cdef float explained = EDGE_LEVELS + EDGE_NOISE * noise + fabsf(ratio - 1) * detail.texture + EDGE_OF_LIGHT * change
    detail.colour = foreign_colour(s, cell, ratio)
    detail.chroma_noise = sqrtf(s.mixture[0].chroma_variance[cell] + s.chroma_floor)
    if (ratio < DEEPEST_SHADOW) | is_coloured(s, cell):
        return MARKED
    # Where noise would hide any edge, nothing shows that a dark patch is plain, and it is safer to call it a thing.
    if (ratio < DEEP_SHADOW and 2 * explained > change) or light_steps(s, cell):
        return MARKED
    # An edge on the left or top border of the cell was counted next door.
    cdef float across = larger(detail.across, s.detail[cell - 1].across * is_quiet(s, cell - 1))
    cdef float down = larger(detail.down, s.detail[cell - s.stride].down * is_quiet(s, cell - s.stride))
    if across + down > explained:
        # Foreshortening lays the edges of a sharp shadow nearly level.
        return DARK if ratio < 1 and across + down / 5 < explained else MARKED
    return DARK if ratio < DEEP_SHADOW else FAINT if FAINT_SHADOW < ratio < 1 else LIT


cdef inline void note_history(State* s, int cell, float seconds) noexcept nogil:
    cdef Detail* detail = s.detail + cell
    cdef uint32_t frames = s.frame - detail.frame
    cdef bint brighter = s.seen.y[cell] > s.mixture[0].mean.y[cell]
    if (frames == 1) & (fabsf(s.seen.y[cell] - detail.anchor) < STILL_LEVELS + 2 * detail.luma_noise):
        detail.still_seconds += seconds
    else:
        detail.anchor, detail.still_seconds = s.seen.y[cell], 0
    detail.unrest *= square(larger(1 - frames * seconds / (2 * UNREST_SECONDS), 0))
    detail.unrest += larger(brighter != detail.brighter, ONSET_UNREST * (frames != 1)) + TINY
    detail.frame, detail.brighter = s.frame, brighter


cdef vectorised classify(Shared s, float seconds) noexcept nogil:
    cdef int k, cell
    cdef Detail* detail
    cdef float least_noise = <float>0.7 * sqrtf(s.luma_floor)
    for k in range(s.active_count):
        cell = s.active[k]
        detail = s.detail + cell
        detail.luma_noise = sqrtf(s.mixture[0].luma_variance[cell] + s.luma_floor)
        detail.pixel_noise = larger(s.grain[cell], least_noise)
        detail.colour = 0
        if s.fired[cell] or detail.difference >= PIXEL_LEVELS + PIXEL_NOISE * detail.pixel_noise:
            s.kind[cell] = judge(s, cell)
            note_history(s, cell, seconds)


cdef void find_shade(Shared s) noexcept nogil:
    """Noise, water and leaves change each cell on its own. What darkens or brightens neighbours alike is not noise."""
    cdef int k, j, cell, alike
    cdef uint8_t firing
    for k in range(s.active_count):
        cell = s.active[k]
        firing, alike = s.fired[cell], 0
        for j in range(9):
            alike += (s.fired[cell + around(s, j)] & firing) != 0
        s.claim[cell] = SHADED * ((alike > 3) & (s.detail[cell].unrest < RESTLESS))


cdef inline int column_height(State* s, int cell) noexcept nogil:
    return s.detail[cell].above + s.detail[cell].below - 1


cdef inline void judge_by_shape(State* s, int start, int end) noexcept nogil:
    """In one row's run of changed cells, make light of the dark stretches that lie flat, and dark of upright ones."""
    cdef int cell, left = start, right, walls, tallest = 0
    cdef float least
    cdef bint caster_unseen = not s.inside[start - 1] or not s.inside[end]
    for cell in range(start, end):
        tallest = max(tallest, column_height(s, cell))
    while left < end:
        right = left
        while right < end and s.kind[right] != MARKED:
            right += 1
        walls = min(column_height(s, left - 1), column_height(s, right)) if start < left and right < end else 0
        for cell in range(left, right):
            least = FLAT_RATIO * column_height(s, cell)
            if s.kind[cell] == DARK and right - left >= least and (caster_unseen or tallest >= least):
                s.kind[cell] = LIT
            elif s.kind[cell] == LIT and walls >= UPRIGHT_RATIO * (right - left):
                s.kind[cell] = DARK
        left = right + 1


cdef void find_cast_shadows(Shared s) noexcept nogil:
    """A shadow in sunlight is as dark and plain as a coat, but it lies flat beside something taller."""
    cdef int k, cell, other, start = 0
    cdef bint plain = False
    for k in range(s.active_count):
        cell = s.active[k]
        other = cell - s.stride
        s.detail[cell].above = (s.kind[cell] >= DARK) * (1 + (s.kind[other] >= DARK) * s.detail[other].above)
    for k in range(s.active_count - 1, -1, -1):
        cell = s.active[k]
        other = cell + s.stride
        s.detail[cell].below = (s.kind[cell] >= DARK) * (1 + (s.kind[other] >= DARK) * s.detail[other].below)
    for k in range(s.active_count):
        cell = s.active[k]
        start = cell if s.kind[cell - 1] == CLEAR else start
        plain |= (s.kind[cell] == LIT) | (s.kind[cell] == DARK)
        if plain & (s.kind[cell + 1] == CLEAR):
            judge_by_shape(s, start, cell + 1)
            plain = False


cdef inline uint8_t side(State* s, int neighbour, uint8_t direction) noexcept nogil:
    return (s.sides[neighbour] | -(s.kind[neighbour] >= DARK)) & direction


cdef void keep_objects(Shared s) noexcept nogil:
    """Keep what light cannot explain, and the cells that it surrounds. A faint shadow between feet is open below."""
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
        s.kept[cell] = (s.kind[cell] >= DARK) | (count + (s.kind[cell] == LIT) >= 4)


cdef inline int16_t outline_threshold(State* s, int cell) noexcept nogil:
    cdef Detail* detail = s.detail + cell
    cdef float contrast = 0, colour = 0
    cdef int j, other
    for j in range(9):
        other = cell + around(s, j)
        contrast = larger(contrast, s.kept[other] * s.detail[other].difference)
        colour = larger(colour, s.kept[other] * s.detail[other].colour)
    if detail.colour > larger(COLOUR_NOISE * detail.chroma_noise, OUTLINE_COLOUR * colour):
        return 0
    contrast = smaller(OUTLINE_CONTRAST * contrast, OUTLINE_LEVELS)
    contrast += detail.difference * ((s.kind[cell] != CLEAR) & (s.kept[cell] == 0))  # to stand out from a shadow
    return <int16_t>larger(PIXEL_LEVELS + PIXEL_NOISE * detail.pixel_noise, contrast)


cdef vectorised set_thresholds(Shared s) noexcept nogil:
    """Fill the inside of an object, and put its outline where the difference falls to a share of that inside."""
    cdef int k, j, cell, kept
    for k in range(s.active_count):
        cell = s.active[k]
        kept = 0
        for j in range(9):
            kept += s.kept[cell + around(s, j)]
        s.threshold[cell] = NEVER if kept == 0 else 0 if kept == 9 else outline_threshold(s, cell)
