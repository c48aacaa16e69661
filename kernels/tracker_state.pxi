# One track, and how a detection changes it.

from libc.string cimport memcpy, memmove, memset

cdef enum:
    MAX_CLASSES = 16
    MAX_PENDING = 48
    BLOB = -1  # the class of a detection that is only foreground

cdef float STRONG = 0.5  # a weaker detection may continue a track, but not start one
cdef float NEUTRAL = 0.3  # a weaker one counts against its track
cdef float FULL_WEIGHT_SECONDS = 0.1  # frames closer than this repeat each other's evidence
cdef float MOST_EVIDENCE = 1
cdef float LOOK_SECONDS = 2
cdef float TONE_NOISE = 9
cdef float WEAK_DOUBT = 1.5
cdef float BLOB_DOUBT = 2.5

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
    float still_x, still_y
    double born, seen, recognised, reported, still_since
    int hits, misses, label
    float evidence, best_view
    float votes[MAX_CLASSES]
    float look[LOOK]
    float look_weight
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


cdef void observe(Track* t, const Detection* d, const float* look, double time, float seconds, float hidden) noexcept nogil:
    """`hidden` is the share of the box that others cover. `look` may be NULL."""
    cdef float weight = min(seconds / FULL_WEIGHT_SECONDS, 1)
    if t.hits:
        correct(&t.motion, d.box, doubt_of(d))
    t.hits, t.seen = t.hits + 1, time
    if d.label != BLOB:
        t.recognised = time
    vote(t, d, weight)
    t.evidence = max(t.evidence + (d.score - NEUTRAL) * weight, -MOST_EVIDENCE / 2)
    if t.id:
        t.evidence = min(t.evidence, MOST_EVIDENCE)
    if look != NULL:
        blend_look(t, look, seconds * max(d.score * square(max(1 - 2 * hidden, 0)), 0.01), LOOK_SECONDS)
    if hypotf(t.motion.x.place - t.still_x, t.motion.y.place - t.still_y) > STILL_RADIUS * size_of(&t.motion):
        t.still_x, t.still_y, t.still_since = t.motion.x.place, t.motion.y.place, time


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


cdef inline float travelled(const Track* t) noexcept nogil:
    """From where it was first seen, in its own sizes."""
    cdef const float* first = &t.first_box[0]
    cdef float across = t.motion.x.place - first[0] - first[2] / 2, down = t.motion.y.place - first[1] - first[3] / 2
    return hypotf(across, down) / size_of(&t.motion)
