# Connected regions of cells, and what their outlines say: an object has edges in the frame, a ghost in the model.

cdef float LEAST_AREA_PX = 24
cdef float LEAST_DISTANCE = 20  # from the background, squared and in standard deviations, somewhere in a blob
cdef float SIDE_LEVELS = 20  # a side with more contrast than this gets no more say, or one strong edge would decide
# The frame's share of the contrast along an outline:
cdef float GHOST_SHARE = 0.4  # below this, a still region is a ghost
cdef float DOUBTED_GHOST_SHARE = 0.65  # likewise where the model was seen more briefly than what is there now
cdef float LEAST_SHARE = 0.35  # below this, a blob is dropped; it is solidity 0
cdef float COVERING_SHARE = 0.45  # above this, the background under a blob hardly learns
cdef float SOLID_SHARE = 0.85  # solidity 1
cdef float UNREST_SHARE = 0.03  # taken off for each unit of unrest, so that waves and leaves do get learned
cdef float CHANCE_SIDES = 30  # noise weighs double on an outline this short, which it could have drawn by chance
cdef float SHADOW_TIP = 0.45  # the least ratio of brightness in a blob that can pass for a shadow
cdef float DOUBT_SECONDS = 0.5  # how much more briefly
cdef float TRUST_SECONDS = 3  # a background seen this long is not doubted
cdef float LEAST_OPEN = 0.4  # the part of a still region's outline that must face background for a verdict

cdef float BODY_SHARE = 0.05  # of the picture; a larger patch is more likely light
cdef float BODY_MARKED = 0.04  # of its cells
cdef float BODY_UNREST = 2

cdef struct Outline:
    float seen, expected, noise  # summed contrast across it in the frame and in the model, and by chance
    int open_sides, sides  # cell sides that were compared, and all


cdef int flood(Shared s, int seed) noexcept nogil:
    """Move the cells connected to `seed` from 1 to 2 in `pending`, list them in `region`, and return their number."""
    cdef int done = 0, count = 1, cell, j, other
    s.region[0], s.pending[seed] = seed, 2
    while done < count:
        cell = s.region[done]
        for j in range(9):
            other = cell + around(s, j)
            if s.pending[other] == 1:
                s.pending[other] = 2
                s.region[count] = other
                count += 1
        done += 1
    return count


cdef inline float contrast(Colours colours, int a, int b) noexcept nogil:
    return fabsf(colours.y[a] - colours.y[b]) + fabsf(colours.u[a] - colours.u[b]) + fabsf(colours.v[a] - colours.v[b])


cdef Outline trace(Shared s, int count, bint clear_only) noexcept nogil:
    """Compare across the outline of `region`. Its last cell may be half outside, so use the one before."""
    cdef Outline outline = Outline(0, 0, TINY, 0, 0)
    cdef int k, j, cell, inner, outer
    cdef float seen, expected, noise, weight
    for k in range(count):
        cell = s.region[k]
        for j in range(4):
            outer = cell + beside(s, j)
            if s.pending[outer] or not s.inside[outer]:
                continue
            outline.sides += 1
            if clear_only and s.kind[outer] != CLEAR:
                continue
            inner = cell - beside(s, j) if s.pending[cell - beside(s, j)] else cell
            outline.open_sides += 1
            seen, expected = contrast(s.seen, inner, outer), contrast(s.mixture[0].mean, inner, outer)
            noise = s.detail[cell].luma_noise
            weight = 1 / (seen + expected + noise + SIDE_LEVELS)
            outline.seen += weight * seen
            outline.expected += weight * expected
            outline.noise += weight * noise
    return outline


cdef inline void release(State* s, int count) noexcept nogil:
    cdef int k
    for k in range(count):
        s.pending[s.region[k]] = 0


cdef void adopt_region(State* s, int count) noexcept nogil:
    """With its fringe, whose pixels hold part of what was there."""
    cdef int k, j, other
    for k in range(count):
        for j in range(9):
            other = s.region[k] + around(s, j)
            if s.inside[other] and s.kind[other] == CLEAR:
                adopt(s, other, False)
    for k in range(count):
        adopt(s, s.region[k], False)


cdef bint is_ghost(State* s, int count) noexcept nogil:
    cdef Outline outline = trace(s, count, True)
    cdef float still_seconds = 0, support_seconds = 0
    cdef bint held = False
    cdef int k, cell
    for k in range(count):
        cell = s.region[k]
        still_seconds += s.detail[cell].still_seconds / count
        support_seconds += s.support[cell] / count
        held |= s.cover[cell] == HELD
    cdef float share = (outline.seen + outline.noise) / (outline.seen + outline.expected + 2 * outline.noise)
    cdef bint doubted = support_seconds < smaller(still_seconds - DOUBT_SECONDS, TRUST_SECONDS)
    cdef float limit = DOUBTED_GHOST_SHARE if doubted and not held else GHOST_SHARE
    return share < limit and outline.open_sides >= larger(LEAST_OPEN * outline.sides, 1)


cdef void heal(Shared s, float wait_seconds) noexcept nogil:
    """Adopt the ghosts. Only cells that have been still take part, which parts a ghost from whoever left it."""
    cdef int k, cell, count
    for k in range(s.active_count):
        cell = s.active[k]
        s.pending[cell] = (s.kind[cell] != CLEAR) & (s.detail[cell].still_seconds >= wait_seconds)
    for k in range(s.active_count):
        if s.pending[s.active[k]]:
            count = flood(s, s.active[k])
            if is_ghost(s, count):
                adopt_region(s, count)
            release(s, count)


cdef bint is_body(State* s, int count) noexcept nogil:
    cdef int k, marked = 0
    cdef float unrest = 0
    for k in range(count):
        marked += s.kind[s.region[k]] >= DARK
        unrest += s.detail[s.region[k]].unrest
    return 12 <= count < BODY_SHARE * s.rows * s.columns and marked > BODY_MARKED * count and unrest < BODY_UNREST * count


cdef void keep_faint_bodies(Shared s) noexcept nogil:
    """A small patch with something in it that light cannot explain is kept whole, at the risk of keeping a shadow."""
    cdef int k, j, cell, count
    for k in range(s.active_count):
        s.pending[s.active[k]] = s.kind[s.active[k]] != CLEAR
    for k in range(s.active_count):
        if s.pending[s.active[k]]:
            count = flood(s, s.active[k])
            if is_body(s, count):
                for j in range(count):
                    cell = s.region[j]
                    if brightness(s, s.seen.y[cell]) > DEEP_SHADOW * brightness(s, s.mixture[0].mean.y[cell]):
                        s.kind[cell] = MARKED
            release(s, count)


cdef void erase(State* s, int count) noexcept nogil:
    cdef int k, line
    cdef uint8_t* pixels
    for k in range(count):
        s.share[s.region[k]] = 0
        pixels = s.mask + corner_of(s, s.region[k])
        for line in range(CELL):
            memset(pixels + line * s.pixel_stride, 0, CELL)


cdef void find_box(State* s, int count, float* box) noexcept nogil:
    cdef int left = s.width, top = s.height, right = 0, bottom = 0, k, cell, x, y, row, column
    cdef const uint8_t* pixels
    for k in range(count):
        cell = s.region[k]
        x, y = column_of(s, cell) * CELL, row_of(s, cell) * CELL
        if x >= left and y >= top and x + CELL <= right and y + CELL <= bottom:
            continue
        pixels = s.mask + corner_of(s, cell)
        for row in range(CELL):
            for column in range(CELL):
                if pixels[row * s.pixel_stride + column]:
                    left, right = min(left, x + column), max(right, x + column + 1)
                    top, bottom = min(top, y + row), max(bottom, y + row + 1)
    box[0], box[1], box[2], box[3] = left, top, right - left, bottom - top


cdef float* make_room(float* blobs, int* count, int area) noexcept nogil:
    """The row for a blob in a list that is sorted by area and has one spare row, for those that do not make it."""
    cdef int row = count[0]
    while row > 0 and blobs[6 * (row - 1) + 4] < area:
        row -= 1
    memmove(blobs + 6 * (row + 1), blobs + 6 * row, (count[0] - row) * 6 * sizeof(float))
    count[0] = min(count[0] + 1, MOST_BLOBS)
    return blobs + 6 * row


cdef bint has_substance(State* s, int count) noexcept nogil:
    """Whether `region` is more than noise, more than a scrap of shadow, and more than thin lines such as rain."""
    cdef float edges = 0, body = 0
    cdef bint marked = False, distinct = False
    cdef int k, cell
    for k in range(count):
        cell = s.region[k]
        edges += s.detail[cell].across + s.detail[cell].down - 2 * s.detail[cell].pixel_noise
        body += s.detail[cell].difference
        marked |= s.kind[cell] == MARKED
        distinct = distinct or distance(s, &s.mixture[0], cell) > LEAST_DISTANCE
    return marked and distinct and edges < body


cdef bint is_shadow_tip(State* s, int count) noexcept nogil:
    """Whether `region` is the sharp end of a shadow: grey, not upright, and tied by plain shadow to a caster."""
    cdef int k, j, cell, outer
    cdef bint tied = False
    cdef float ratio
    cdef float[4] box
    for k in range(count):
        cell = s.region[k]
        ratio = brightness(s, s.seen.y[cell]) / brightness(s, s.mixture[0].mean.y[cell])
        if s.kind[cell] != CLEAR and (not SHADOW_TIP < ratio < 1.05 or is_coloured(s, cell)):
            return False
        for j in range(4):
            outer = cell + beside(s, j)
            if not s.pending[outer] and s.fired[outer] == DARKER and s.sides[outer] & (1 << j):
                tied = True
    find_box(s, count, box)
    return tied and box[3] < 1.25 * box[2]


cdef bint is_rim_of_light(State* s, int count) noexcept nogil:
    """Whether `region` is the sharp edge of a beam: all brighter, between background and plain light as bright."""
    cdef int k, j, cell, outer, sides = 0, unlit = 0, lit = 0
    for k in range(count):
        cell = s.region[k]
        if s.fired[cell] == DARKER:
            return False
        for j in range(4):
            outer = cell + beside(s, j)
            if s.pending[outer] or not s.inside[outer]:
                continue
            sides += 1
            if s.fired[outer] != BRIGHTER:
                unlit += 1
            elif s.detail[outer].difference > 0.8 * s.detail[cell].difference:
                lit += 1
    return 4 * lit > sides and 32 * unlit > sides


cdef void report(State* s, int count, float* blobs, int* found) noexcept nogil:
    """Add `region` to the blobs, or else erase it from the mask."""
    cdef int k, area = 0
    cdef float unrest = 0, share = 0
    cdef Outline outline
    for k in range(count):
        area += (s.share[s.region[k]] + 1) >> 4
        unrest += s.detail[s.region[k]].unrest
    if area >= LEAST_AREA_PX and has_substance(s, count) and not is_shadow_tip(s, count):
        outline = trace(s, count, False)
        outline.noise *= 1 + CHANCE_SIDES / (outline.sides + 1)
        share = (outline.seen + TINY) / (outline.seen + outline.expected + outline.noise)
    if share < LEAST_SHARE:
        erase(s, count)
        return
    share -= smaller(UNREST_SHARE * larger(unrest / count - 1, 0), 0.25)
    if is_rim_of_light(s, count):
        share = LEAST_SHARE
    cdef float* blob = make_room(blobs, found, area)
    find_box(s, count, blob)
    blob[4], blob[5] = area, smaller(larger(share - LEAST_SHARE, 0) / (SOLID_SHARE - LEAST_SHARE), 1)
    if share > COVERING_SHARE:
        for k in range(count):
            s.claim[s.region[k]] = COVERED


cdef int find_blobs(Shared s, float* blobs) noexcept nogil:
    """Fill rows of left, top, width, height, area and solidity, and return how many."""
    cdef int k, count, found = 0
    for k in range(s.active_count):
        s.pending[s.active[k]] = s.share[s.active[k]] != 0
    for k in range(s.active_count):
        if s.pending[s.active[k]]:
            count = flood(s, s.active[k])
            report(s, count, blobs, &found)
            release(s, count)
    return found
