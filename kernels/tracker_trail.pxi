# The last few seconds of a new track's foreground, as it was measured and before any smoothing.

cdef enum:
    TRAIL_STEPS = 32

cdef float STEP_SECONDS = 0.06  # closer sightings are not kept
cdef float BULK_MEMORY_SECONDS = 1  # a cat must look large for this long to live down having been small
cdef float OUTGROWN = 1.3  # a cat that turns to the camera is upright, but no larger

cdef struct Step:
    Traits traits
    float age  # of the track, in seconds
    int hits, misses  # until then

cdef struct Trail:
    int count
    Step steps[TRAIL_STEPS]
    float bulky_seconds  # spent large enough, less those spent too small
    float small_girth  # while it was long and too small, or 0

cdef struct Course:
    # Over the end of a trail. Lengths are in pixels.
    float seconds
    float travel  # along the straight line at even speed that fits best
    float scatter  # root mean square distance from that
    float girth, girth_spread  # mean, and standard deviation as a share of it
    float shape, fill, blur, glow, bright_share, soft_share, cut_share, missed_share


cdef void extend_trail(Trail* trail, const Traits* traits, float age, int hits, int misses) noexcept nogil:
    cdef float seconds = age - trail.steps[trail.count - 1].age if trail.count else 0
    if trail.count and seconds < STEP_SECONDS:
        return
    if trail.count == TRAIL_STEPS:
        trail.count -= 1
        memmove(trail.steps, trail.steps + 1, trail.count * sizeof(Step))
    trail.steps[trail.count] = Step(traits[0], age, hits, misses)
    trail.count += 1
    if traits.bulk >= 1 and traits.girth >= OUTGROWN * trail.small_girth:
        trail.bulky_seconds = min(trail.bulky_seconds + seconds, BULK_MEMORY_SECONDS)
    else:  # what the picture's edge cuts may be larger than it looks
        trail.bulky_seconds = max(trail.bulky_seconds - seconds, 0 if traits.cut else -BULK_MEMORY_SECONDS)
        if trail.bulky_seconds <= -BULK_MEMORY_SECONDS and traits.bulk < 1 and traits.shape < 0:
            trail.small_girth += (traits.girth - trail.small_girth) * min(seconds / BULK_MEMORY_SECONDS, 1)


cdef Course course_of(const Trail* trail, int count) noexcept nogil:
    """Of the last `count` steps."""
    cdef const Step* steps = &trail.steps[trail.count - count]
    cdef const Step* last = &steps[count - 1]
    cdef Course c
    cdef float age = 0, x = 0, y = 0, ages = 0, across = 0, down = 0, places = 0, girths = 0
    cdef int k, missed = last.misses - steps.misses
    memset(&c, 0, sizeof(c))
    c.seconds = last.age - steps.age
    for k in range(count):
        age, x, y = age + steps[k].age / count, x + steps[k].traits.x / count, y + steps[k].traits.y / count
        c.girth += steps[k].traits.girth / count
        c.shape += steps[k].traits.shape / count
        c.fill += steps[k].traits.fill / count
        c.blur += steps[k].traits.blur / count
        c.glow += min(steps[k].traits.glow, 1) / count
        c.bright_share += <float>(steps[k].traits.glow > 0) / count
        c.soft_share += <float>(steps[k].traits.glow > SOFT_GLOW) / count
        c.cut_share += steps[k].traits.cut / count
    for k in range(count):
        ages += square(steps[k].age - age)
        across += (steps[k].age - age) * (steps[k].traits.x - x)
        down += (steps[k].age - age) * (steps[k].traits.y - y)
        places += square(steps[k].traits.x - x) + square(steps[k].traits.y - y)
        girths += square(steps[k].traits.girth - c.girth)
    ages = max(ages, 1e-6)
    c.travel = c.seconds * hypotf(across, down) / ages
    c.scatter = sqrtf(max(places - (square(across) + square(down)) / ages, 0) / count)
    c.girth_spread = sqrtf(girths / count) / max(c.girth, 1)
    c.missed_share = <float>missed / max(missed + last.hits - steps.hits, 1)
    return c
