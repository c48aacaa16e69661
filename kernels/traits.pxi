# What the foreground in a detection's box is like. movers.py describes the fields.

cdef struct Traits:
    float x, y, girth, shape, fill, bulk, blur, glow, cut

cdef float SOFT_GLOW = 0.12  # from which something might be only light, or an insect out of focus


cdef inline float gap_between(const float* a, const float* b) noexcept nogil:
    cdef float across = max(a[0] - b[0] - b[2], b[0] - a[0] - a[2], 0)
    cdef float down = max(a[1] - b[1] - b[3], b[1] - a[1] - a[3], 0)
    return sqrtf(across * across + down * down)


cdef inline void grow(const float* box, float margin, float* out) noexcept nogil:
    """On each side, by a share of the longer side."""
    cdef float pixels = margin * max(box[2], box[3])
    out[0], out[1], out[2], out[3] = box[0] - pixels, box[1] - pixels, box[2] + 2 * pixels, box[3] + 2 * pixels
