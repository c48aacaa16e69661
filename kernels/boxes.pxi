# Boxes are four floats: left, top, width, height.

cdef inline float shared_area(const float* a, const float* b) noexcept nogil:
    cdef float width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    cdef float height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    return width * height if width > 0 and height > 0 else 0


cdef inline float iou(const float* a, const float* b) noexcept nogil:
    cdef float shared = shared_area(a, b)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared) if shared > 0 else 0


cdef inline float covered(const float* box, const float* cover) noexcept nogil:
    """The share of `box` that lies inside `cover`."""
    cdef float shared = shared_area(box, cover)
    return shared / (box[2] * box[3]) if shared > 0 else 0
