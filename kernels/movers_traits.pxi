# Measures the foreground in a box.

cdef enum:
    LINES = 24  # rows or columns of a box that are read
    DARKER_LEVELS = 6
    PROFILE = 9  # pixels across an outline
    OUTSIDE = 3  # of those

cdef float DARK_SHARE = 0.08  # light adds to a picture, so what has this much of a darker part is no light
cdef float SHARP_PX = 2  # the blur that is measured on a perfect edge
cdef float LONG_ASPECT = 1.2  # width over height
cdef float UPRIGHT_ASPECT = 0.55  # a walker is narrower, except in mid-stride
cdef float BOX_FILL = 0.4  # a body that the mask has only in part still counts for this share of its box
cdef float LEAST_AREA_PX = 50  # less shows no shape

cdef struct Span:
    int left, top, right, bottom

cdef struct View:
    const int16_t* difference
    const uint8_t* mask
    Py_ssize_t stride  # from row to row
    int width, height

cdef struct Yardstick:
    float base, across, down  # a person whose foot is at (x, y) is base + across * x + down * y tall
    float long, compact, upright  # the least area of an object of each shape, in squares of that height
    bint known


cdef inline float person_height(const Yardstick* k, const float* box) noexcept nogil:
    return max(k.base + k.across * (box[0] + box[2] / 2) + k.down * (box[1] + box[3]), 0)


cdef float bulk_of(const Yardstick* k, const float* box, float area) noexcept nogil:
    cdef float aspect = box[2] / box[3], height = person_height(k, box)
    cdef float least = k.long if aspect > LONG_ASPECT else k.compact if aspect > UPRIGHT_ASPECT else k.upright
    return max(area, BOX_FILL * box[2] * box[3]) / max(least * height * height, LEAST_AREA_PX)


cdef float steepest_rise(const View* v, Span span, float level, bint down) noexcept nogil:
    """Levels a pixel, going inward along rows or `down` columns. Profiles are added up first, which cancels noise."""
    cdef int profile[PROFILE]
    cdef int first = span.top if down else span.left, end = span.bottom if down else span.right
    cdef int lines = span.right - span.left if down else span.bottom - span.top, count = min(lines, LINES)
    cdef int k, i, j, line, way, rise = 0, profiles = 0, limit = v.height if down else v.width
    cdef Py_ssize_t step = v.stride if down else 1, start
    memset(profile, 0, sizeof(profile))
    for k in range(2 * count):
        line, way = (k | 1) * lines // (2 * count), 1 - 2 * (k % 2)
        start = span.left + line if down else (span.top + line) * v.stride
        i = first if way > 0 else end - 1
        while first <= i < end and not (v.mask[start + i * step] and 4 * v.difference[start + i * step] > level):
            i += way
        if first <= i < end and PROFILE <= i < limit - PROFILE:
            profiles += 1
            for j in range(PROFILE):
                profile[j] += v.difference[start + (i + way * (j - OUTSIDE)) * step]
    for j in range(2, PROFILE):
        rise = max(rise, profile[j] - profile[j - 2])
    return <float>rise / (2 * profiles) if profiles else 255


cdef Traits measure(const View* v, const Yardstick* yardstick, const float* box) noexcept nogil:
    cdef Span span = Span(
        <int>max(0, min(v.width, box[0])), <int>max(0, min(v.height, box[1])),
        <int>max(0, min(v.width, box[0] + box[2])), <int>max(0, min(v.height, box[1] + box[3])),
    )
    cdef int k, x, y, inside, in_row, rows = span.bottom - span.top, count = min(rows, LINES)
    cdef int64_t pixels = 0, dark = 0, levels = 0, sum_x = 0, sum_y = 0
    cdef bint cut = span.left < 3 or span.top < 3 or span.right > v.width - 3 or span.bottom > v.height - 3
    cdef float shape = logf(box[3] / box[2])
    for k in range(count):
        y, in_row = span.top + (2 * k + 1) * rows // (2 * count), 0
        for x in range(span.left, span.right):
            inside = v.mask[y * v.stride + x] & 1
            in_row += inside
            sum_x += inside * x
            levels += inside * v.difference[y * v.stride + x]
            dark += inside & (v.difference[y * v.stride + x] < -DARKER_LEVELS)
        pixels, sum_y = pixels + in_row, sum_y + in_row * y
    if pixels == 0:
        return Traits(box[0] + box[2] / 2, box[1] + box[3] / 2, 0, shape, 0, bulk_of(yardstick, box, 0), 0, 1, cut)
    cdef float area = <float>pixels * rows / count, level = <float>levels / pixels, glow = 0, blur_px = 0
    if dark < DARK_SHARE * pixels:
        blur_px = level / max(min(steepest_rise(v, span, level, False), steepest_rise(v, span, level, True)), 0.1)
        glow = max(blur_px - SHARP_PX, 0.01) * max(span.right - span.left, rows) / area
    return Traits(
        <float>sum_x / pixels, <float>sum_y / pixels, sqrtf(area), shape, area / (rows * (span.right - span.left)),
        bulk_of(yardstick, box, area), blur_px, glow, cut,
    )
