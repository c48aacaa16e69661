# One track, and how a detection changes it.

from libc.string cimport memcpy, memmove, memset

cdef enum:
    MAX_CLASSES = 16
    MAX_PENDING = 48
    BLOB = -1  # the class of a detection that is only foreground

cdef float STRONG = 0.5  # a weaker detection may continue a track, but not start one
cdef float NEUTRAL = 0.3  # a weaker one counts against its track
cdef float FULL_WEIGHT_SECONDS = 0.1  # frames closer than this repeat each other's evidence
cdef float MOST_EVIDENCE = 1  # capped, so that a long track fades as quickly as a short one
cdef float LOOK_SECONDS = 2  # a look follows the light and the pose this quickly
cdef float TONE_NOISE = 9  # grey levels between two views of one object
cdef float WEAK_DOUBT = 1.5  # a weak detection is also placed less well
cdef float UPRIGHT = 1.65  # height over width
cdef float BLOB_DOUBT = 2.5  # a blob lacks parts of its object, and may hold a shadow

cdef struct Detection:
    float box[4]
    float score, label

cdef struct Point:
    # The same layout as POINT in vision/tracks.py.
    int64_t track
    double time
    float box[4]
    float score
    uint8_t label
    uint8_t colours[2]

cdef struct Track:
    int64_t id  # 0 until it is confirmed
    Motion motion
    float first_box[4]
    float last_box[4]  # that was reported
    bint walks  # its model gives upright boxes
    bint was_slow  # then
    float still_x, still_y
    float seen_x, seen_y
    double born, seen, recognised, reported, still_since
    int hits, misses, label
    float evidence, best_view
    float softness  # the share of its latest detections that glowed
    float votes[MAX_CLASSES]
    float look[LOOK]
    float look_weight
    Trail trail
    int pending_count
    Point pending[MAX_PENDING]


cdef inline float doubt_of(const Detection* d) noexcept nogil:
    return BLOB_DOUBT if d.label == BLOB else 1 + WEAK_DOUBT * max(0.8 - d.score, 0)


cdef void start_track(Track* t, const Detection* d, double time) noexcept nogil:
    memset(t, 0, sizeof(Track))
    t.motion = start_motion(d.box)
    memcpy(t.first_box, d.box, sizeof(t.first_box))
    t.born = t.reported = t.still_since = time
    t.recognised = -1e30
    t.still_x, t.still_y, t.label = t.motion.x.place, t.motion.y.place, BLOB


cdef void rescale(Track* t, float across, float down) noexcept nogil:
    cdef int k
    rescale_axis(&t.motion.x, &t.motion.width, across)
    rescale_axis(&t.motion.y, &t.motion.height, down)
    t.still_x, t.still_y, t.seen_x, t.seen_y = t.still_x * across, t.still_y * down, t.seen_x * across, t.seen_y * down
    for k in range(4):
        t.first_box[k] *= down if k % 2 else across
        t.last_box[k] *= down if k % 2 else across
    memset(&t.trail, 0, sizeof(Trail))


cdef float look_distance(const float* a, const float* b) noexcept nogil:
    """About 1 between two views of one object."""
    cdef float total = 0
    cdef int k
    for k in range(TONES):
        total += fabsf(a[k] - b[k])
    return total / (TONES * TONE_NOISE)


cdef void blend_look(Track* t, const float* look, float weight, float most) noexcept nogil:
    cdef int k
    t.look_weight = min(t.look_weight + weight, max(most, weight))
    for k in range(LOOK):
        t.look[k] += (look[k] - t.look[k]) * weight / t.look_weight


cdef inline int largest(const float* values, int count) noexcept nogil:
    cdef int k, best = 0
    for k in range(1, count):
        if values[k] > values[best]:
            best = k
    return best


cdef void vote(Track* t, const Detection* d, float weight) noexcept nogil:
    """A mover gets a class from a few strong detections, and keeps the one with the most."""
    if d.label == BLOB:
        return
    t.votes[<int>d.label] += weight * max(d.score - NEUTRAL, 0)
    cdef int best = largest(t.votes, MAX_CLASSES)
    if t.hits == 1 or t.label != BLOB or t.votes[best] >= 1:
        t.label = best


cdef void observe(
    Track* t, const Detection* d, const float* look, double time, float seconds, float hidden
) noexcept nogil:
    """`hidden` is the share of the box that others cover. `look` may be NULL."""
    cdef float weight = min(seconds / FULL_WEIGHT_SECONDS, 1)
    if t.hits:
        correct(&t.motion, d.box, doubt_of(d))
    t.hits, t.seen, t.seen_x, t.seen_y = t.hits + 1, time, t.motion.x.place, t.motion.y.place
    if d.label != BLOB:
        t.recognised = time
        if t.hits == 1 or d.label == t.label:
            t.walks = d.box[3] > UPRIGHT * d.box[2]
    vote(t, d, weight)
    t.evidence = max(t.evidence + (d.score - NEUTRAL) * weight, -MOST_EVIDENCE / 2)
    if t.id:
        t.evidence = min(t.evidence, MOST_EVIDENCE)
    if look != NULL:
        blend_look(t, look, seconds * max(d.score * square(max(1 - 2 * hidden, 0)), 0.01), LOOK_SECONDS)
    if hypotf(t.motion.x.place - t.still_x, t.motion.y.place - t.still_y) > STILL_RADIUS * size_of(&t.motion):
        t.still_x, t.still_y, t.still_since = t.motion.x.place, t.motion.y.place, time


cdef void note_traits(Track* t, const Traits* traits, float seconds) noexcept nogil:
    t.softness += ((traits.glow > SOFT_GLOW) - t.softness) * min(max(seconds / LOOK_SECONDS, <float>1 / t.hits), 1)
    if not t.id:
        extend_trail(&t.trail, traits, t.seen - t.born, t.hits, t.misses)


cdef void keep_point(Track* t, double time, float score, float width, float height) noexcept nogil:
    """Hold a point back until the track has earned it. A long wait thins the points to every second one."""
    cdef int k
    if t.pending_count == MAX_PENDING:
        for k in range(1, MAX_PENDING // 2):
            t.pending[k] = t.pending[2 * k]
        t.pending_count = MAX_PENDING // 2
    cdef Point* point = &t.pending[t.pending_count]
    t.pending_count += 1
    box_of(&t.motion, point.box)
    for k in range(4):
        point.box[k] /= height if k % 2 else width
    point.time, point.score = time, score


cdef void drop_points(Track* t, double until) noexcept nogil:
    cdef int count = 0
    while count < t.pending_count and t.pending[count].time <= until:
        count += 1
    t.pending_count -= count
    memmove(t.pending, t.pending + count, t.pending_count * sizeof(Point))


cdef inline bint has_left(const Axis* a, const Extent* e, float end) noexcept nogil:
    """A blob's box shrinks against the picture's edge, so its centre never gets beyond that."""
    cdef float half = expf(e.log) / 2
    return a.place + half > end and a.speed > half / 2 or a.place - half < 0 and a.speed < -half / 2


cdef inline bint is_in_view(const Track* t, const float* picture) noexcept nogil:
    cdef const Motion* m = &t.motion
    if t.label == BLOB or not is_upright(t):
        return not has_left(&m.x, &m.width, picture[2]) and not has_left(&m.y, &m.height, picture[3])
    return 0 <= m.x.place <= picture[2] and 0 <= m.y.place <= picture[3]


cdef inline bint is_upright(const Track* t) noexcept nogil:
    return t.walks or t.motion.height.log - t.motion.width.log > logf(UPRIGHT)


cdef inline float travelled(const Track* t) noexcept nogil:
    """From where it was first seen, in its own sizes."""
    cdef const float* first = &t.first_box[0]
    cdef float across = t.motion.x.place - first[0] - first[2] / 2, down = t.motion.y.place - first[1] - first[3] / 2
    return hypotf(across, down) / size_of(&t.motion)
