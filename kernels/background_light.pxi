# What a sample of the cells says about the whole picture: its exposure, its noise and whether it has colour.

cdef enum:
    SAMPLES = 384
    BINS = 256
    BRIGHTEST = 500  # the model keeps light beyond white, so that a brighter spell can be undone

cdef float LUMA_FLOOR = 1.5  # standard deviations that compression alone reaches
cdef float CHROMA_FLOOR = 1.0
cdef float GLARE = 12  # grey levels below black that a gain turns about, which keeps ratios tame in the dark
cdef float NOISE_SHARE = 0.7  # of the picture's noise that every cell is allowed beyond what it has learned
cdef float GREY_COLOUR = 0.6
cdef float MURKY_NOISE = 1.7
cdef float MURKY_LEVEL = 70
cdef float LEAST_SHAKE = 0.03  # cells; the estimate's own error
cdef float MOST_SHAKE = 1.5
cdef float SHAKE_MARGIN = 1.5  # the estimate is cautious, and a turning camera moves some parts further

cdef struct Sample:
    int count
    float[SAMPLES] seen
    float[SAMPLES] expected
    float[SAMPLES] chroma_error
    float[SAMPLES] seen_colour
    float[SAMPLES] expected_colour

cdef struct Light:
    float gain, offset  # seen = gain * background + offset
    float shift  # the mean change of luma that they make
    float level  # median luma
    float luma_noise, chroma_noise
    float seen_colour, expected_colour  # median distance from grey


cdef inline int sampled_cell(State* s, int k) noexcept nogil:
    """Steps of the golden ratio spread the columns evenly, and in no pattern that a scene could share."""
    return cell_at(s, k * s.rows // SAMPLES, <int64_t>((k * 40503) & 0xFFFF) * s.columns >> 16)


cdef void take_sample(State* s, Sample* sample, bint open_only) noexcept nogil:
    cdef int k, cell
    cdef Colours mean = s.mixture[0].mean
    sample.count = 0
    for k in range(SAMPLES):
        cell = sampled_cell(s, k)
        if open_only and s.cover[cell] != OPEN:
            continue
        sample.seen[sample.count] = s.seen.y[cell]
        sample.expected[sample.count] = mean.y[cell]
        sample.chroma_error[sample.count] = fabsf(s.seen.u[cell] - mean.u[cell]) + fabsf(s.seen.v[cell] - mean.v[cell])
        sample.seen_colour[sample.count] = fabsf(s.seen.u[cell]) + fabsf(s.seen.v[cell])
        sample.expected_colour[sample.count] = fabsf(mean.u[cell]) + fabsf(mean.v[cell])
        sample.count += 1


cdef inline float median(const float* values, int count, float bins_per_unit) noexcept nogil:
    """Of values that are not negative, to the nearest bin."""
    cdef uint16_t[BINS] histogram
    cdef int k, total = 0
    memset(histogram, 0, sizeof(histogram))
    for k in range(count):
        histogram[<int>smaller(values[k] * bins_per_unit + <float>0.5, BINS - 1)] += 1
    for k in range(BINS):
        total += histogram[k]
        if 2 * total >= count:
            break
    return k / bins_per_unit


cdef inline float typical_error(Sample* sample, Light* light, float* errors) noexcept nogil:
    cdef int k
    for k in range(sample.count):
        errors[k] = fabsf(sample.seen[k] - smaller(light.gain * sample.expected[k] + light.offset, 255))
    return median(errors, sample.count, 8)


cdef vectorised fit_light(State* s, Light* light) noexcept nogil:
    """Start from the median ratio, which objects do not move, and refine it by least squares over what agrees."""
    cdef Sample sample
    cdef float[SAMPLES] scratch
    cdef float pivot = s.black - GLARE, limit, weight, x, y, total, sum_x, sum_y, sum_xx, sum_xy, prior
    cdef int k
    take_sample(s, &sample, True)
    if sample.count < SAMPLES // 4:
        take_sample(s, &sample, False)
    for k in range(sample.count):
        scratch[k] = larger(sample.seen[k] - pivot, 1) / larger(sample.expected[k] - pivot, 1)
    light.gain = larger(median(scratch, sample.count, 64), 1 / <float>64)
    light.offset = pivot * (1 - light.gain)
    for _ in range(3):
        limit = 3 * typical_error(&sample, light, scratch) + 1
        total = TINY
        sum_x = sum_y = sum_xx = sum_xy = 0
        for k in range(sample.count):
            x, y = sample.expected[k], sample.seen[k]
            weight = <float>((scratch[k] < limit) & (y < 250))
            total += weight
            sum_x += weight * x
            sum_y += weight * y
            sum_xx += weight * x * x
            sum_xy += weight * x * y
        if total < SAMPLES // 16:
            break
        prior = total * square(2 * limit)  # a scene of one tone says nothing of the slope
        light.gain = (sum_xy - sum_x * sum_y / total + prior * light.gain) / (sum_xx - sum_x * sum_x / total + prior)
        light.offset = (sum_y - light.gain * sum_x) / total
    light.luma_noise = <float>1.5 * typical_error(&sample, light, scratch)
    light.chroma_noise = median(sample.chroma_error, sample.count, 8)
    total = 0
    for k in range(sample.count):
        total += fabsf((light.gain - 1) * sample.expected[k] + light.offset)
    light.shift = total / sample.count
    light.level = median(sample.seen, sample.count, 1)
    light.seen_colour = median(sample.seen_colour, sample.count, 4)
    light.expected_colour = median(sample.expected_colour, sample.count, 4)


cdef float find_shake(State* s, const Light* light) noexcept nogil:
    """How far the whole frame is shifted, in cells: a step of Lucas and Kanade (1981) over the sample."""
    cdef const float* mean = s.mixture[0].mean.y
    cdef float xx = 2, yy = 2  # damping, for scenes with few edges
    cdef float xy = 0, xe = 0, ye = 0, across, down, error, weight, determinant
    cdef int k, cell
    for k in range(SAMPLES):
        cell = sampled_cell(s, k)
        if not (s.inside[cell - s.stride - 1] and s.inside[cell + s.stride + 1]):
            continue
        across = (mean[cell + 1] - mean[cell - 1]) / 2
        down = (mean[cell + s.stride] - mean[cell - s.stride]) / 2
        error = s.seen.y[cell] - light.gain * mean[cell] - light.offset
        # No single edge may decide, since it may be an object's.
        weight = 1 / (across * across + down * down + error * error + 25)
        xx += weight * across * across
        xy += weight * across * down
        yy += weight * down * down
        xe += weight * across * error
        ye += weight * down * error
    determinant = xx * yy - xy * xy
    cdef float shift = sqrtf(square(yy * xe - xy * ye) + square(xx * ye - xy * xe)) / determinant
    return smaller(SHAKE_MARGIN * larger(shift - LEAST_SHAKE, 0), MOST_SHAKE)


cdef inline bint is_murky(const Light* light) noexcept nogil:
    return light.seen_colour < GREY_COLOUR or light.luma_noise > MURKY_NOISE or light.level < MURKY_LEVEL


cdef void set_noise(State* s, float luma, float chroma) noexcept nogil:
    s.luma_floor = square(larger(LUMA_FLOOR, NOISE_SHARE * luma))
    s.chroma_floor = square(larger(CHROMA_FLOOR, NOISE_SHARE * chroma))


cdef vectorised relight(State* s, float gain, float offset) noexcept nogil:
    """Bring the whole model to a new exposure, so that no other stage needs to know of it."""
    cdef Py_ssize_t i, first = s.first, end = s.end
    cdef int k
    cdef Colours mean
    cdef int16_t* picture = s.picture
    cdef float scaled_offset = offset * (1 << FRACTION_BITS) + <float>0.5
    cdef float chroma_gain = gain + offset / 128
    for k in range(COMPONENTS):
        mean = s.mixture[k].mean
        for i in range(first, end):
            mean.y[i] = smaller(larger(gain * mean.y[i] + offset, 0), BRIGHTEST)
        for i in range(first, end):
            mean.u[i] = smaller(larger(chroma_gain * mean.u[i], -128), 127)
            mean.v[i] = smaller(larger(chroma_gain * mean.v[i], -128), 127)
    for i in range(first * CELL * CELL, end * CELL * CELL):
        picture[i] = <int16_t>clamp(gain * picture[i] + scaled_offset, BRIGHTEST << FRACTION_BITS)
