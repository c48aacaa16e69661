# Joins the pieces into which a mask has split one object. A girth is the root of a piece's area.

cdef enum:
    NOBODY = -1

cdef float TRACK_MARGIN = 0.15  # of a track's size: how far its pieces may be from where it is expected
cdef float CRACK = 0.2  # girths between two pieces of like size; cars and people keep further apart
cdef float SCRAP_SHARE = 0.35  # of the larger piece's area
cdef float SCRAP_GAP = 0.8  # girths from a body to its head or foot, where the mask lacks what is between
cdef float TRACKED_GAP = 0.4  # girths more, where one track expects both
cdef float BODY_WIDTH = 0.65  # of someone standing or lying, in heights
cdef float BODY_LENGTH = 1.15  # with a shadow at the feet
cdef float BODY_FILL = 0.15  # of their common box; less, and they are two things that happen to be near

cdef struct Part:
    float box[4]
    float area, solidity
    int owner  # the track that expects it
    float glow
    bint leftover


cdef inline void unite(float* box, const float* other) noexcept nogil:
    cdef int k
    cdef float end
    for k in range(2):
        end = max(box[k] + box[k + 2], other[k] + other[k + 2])
        box[k] = min(box[k], other[k])
        box[k + 2] = end - box[k]


cdef bint belong_together(const Part* large, const Part* small, const Yardstick* yardstick) noexcept nogil:
    cdef float girths = gap_between(large.box, small.box) / sqrtf(large.area), height
    cdef float both[4]
    cdef bint is_scrap = small.area < SCRAP_SHARE * large.area
    if large.owner != NOBODY and small.owner != NOBODY:
        return large.owner == small.owner and girths < TRACKED_GAP + (SCRAP_GAP if is_scrap else CRACK)
    if large.leftover or small.leftover:
        return False
    # Rain and glints would add up to something large.
    if max(large.glow, small.glow) > SOFT_GLOW or min(large.glow, small.glow) > 0:
        return girths == 0 and covered(small.box, large.box) > 0.5
    if girths < (SCRAP_GAP if is_scrap else CRACK):
        return True
    memcpy(both, large.box, sizeof(both))
    unite(both, small.box)
    height = person_height(yardstick, both)
    return (
        yardstick.known and large.area + small.area > BODY_FILL * both[2] * both[3]
        and min(both[2], both[3]) < BODY_WIDTH * height and max(both[2], both[3]) < BODY_LENGTH * height
    )


cdef int join(Part* parts, int count, const Yardstick* yardstick) noexcept nogil:
    """Returns how many parts are left."""
    cdef int i = 0, j
    while i < count:
        j = 0
        while j < count:
            if j == i or parts[j].area > parts[i].area or not belong_together(&parts[i], &parts[j], yardstick):
                j += 1
                continue
            unite(parts[i].box, parts[j].box)
            parts[i].area += parts[j].area
            parts[i].solidity += (parts[j].solidity - parts[i].solidity) * parts[j].area / parts[i].area
            parts[i].owner = max(parts[i].owner, parts[j].owner)
            count -= 1
            parts[j] = parts[count]
            i, j = j if i == count else i, 0
        i += 1
    return count


cdef int owner_of(const float* box, const float[:, ::1] tracks, const uint8_t* waiting) noexcept nogil:
    cdef float reach[4]
    cdef float fit, best = 0
    cdef int k, owner = NOBODY
    for k in range(tracks.shape[0]):
        if waiting[k]:
            grow(&tracks[k, 0], TRACK_MARGIN, reach)
            fit = iou(box, reach)
            if fit > best and (covered(box, reach) > 0.5 or covered(&tracks[k, 0], box) > 0.5):
                owner, best = k, fit
    return owner
