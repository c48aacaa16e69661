# Where a track is expected: a Kalman filter per axis. Noise is in units of the object's size, so one set of
# constants serves near and far objects, and any frame rate.

from libc.math cimport expf, fabsf, hypotf, logf, sqrtf

cdef float PLACE_NOISE = 0.035  # of a detection's centre
cdef float HEIGHT_NOISE = 0.06  # of its log height
cdef float WIDTH_NOISE = 0.12  # more, because of arms and legs
cdef float ACCELERATION = 0.25  # sizes a second, gained in one second
cdef float SPEED_CHANGE = 0.3  # the same, as a share of the speed
cdef float AGILITY = 2.5  # how much more abruptly than a walker a vehicle or a blob changes its speed and its box
cdef float UPRIGHT_DEPTH = 0.6  # what stands upright moves this much less up and down the picture than across
cdef float HEIGHT_DRIFT = 0.08  # log height in one second
cdef float WIDTH_DRIFT = 0.2  # more, because things turn
cdef float COAST_SECONDS = 4  # a hidden object's expected speed fades over this time
cdef float STILL_RADIUS = 0.1  # sizes; more than the box of something at rest wanders

cdef struct Axis:
    float place, speed
    float place_variance, covariance, speed_variance

cdef struct Extent:
    float log, variance

cdef struct Motion:
    Axis x, y
    Extent width, height


cdef inline float square(float value) noexcept nogil:
    return value * value


cdef inline float size_of(const Motion* m) noexcept nogil:
    return expf(max(m.width.log, m.height.log))


cdef inline void box_of(const Motion* m, float* box) noexcept nogil:
    box[2], box[3] = expf(m.width.log), expf(m.height.log)
    box[0], box[1] = m.x.place - box[2] / 2, m.y.place - box[3] / 2


cdef inline float squatness(const Motion* m) noexcept nogil:
    """0 for a standing person, 1 for a car or anything seen from above."""
    return min(max((expf(m.width.log - m.height.log) - 0.5) / 0.4, 0), 1)


cdef Motion start_motion(const float* box) noexcept nogil:
    cdef Motion m
    m.width, m.height = Extent(logf(box[2]), square(WIDTH_NOISE)), Extent(logf(box[3]), square(HEIGHT_NOISE))
    cdef float size = size_of(&m), squat = squatness(&m), speed = (1.2 + 2 * squat) * size
    m.x = Axis(box[0] + box[2] / 2, 0, square(PLACE_NOISE * size), 0, square(speed))
    m.y = Axis(box[1] + box[3] / 2, 0, square(PLACE_NOISE * size), 0, square(speed * max(UPRIGHT_DEPTH, squat)))
    return m


cdef inline void advance_axis(Axis* a, float seconds, float noise) noexcept nogil:
    a.place += a.speed * seconds
    a.place_variance += seconds * (2 * a.covariance + seconds * (a.speed_variance + noise * seconds / 3))
    a.covariance += seconds * (a.speed_variance + noise * seconds / 2)
    a.speed_variance += noise * seconds


cdef void advance(Motion* m, float seconds, bint hidden, float agility) noexcept nogil:
    cdef float size = size_of(m), speed = hypotf(m.x.speed, m.y.speed)
    cdef float noise = square(agility * ACCELERATION * size) + square(SPEED_CHANGE * speed)
    # What moves by many of its sizes also grows or shrinks quickly.
    cdef float growth = (1 + square(speed / size / 2)) * square(agility)
    if hidden:
        m.x.speed *= expf(-seconds / COAST_SECONDS)
        m.y.speed *= expf(-seconds / COAST_SECONDS)
    advance_axis(&m.x, seconds, noise)
    advance_axis(&m.y, seconds, noise * square(max(UPRIGHT_DEPTH, squatness(m))))
    m.width.variance += square(WIDTH_DRIFT) * growth * seconds
    m.height.variance += square(HEIGHT_DRIFT) * growth * seconds


cdef inline void correct_axis(Axis* a, float seen, float noise) noexcept nogil:
    cdef float total = a.place_variance + noise, error = seen - a.place
    a.place += error * a.place_variance / total
    a.speed += error * a.covariance / total
    a.speed_variance -= square(a.covariance) / total
    a.covariance *= noise / total
    a.place_variance *= noise / total


cdef inline void correct_extent(Extent* e, float seen, float noise) noexcept nogil:
    cdef float total = e.variance + noise
    e.log += (logf(seen) - e.log) * e.variance / total
    e.variance *= noise / total


cdef void correct(Motion* m, const float* box, float doubt) noexcept nogil:
    """`doubt` multiplies the detection's noise."""
    cdef float noise = square(PLACE_NOISE * size_of(m) * doubt)
    correct_axis(&m.x, box[0] + box[2] / 2, noise)
    correct_axis(&m.y, box[1] + box[3] / 2, noise)
    correct_extent(&m.width, box[2], square(WIDTH_NOISE * doubt))
    correct_extent(&m.height, box[3], square(HEIGHT_NOISE * doubt))


cdef inline float heavy_tail(float squared_error) noexcept nogil:
    """Half the squared error near zero, but a detector's large errors are far likelier than a Gaussian's."""
    return 4 * logf(1 + squared_error / 7)


cdef float surprise(const Motion* m, const float* box, float doubt, float limit) noexcept nogil:
    """The negative log likelihood of a detection, from 0 for a sure and perfect fit. May stop early at `limit`."""
    cdef float unit = square(PLACE_NOISE * size_of(m)), noise = unit * square(doubt)
    cdef float across = m.x.place_variance + noise, down = m.y.place_variance + noise
    cdef float error = square(box[0] + box[2] / 2 - m.x.place) / across + square(box[1] + box[3] / 2 - m.y.place) / down
    if error > 100:
        return limit
    return (
        heavy_tail(error) + 0.5 * logf(across * down / square(unit))
        + heavy_tail(square(logf(box[3]) - m.height.log) / (m.height.variance + square(HEIGHT_NOISE * doubt)))
        + 0.5 * heavy_tail(square(logf(box[2]) - m.width.log) / (m.width.variance + square(WIDTH_NOISE * doubt)))
    )


cdef void rescale_axis(Axis* a, Extent* e, float factor) noexcept nogil:
    a[0] = Axis(
        a.place * factor, a.speed * factor, a.place_variance * square(factor), a.covariance * square(factor),
        a.speed_variance * square(factor),
    )
    e.log += logf(factor)
