# Tells when a model has taken a part of something for a whole object.

cdef float SURE = 0.85  # a score that limbs do not reach
cdef float LIMB_SHARE = 0.6  # of an object's box
cdef float LIMB_HEIGHT = 0.62  # of a person's; what is smaller, a toddler too, stays unknown
cdef float SQUAT_ASPECT = 0.7  # width over height, from which a box is no standing person's
cdef float HEAD_SHARE = 0.3  # of a blob's box
cdef float HEAD_WIDTHS = 4  # a body's width; a wider blob is traffic
cdef float WHEEL_SHARE = 0.08  # likewise
cdef float SIDE_FILL = 0.6  # of its box, by a car from the side; traffic that has run together fills less
cdef float TOP_FILL = 0.75  # likewise from above
cdef float ALIKE = 0.75  # the least ratio of two lengths that may be one
cdef float CAR_LENGTH = 2.6  # widths
cdef float STANDING_SECONDS = 0.4  # a walker has left the place by then
cdef float RESTING_SECONDS = 3  # longer than a walker hesitates
cdef float RESTING_SHARE = 0.92  # of its box


cdef inline bint is_left_standing(const float* track, const float* blob) noexcept nogil:
    """A passing light or person adds to the blob of an object at rest. Only moving off takes from it."""
    return track[STILL_SECONDS] > RESTING_SECONDS and covered(track, blob) > RESTING_SHARE


cdef inline bint is_alike(float a, float b) noexcept nogil:
    return min(a, b) > ALIKE * max(a, b)


cdef inline bint stands_alone(const float* track, const float* blob) noexcept nogil:
    """Someone who has stopped, arms at their sides, looks less like a person than a walker does. Either may be NULL."""
    return track != NULL and track[STILL_SECONDS] > STANDING_SECONDS and iou(track, blob) > 0.3


cdef bint is_limb(const float* found, const float[:, ::1] tracks, const Yardstick* yardstick) noexcept nogil:
    """Whether a model has taken part of an unknown object, such as a crawler's arm, for a whole one."""
    cdef int k
    if yardstick.known and max(found[2], found[3]) < LIMB_HEIGHT * person_height(yardstick, found):
        return True
    for k in range(tracks.shape[0] if found[SCORE] < SURE else 0):
        if tracks[k, LABEL] == BLOB and tracks[k, CONFIRMED] and covered(found, &tracks[k, 0]) > 0.4:
            if covered(&tracks[k, 0], found) < LIMB_SHARE:
                return True
    return False


cdef const float* blob_under(const float* box, const float[:, ::1] blobs) noexcept nogil:
    """The largest that holds much of the box, or NULL."""
    cdef int k
    for k in range(blobs.shape[0]):
        if covered(box, &blobs[k, 0]) > 0.4:
            return &blobs[k, 0]
    return NULL


cdef const float* track_of(const float* found, const float[:, ::1] tracks) noexcept nogil:
    cdef int k
    for k in range(tracks.shape[0]):
        if tracks[k, CONFIRMED] and tracks[k, LABEL] == found[CLASS] and iou(found, &tracks[k, 0]) > 0.3:
            return &tracks[k, 0]
    return NULL


cdef bint is_head_or_wheel(const float* found, const float* blob) noexcept nogil:
    """Either can look like a far car."""
    cdef float share = covered(blob, found)
    if share < WHEEL_SHARE and blob[AREA] > SIDE_FILL * blob[2] * blob[3]:
        return True
    return share < HEAD_SHARE and blob[2] < HEAD_WIDTHS * found[2] and blob[3] > SQUAT_ASPECT * blob[2]


cdef bint is_end_of(const float* found, const float* blob, const float[:, ::1] others) noexcept nogil:
    """Seen from the side or steeply from above, a car is longer than the model's box, which fits one end of it."""
    cdef float fill = blob[AREA] / (blob[2] * blob[3])
    cdef int k, abreast = 0
    if fill > TOP_FILL and is_alike(blob[2], found[2]) and found[3] < blob[3] < CAR_LENGTH * blob[2]:
        return True
    for k in range(others.shape[0]):
        abreast += others[k, SCORE] > SURE and covered(&others[k, 0], blob) > 0.6 and is_alike(others[k, 3], blob[3])
    return (
        abreast < 2 and fill > SIDE_FILL and is_alike(blob[3], found[3])
        and found[2] < ALIKE * blob[2] and blob[2] < CAR_LENGTH * blob[3] / ALIKE
    )
