# Tells when a model has taken a part of something for a whole object.

cdef float SURE = 0.85  # a score that limbs do not reach
cdef float LIMB_SHARE = 0.6  # of an object's box
cdef float LIMB_HEIGHT = 0.62  # of a person's; what is smaller, a toddler too, stays unknown
cdef float SQUAT_ASPECT = 0.7  # width over height, from which a box is no standing person's
cdef float HEAD_SHARE = 0.3  # of a blob's box
cdef float HEAD_WIDTHS = 4  # a body's width; a wider blob is traffic
cdef float SOLID_FILL = 0.75  # of its box; two cars that have run together fill less
cdef float CAR_LENGTH = 2.6  # widths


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


cdef bint is_head(const float* found, const float* blob, const float[:, ::1] tracks) noexcept nogil:
    """A head or a shoulder can look like a far car. A car that is already tracked is left alone."""
    cdef int k
    if covered(blob, found) > HEAD_SHARE or blob[2] > HEAD_WIDTHS * found[2] or blob[3] < 0.7 * blob[2]:
        return False
    for k in range(tracks.shape[0]):
        if tracks[k, CONFIRMED] and tracks[k, LABEL] == found[5] and iou(found, &tracks[k, 0]) > 0.3:
            return False
    return True


cdef bint is_end_of(const float* found, const float* blob) noexcept nogil:
    """Seen steeply from above, a car is longer than the model's box, which fits its front or its back."""
    return (
        blob[AREA] > SOLID_FILL * blob[2] * blob[3] and 0.7 * found[2] < blob[2] < 1.25 * found[2]
        and found[3] < blob[3] < CAR_LENGTH * blob[2]
    )
