# Connected regions of cells, and what their outlines say: an object has edges in the frame, a ghost in the model.

cdef float LEAST_AREA = 24  # pixels
cdef float GHOST_RATIO = 0.4
cdef float DROP_RATIO = 0.35
cdef float SOLID_RATIO = 0.45
cdef float OUTLINE_NOISE = 1
cdef float UNREST_COST = 0.03
cdef float ROUGH = 1
cdef float VOTE_LEVELS = 20
cdef float DOUBT_RATIO = 0.65
cdef float DOUBT_SECONDS = 0.5
cdef float OPEN_SHARE = 0.4
cdef float LEAST_MARKED = 1
cdef float LEAST_STRENGTH = 20

cdef struct Outline:
    float seen, expected, noise  # summed contrast across it in the frame and in the model, and by chance
    int open_sides, sides  # cell sides that face plain background, and all


cdef int flood(State* s, int seed) noexcept nogil:
    """Move the cells connected to `seed` from 1 to 2 in `pending`, list them in `region`, and return their number."""
    cdef int[8] steps = [-1, 1, -s.stride, s.stride, -s.stride - 1, -s.stride + 1, s.stride - 1, s.stride + 1]
    cdef int done = 0, count = 1, j, other
    cdef uint8_t* pending = s.pending
    cdef int32_t* region = s.region
    region[0], pending[seed] = seed, 2
    while done < count:
        for j in range(8):
            other = region[done] + steps[j]
            if pending[other] == 1:
                pending[other] = 2
                region[count] = other
                count += 1
        done += 1
    return count


cdef inline float contrast(Colours colours, int a, int b) noexcept nogil:
    return fabsf(colours.y[a] - colours.y[b]) + fabsf(colours.u[a] - colours.u[b]) + fabsf(colours.v[a] - colours.v[b])


cdef Outline trace(State* s, int count, bint clear_only) noexcept nogil:
    """Compare across the outline of `region`, from one cell further in where there is one: the last is part outside."""
    cdef Outline outline = Outline(0, 0, TINY, 0, 0)
    cdef int[4] steps = [-1, 1, -s.stride, s.stride]
    cdef int k, j, cell, inner, outer
    cdef float seen, expected, noise, weight
    for k in range(count):
        cell = s.region[k]
        for j in range(4):
            outer = cell + steps[j]
            if s.pending[outer] or not s.inside[outer]:
                continue
            outline.sides += 1
            if clear_only and s.kind[outer] != CLEAR:
                continue
            inner = cell - steps[j] if s.pending[cell - steps[j]] else cell
            outline.open_sides += 1
            seen, expected = contrast(s.seen, inner, outer), contrast(s.mixture[0].mean, inner, outer)
            noise = OUTLINE_NOISE * s.detail[cell].luma_noise
            weight = 1 / (seen + expected + noise + VOTE_LEVELS)
            outline.seen += weight * seen
            outline.expected += weight * expected
            outline.noise += weight * noise
    return outline


cdef inline void release(State* s, int count) noexcept nogil:
    cdef int k
    for k in range(count):
        s.pending[s.region[k]] = 0


cdef void adopt_region(State* s, int count, bint remember) noexcept nogil:
    """With its fringe, whose pixels hold part of what was there."""
    cdef int k, down, across, other
    for k in range(count):
        for down in range(-1, 2):
            for across in range(-1, 2):
                other = s.region[k] + down * s.stride + across
                if s.inside[other] and s.kind[other] == CLEAR and not s.pending[other]:
                    adopt(s, other, False)
    for k in range(count):
        adopt(s, s.region[k], remember)


cdef bint heal(State* s, float wait_seconds) noexcept nogil:
    """Adopt the regions that have been still for a while and are ghosts. Return whether there were any."""
    cdef int k, j, cell, count
    cdef float lead, limit
    cdef bint healed = False, held
    cdef Outline outline
    for k in range(s.active_count):
        cell = s.active[k]
        s.pending[cell] = s.kind[cell] != CLEAR and s.detail[cell].still_seconds >= wait_seconds
    for k in range(s.active_count):
        if s.pending[s.active[k]]:
            count = flood(s, s.active[k])
            outline = trace(s, count, True)
            lead = 0
            held = False
            for j in range(count):
                cell = s.region[j]
                lead += s.detail[cell].still_seconds - s.support[cell]
                held |= s.cover[cell] == HELD
            limit = DOUBT_RATIO if lead > DOUBT_SECONDS * count and not held else GHOST_RATIO
            if outline.open_sides >= OPEN_SHARE * outline.sides and (
                outline.seen + outline.noise < limit * (outline.seen + outline.expected + 2 * outline.noise)
            ):
                adopt_region(s, count, False)
                healed = True
            release(s, count)
    return healed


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


cdef int find_blobs(State* s, float* blobs) noexcept nogil:
    """List the mask's regions, erase those that are specks or ghosts, and leave in `kept` those that look real."""
    cdef int k, j, cell, count, area, marked, found = 0
    cdef float ratio, strength, unrest, edges, body
    cdef Detail* detail
    cdef float* blob
    cdef Outline outline
    for k in range(s.active_count):
        cell = s.active[k]
        s.pending[cell] = s.share[cell] != 0
    for k in range(s.active_count):
        if not s.pending[s.active[k]]:
            continue
        count = flood(s, s.active[k])
        area = 0
        strength = unrest = edges = body = 0
        for j in range(count):
            area += (s.share[s.region[j]] + 1) >> 4
            unrest += s.detail[s.region[j]].unrest
            detail = s.detail + s.region[j]
            edges += detail.across + detail.down - 2 * detail.pixel_noise
            body += detail.difference
            strength = larger(strength, distance(s, &s.mixture[0], s.region[j]))
        ratio = 0
        marked = 0
        for j in range(count):
            marked += s.kind[s.region[j]] == MARKED
        if area >= LEAST_AREA and strength > LEAST_STRENGTH and marked >= LEAST_MARKED and edges < ROUGH * body:
            outline = trace(s, count, False)
            ratio = (outline.seen + TINY) / (outline.seen + outline.expected + outline.noise)
        if ratio < DROP_RATIO:
            erase(s, count)
        else:
            ratio -= smaller(UNREST_COST * larger(unrest / count - 1, 0), 0.25)
            blob = make_room(blobs, &found, area)
            find_box(s, count, blob)
            blob[4], blob[5] = area, smaller(larger(ratio - DROP_RATIO, 0) / (<float>0.85 - DROP_RATIO), 1)
        if ratio > SOLID_RATIO:
            for j in range(count):
                s.claim[s.region[j]] = COVERED
        release(s, count)
    return found
