# How a track fades, ends, or hands its identity on.

cdef float TENTATIVE_SECONDS = 0.35  # what has just appeared and is gone for this long was nothing
cdef float LOST_SECONDS = 4  # after that, a link is more often wrong than right
cdef float LOST_MOVER_SECONDS = 8  # a slow mover can blend in with water or a lawn for longer
cdef float GONE_SECONDS = 0.5  # after leaving the picture
cdef float MISS_EVIDENCE = 0.15  # lost with each frame unseen
cdef float MOVER_HISTORY_SECONDS = 2.2  # before that, a new blob's track may have been following any scrap
cdef float REST_SECONDS = 3  # longer than a walker hesitates
cdef float DIRECT_SECONDS = 1  # a track hidden for longer continues only through a new one, once that is confirmed


cdef void age(Track* t, double time, float seconds) noexcept nogil:
    if t.seen < time:
        t.misses += 1
        if t.seen - t.still_since <= REST_SECONDS:
            t.evidence = max(t.evidence - MISS_EVIDENCE * min(seconds / FULL_WEIGHT_SECONDS, 1), -MOST_EVIDENCE / 2)
    # What is known to be too small is followed on, or it would come back as new when it next looks larger.
    if not t.id and t.trail.small_girth:
        t.reported = max(t.reported, time - MOVER_HISTORY_SECONDS)
        drop_points(t, t.reported)


cdef bint is_over(const Track* t, double time, const float* picture, bint with_movers) noexcept nogil:
    if time - t.reported > (LOST_MOVER_SECONDS if t.id and with_movers and may_blend_in(t) else LOST_SECONDS):
        return True
    if t.id:
        return time - t.seen > GONE_SECONDS and not is_in_view(t, picture)
    return t.evidence < -0.1 or time - t.seen > (DIRECT_SECONDS if t.trail.small_girth else TENTATIVE_SECONDS)


cdef void inherit(Track* t, Track* lost) noexcept nogil:
    """Make `t` the rest of `lost`, which is then over."""
    cdef int label
    t.id, t.best_view, t.reported = lost.id, lost.best_view, lost.reported
    if lost.look_weight > 0:
        blend_look(t, lost.look, lost.look_weight, LOOK_SECONDS)
    if t.label == BLOB:
        t.label, t.walks = lost.label, lost.walks
    for label in range(MAX_CLASSES):
        t.votes[label] += lost.votes[label]
    drop_points(t, lost.reported)
    lost.id, lost.seen = 0, -1e30
