# One object, one track: tells a new track that is part of a known object, or that object again, from a new object.

cdef float PRESENT_SECONDS = 0.35  # a track that was seen this lately is still there
cdef float SURE_VOTES = 5  # about a second of good detections
cdef float KIN_MARGIN = 0.1  # of a box's size: arms, and the lag of the box
cdef float SCRAP_SHARE = 0.5  # of the larger box; more would be an object of its own
cdef float HEAD_SHARE = 0.15  # of a person's box; a head looks like a far car
cdef float LEGS_SHARE = 0.7  # of a height; a pair of legs looks like a whole person
cdef float SCRAP_GAP = 0.6  # in sizes of the larger box: the length of a shadow
cdef float SLOW_SPEED = 1.5  # sizes a second; a brisk walk
cdef float STRAY = 0.6  # how far from where it is expected a lost object may turn up, in its sizes
cdef float STRAY_SPEED = 0.3  # and in sizes for each second that it was lost
cdef float MOST_STRAY = 1.5  # further off, it is more likely another object
cdef float HANDOVER_SECONDS = 0.8  # a track that begins this soon after another's end, and at that place, is its rest
cdef float STRAY_SECONDS = 2  # likewise for a blob, which takes longer to show
cdef float NEIGHBOUR_GAP = 2  # sizes
cdef float HANDOVER_LOOK = 2  # unless they look more different than this


cdef inline bint is_vague(const Track* t) noexcept nogil:
    """Whether its box may be that of a blob, or of a part that a model has taken for the whole."""
    return t.label == BLOB or t.votes[t.label] < SURE_VOTES


cdef inline bint is_slow(const Track* t) noexcept nogil:
    return hypotf(t.motion.x.speed, t.motion.y.speed) < SLOW_SPEED * size_of(&t.motion)


cdef inline bint may_blend_in(const Track* t) noexcept nogil:
    """Whether a track that is not seen may well be there all the same, too like its background."""
    return is_vague(t) and t.was_slow


cdef inline bint may_return(const Track* t, const float* picture) noexcept nogil:
    """What comes in where a blob or a vehicle has just left is the next one."""
    return is_upright(t) and t.label != BLOB or is_in_view(t, picture)


cdef inline float area_of(const Track* t) noexcept nogil:
    return expf(t.motion.width.log + t.motion.height.log)


cdef inline bint is_legs(const float* box, const float* body) noexcept nogil:
    """Someone who is truly smaller stands further off, so their feet are higher in the picture."""
    return box[3] < LEGS_SHARE * body[3] and fabsf(box[1] + box[3] - body[1] - body[3]) < KIN_MARGIN * body[3]


cdef bint are_one(const Track* t, const Track* known) noexcept nogil:
    """Whether one of two present tracks is a limb, a shadow or a reflection of the other, for all that one can tell."""
    cdef float box[4]
    cdef float other[4]
    cdef float reach[4]
    box_of(&t.motion, box)
    box_of(&known.motion, other)
    grow(other, KIN_MARGIN, reach)
    cdef float overlap = max(covered(box, reach), covered(other, box)), gap = gap_between(box, other)
    if (t.label == BLOB or t.label != known.label and not is_upright(t)) and area_of(t) < SCRAP_SHARE * area_of(known):
        return gap < SCRAP_GAP * size_of(&known.motion)
    if known.label == BLOB and area_of(known) < SCRAP_SHARE * area_of(t):
        return gap < SCRAP_GAP / 2 * size_of(&t.motion)
    if t.label == BLOB or known.label == BLOB:
        return overlap > 0.25
    if known.label != t.label and not is_upright(known) and area_of(known) < HEAD_SHARE * area_of(t):
        return covered(other, box) > 0.5
    return overlap > 0.6 and (is_vague(known) or not is_upright(t) or is_legs(box, other))


cdef inline bint supersedes(const Track* t, const Track* known) noexcept nogil:
    """Of two tracks on one object, whether the new one shows it better."""
    if known.label == BLOB:
        return t.label != BLOB or area_of(known) < SCRAP_SHARE * area_of(t)
    return t.label != BLOB and area_of(known) < SCRAP_SHARE * area_of(t)


cdef float stray_of(const Track* t, const Track* lost) noexcept nogil:
    """Under 1 where `t` is near enough to be `lost`, whatever their shapes: a mask may show any part of a body."""
    cdef float box[4]
    cdef float other[4]
    box_of(&t.motion, box)
    box_of(&lost.motion, other)
    if not is_within_reach(lost, box, t.seen):
        return 1
    cdef float size = max(size_of(&t.motion), size_of(&lost.motion))
    return gap_between(box, other) / (size * min(STRAY + STRAY_SPEED * (t.seen - lost.seen), MOST_STRAY))


cdef bint takes_over(const Track* t, const Track* lost) noexcept nogil:
    """Whether `t` began where and when `lost` ended, as when a runner sets off or turns faster than its track can."""
    cdef float seconds = t.born - (lost.seen if lost.seen <= t.born else lost.reported)
    cdef float box[4]
    if seconds > (STRAY_SECONDS if t.label == BLOB and lost.was_slow else HANDOVER_SECONDS) or lost.seen == t.seen:
        return False
    if lost.walks and t.walks and look_distance(t.look, lost.look) > HANDOVER_LOOK:
        return covered(t.first_box, lost.last_box) > 0.9  # half a body has another look
    box_of(&t.motion, box)
    if seconds < -PRESENT_SECONDS:  # the two have been taking turns at one object's detections
        return t.seen < lost.reported + HANDOVER_SECONDS and covered(box, lost.last_box) > 0.8
    cdef float speed = max(hypotf(lost.motion.x.speed, lost.motion.y.speed), hypotf(t.motion.x.speed, t.motion.y.speed))
    return gap_between(t.first_box, lost.last_box) <= min(max(seconds, 0), HANDOVER_SECONDS) * speed


cdef Track* only_neighbour(const Track* t, Track* tracks, int count) noexcept nogil:
    """The known track near `t`, or NULL unless there is just one. In a crowd, nearness says nothing."""
    cdef Track* neighbour = NULL
    cdef int i
    for i in range(count):
        if tracks[i].id and gap_between(t.first_box, tracks[i].last_box) < NEIGHBOUR_GAP * size_of(&t.motion):
            if neighbour != NULL:
                return NULL
            neighbour = &tracks[i]
    return neighbour


cdef Track* forerunner_of(const Track* t, Track* tracks, int count, const float* picture) noexcept nogil:
    """The lost track that the new track `t` continues, or NULL."""
    cdef Track* lost = NULL
    cdef Track* known
    cdef float cost, best = LINK_GATE
    cdef int i
    for i in range(count):
        known = &tracks[i]
        if known.id and known.seen < t.seen and known.reported < (t.born + t.seen) / 2 and may_return(known, picture):
            cost = link_cost(known, t)
            if cost < best:
                lost, best = known, cost
    if lost != NULL:
        return lost
    known = only_neighbour(t, tracks, count)
    return known if known != NULL and may_return(known, picture) and takes_over(t, known) else NULL


cdef Track* lone_kin_of(const Track* t, Track* known, const float* picture) noexcept nogil:
    """Nothing comes from nowhere: what appears in the open, beside the only object there, is that object."""
    cdef float reach[4]
    grow(t.first_box, KIN_MARGIN, reach)
    if known == NULL or covered(reach, picture) < 0.99 or not is_in_view(known, picture):
        return NULL
    if t.seen - known.seen >= PRESENT_SECONDS:
        return known if known.was_slow or t.born - known.seen < HANDOVER_SECONDS else NULL
    cdef float gap = gap_between(t.first_box, known.last_box)
    return known if is_vague(known) and t.walks and gap < SCRAP_GAP * size_of(&known.motion) else NULL


cdef Track* kin_of(const Track* t, Track* tracks, int count, const float* picture) noexcept nogil:
    """The known object that the new track `t` is part of, or else the lost one that it is nearest to."""
    cdef Track* known
    cdef Track* nearest = NULL
    cdef float stray, least = 1
    cdef int i
    for i in range(count):
        known = &tracks[i]
        if not known.id:
            continue
        if t.seen - known.seen < PRESENT_SECONDS:
            if are_one(t, known):
                return known
        elif (t.label != known.label or is_vague(known)) and known.was_slow and is_in_view(known, picture):
            stray = stray_of(t, known)
            if stray < least:
                nearest, least = known, stray
    return nearest if nearest != NULL else lone_kin_of(t, only_neighbour(t, tracks, count), picture)
