# Octaves of a plane, and resampling from them at any place and scale. Pixel i covers the interval from i to i + 1.

from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

cdef enum:
    MAX_OCTAVES = 10

cdef struct Plane:
    const uint8_t* pixels
    Py_ssize_t stride
    int width, height


cdef vectorised halve_row(u8_in upper, u8_in lower, u8_out out, int width) noexcept nogil:
    cdef Py_ssize_t x
    cdef uint16_t a, b
    # Loading two pixels as one number saves the shuffles that would part the even from the odd.
    for x in range(width):
        memcpy(&a, upper + 2 * x, 2)
        memcpy(&b, lower + 2 * x, 2)
        out[x] = <uint16_t>((a & 255) + (a >> 8) + (b & 255) + (b >> 8) + 2) >> 2


cdef class Pyramid:
    cdef const uint8_t[:, :] base
    cdef Plane octaves[MAX_OCTAVES]
    cdef uint8_t* memory
    cdef int count

    def __cinit__(self, const uint8_t[:, :] plane):
        cdef int y
        cdef Plane finer
        self.base = plane
        self.octaves[0] = Plane(&plane[0, 0], plane.strides[0], plane.shape[1], plane.shape[0])
        self.count = 1
        self.memory = <uint8_t*>malloc(plane.shape[0] * plane.shape[1] // 3 + 1)
        if self.memory == NULL:
            raise MemoryError
        cdef uint8_t* out = self.memory
        with nogil:
            finer = self.octaves[0]
            while self.count < MAX_OCTAVES and min(finer.width, finer.height) >= 2:
                self.octaves[self.count] = Plane(out, finer.width // 2, finer.width // 2, finer.height // 2)
                for y in range(finer.height // 2):
                    halve_row(
                        finer.pixels + 2 * y * finer.stride, finer.pixels + (2 * y + 1) * finer.stride, out,
                        finer.width // 2,
                    )
                    out += finer.width // 2
                finer = self.octaves[self.count]
                self.count += 1

    def __dealloc__(self):
        free(self.memory)


cdef struct Sampler:
    # Bilinear samples on a square grid, a row at a time. Beyond the plane's edge, the edge repeats.
    Plane plane
    float top, step
    int count, first, span
    int32_t* index
    float* share
    uint32_t* pairs
    uint16_t* blended


cdef inline Py_ssize_t sampler_bytes(Py_ssize_t count) noexcept nogil:
    # Samples are less than two pixels of their octave apart, so a row spans at most twice their number.
    return 12 * count + 2 * (2 * count + 48)


cdef inline void start_sampler(
    Sampler* s, Pyramid pyramid, float left, float top, float step, int count, uint8_t* memory
) noexcept nogil:
    """Sample (x, y) stands for the square of side `step` whose corner is (left + x * step, top + y * step)."""
    cdef int octave = 0, x
    cdef float place
    while step >= 2 and octave + 1 < pyramid.count:
        left, top, step, octave = left * <float>0.5, top * <float>0.5, step * <float>0.5, octave + 1
    s.plane = pyramid.octaves[octave]
    step = min(step, <float>2)
    left += <float>0.5 * (step - 1)
    s.top, s.step, s.count = top + <float>0.5 * (step - 1), step, count
    s.index, s.share, s.pairs = <int32_t*>memory, <float*>memory + count, <uint32_t*>memory + 2 * count
    s.blended = <uint16_t*>(memory + 12 * count)
    cdef float last = s.plane.width - 1
    cdef int first = <int>min(max(left, <float>0), last)
    cdef i32_out index = s.index
    cdef f32_out share = s.share
    for x in range(count):
        place = min(max(left + x * step, <float>0), last)
        index[x] = <int>place - first
        share[x] = place - <int>place
    # Whole vectors are quicker than a scalar tail, where the row has the pixels for them.
    s.first, s.span = first, min((index[count - 1] + 33) & ~31, s.plane.width - first)
    s.blended[s.span] = 0


cdef inline void blend_rows(u8_in upper, u8_in lower, uint16_t share, u16_out out, int count) noexcept nogil:
    cdef int x
    cdef uint16_t rest = 256 - share
    for x in range(count):
        out[x] = upper[x] * rest + lower[x] * share


cdef inline void blend_pairs(const uint32_t* pairs, f32_in share, f32_out out, int count) noexcept nogil:
    cdef int x
    cdef float left, right
    for x in range(count):
        left, right = <int32_t>(pairs[x] & 0xFFFF), <int32_t>(pairs[x] >> 16)
        out[x] = (left + (right - left) * share[x]) * <float>(1.0 / 256)


cdef inline void sample_row(const Sampler* s, int y, float* out) noexcept nogil:
    cdef float place = min(max(s.top + y * s.step, <float>0), <float>(s.plane.height - 1))
    cdef int row = <int>place, x, i, count = s.count
    cdef const uint8_t* upper = s.plane.pixels + row * s.plane.stride + s.first
    cdef const uint8_t* lower = upper + s.plane.stride if row + 1 < s.plane.height else upper
    cdef uint32_t* pairs = s.pairs
    cdef const uint16_t* blended = s.blended
    cdef const int32_t* index = s.index
    blend_rows(upper, lower, <uint16_t>((place - row) * <float>256 + <float>0.5), s.blended, s.span)
    # One load fetches a pixel and its right neighbour. The count is a multiple of 8.
    for x in range(count // 8):
        for i in range(8):
            memcpy(pairs + 8 * x + i, blended + index[8 * x + i], 4)
    blend_pairs(pairs, s.share, out, count)
