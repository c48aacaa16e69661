# How well a detection fits a track, and a new track a lost one. A gain is a log likelihood ratio: how much a fact
# speaks for the pair.

cdef float GATE = 10.5  # the most surprise that a match may have
cdef float SCORE_GAIN = 5  # a weak detection must fit better than a sure one
cdef float CONFIRMED_GAIN = 2  # a known object goes before a new track
cdef float BLOB_GAIN = -1  # a track with a class prefers its model's detection to a blob
cdef float LOOK_GAIN = 2  # one view is often spoilt by whoever is in front
cdef float OVERLAP_SHARE = 0.4  # of the smaller box
cdef float LEAST_IOU = 0.2  # for a track with a class; a far larger blob is a crowd
cdef float BLOB_JUMP = 0.15  # sizes between a blob and where its track expects it
cdef float REACH = 0.5  # heights by which a box can be off
cdef float SPRINT = 3  # heights a second
cdef float SPURT = 0.5  # heights a second that someone may be faster than they were
cdef float LINK_GATE = 10.5  # the most that a link may cost
cdef float LINK_LOOK_GAIN = 5  # higher than for one detection, because both looks are averages
cdef float LINK_SPEED_GAIN = 0.5  # people turn while they are hidden


cdef bint is_within_reach(const Track* t, const float* box, double time) noexcept nogil:
    """Whether someone upright could have got there since they were last seen."""
    if not t.walks:
        return True
    cdef float size = min(size_of(&t.motion), box[3]), speed = hypotf(t.motion.x.speed, t.motion.y.speed)
    cdef float distance = hypotf(box[0] + box[2] / 2 - t.seen_x, box[1] + box[3] / 2 - t.seen_y)
    cdef float seconds = fabsf(time - t.seen), sprint = SPRINT * size * seconds
    if t.hits < 3:
        return distance < REACH * size + sprint
    return distance < REACH * size + min(sprint, (speed + SPURT * size) * seconds)


cdef float gain(const Track* t, const Detection* d, const float* look, double time) noexcept nogil:
    if not is_within_reach(t, d.box, time):
        return 0
    cdef float total = GATE - surprise(&t.motion, d.box, doubt_of(d), 2 * GATE)
    if total < -CONFIRMED_GAIN:
        return 0
    total += CONFIRMED_GAIN * (t.id != 0)
    if d.label == BLOB:
        total += BLOB_GAIN * (t.label != BLOB)
    else:
        total += SCORE_GAIN * (d.score - 1) - GATE / 2 * (t.label != BLOB and t.label != d.label)
    if look != NULL and t.look_weight > 0:
        total -= LOOK_GAIN * (look_distance(t.look, look) - 1)
    return total


cdef float overlap_gain(const Track* t, const Detection* d) noexcept nogil:
    """A blob's shape jumps when it comes into view, loses a part or is recognised, yet it is where its track is."""
    cdef float box[4]
    if d.label == BLOB:
        if not t.id and t.label != BLOB:
            return 0
    elif not t.id or d.score < STRONG or t.label != BLOB and (t.label != d.label or d.box[3] > 2 * d.box[2]):
        return 0
    box_of(&t.motion, box)
    if max(covered(box, d.box), covered(d.box, box)) < OVERLAP_SHARE:
        return 0
    if t.label != BLOB and iou(box, d.box) < LEAST_IOU:
        return 0
    return (1 + CONFIRMED_GAIN * (t.id != 0)) * iou(box, d.box)


cdef bint cannot_be(const Track* t, const Detection* d, const Traits* traits) noexcept nogil:
    """Neither a neighbour may carry a blob's track away, nor a raindrop or an insect that of a dark object."""
    cdef float box[4]
    box_of(&t.motion, box)
    if t.id and t.label == BLOB and gap_between(box, d.box) > BLOB_JUMP * size_of(&t.motion):
        return True
    if t.hits < 3 or t.softness > 0.3 or traits.glow <= SOFT_GLOW or d.label == t.label != BLOB:
        return False
    return iou(box, d.box) < OVERLAP_SHARE


cdef float link_cost(const Track* lost, const Track* t) noexcept nogil:
    """How unlikely it is that the new track `t` is the lost one."""
    cdef float box[4]
    if lost.label != t.label and lost.label != BLOB and t.label != BLOB:
        return LINK_GATE
    box_of(&t.motion, box)
    if not (is_within_reach(lost, box, t.seen) and is_within_reach(lost, t.first_box, t.born)):
        return LINK_GATE
    cdef float cost = surprise(&lost.motion, box, 2, 2 * LINK_GATE) + LINK_SPEED_GAIN * heavy_tail(
        square(lost.motion.x.speed - t.motion.x.speed) / (lost.motion.x.speed_variance + t.motion.x.speed_variance)
        + square(lost.motion.y.speed - t.motion.y.speed) / (lost.motion.y.speed_variance + t.motion.y.speed_variance)
    )
    if lost.look_weight > 0 and t.look_weight > 0:
        cost += LINK_LOOK_GAIN * (look_distance(lost.look, t.look) - 1)
    return cost
