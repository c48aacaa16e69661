"""The background model's loops. Each stage is in a file of its own; background.py is the checking front."""

from libc.math cimport fabsf, sqrtf
from libc.string cimport memcpy, memmove, memset

import numpy as np

include "vector.pxi"

cdef extern from *:
    const float TINY "1e-6f"
    const int16_t NEVER "INT16_MAX"

include "background_state.pxi"
include "background_pixels.pxi"
include "background_mixture.pxi"
include "background_light.pxi"
include "background_shadows.pxi"
include "background_blobs.pxi"


cdef class Scene:
    cdef State state
    cdef readonly dict planes
    cdef object frame
    cdef float* blobs
    cdef float* scratch

    def __init__(self, int width, int height):
        cdef State* s = &self.state
        s.width, s.height = width, height
        s.columns, s.rows = (width + CELL - 1) // CELL, (height + CELL - 1) // CELL
        s.stride = ((s.columns + TILE - 1) // TILE + 1) * TILE
        s.pixel_stride = s.stride * CELL
        s.first, s.end = MARGIN_ROWS * s.stride, (MARGIN_ROWS + s.rows) * s.stride
        self.planes = {}
        s.seen = self.colours("seen")
        for k in range(COMPONENTS):
            s.mixture[k].mean = self.colours(f"mean{k}")
            s.mixture[k].luma_variance = <float*>self.plane(f"luma_variance{k}", np.float32)
            s.mixture[k].chroma_variance = <float*>self.plane(f"chroma_variance{k}", np.float32)
            s.mixture[k].weight = <float*>self.plane(f"weight{k}", np.float32)
        s.grain = <float*>self.plane("grain", np.float32)
        s.support = <float*>self.plane("support", np.float32)
        s.inside = <uint8_t*>self.plane("inside", np.uint8)
        s.fired = <uint8_t*>self.plane("fired", np.uint8)
        s.near = <uint8_t*>self.plane("near", np.uint8)
        s.kind = <uint8_t*>self.plane("kind", np.uint8)
        s.sides = <uint8_t*>self.plane("sides", np.uint8)
        s.kept = <uint8_t*>self.plane("kept", np.uint8)
        s.share = <uint8_t*>self.plane("share", np.uint8)
        s.cover = <uint8_t*>self.plane("cover", np.uint8)
        s.claim = <uint8_t*>self.plane("claim", np.uint8)
        s.pending = <uint8_t*>self.plane("pending", np.uint8)
        s.threshold = <int16_t*>self.plane("threshold", np.int16)
        s.detail = <Detail*>self.plane("detail", f"V{sizeof(Detail)}")
        s.picture = <int16_t*>self.plane("picture", np.int16, CELL)
        s.difference = <int16_t*>self.plane("difference", np.int16, CELL)
        s.votes = <uint8_t*>self.plane("votes", np.uint8, CELL)
        s.mask = <uint8_t*>self.plane("mask", np.uint8, CELL)
        s.active = <int32_t*>self.plane("active", np.int32)
        s.tiles = <int32_t*>self.plane("tiles", np.int32)
        s.region = <int32_t*>self.plane("region", np.int32)
        self.scratch = <float*>self.own("scratch", np.zeros((3, s.stride), np.float32))
        self.blobs = <float*>self.own("blobs", np.zeros((MOST_BLOBS + 1, 6), np.float32))
        self.planes["inside"][:] = 1
        set_noise(s, 0, 0)

    cdef void* own(self, name, array) except NULL:
        self.planes[name] = array
        return <void*><size_t>array.ctypes.data

    cdef void* plane(self, name, dtype, int scale=1) except NULL:
        """Allocate a plane with its margin, and show the part within the picture in `planes`."""
        cdef State* s = &self.state
        whole = np.zeros(((s.rows + 2 * MARGIN_ROWS) * scale, s.stride * scale), dtype)
        cdef void* start = self.own(name, whole)
        height, width = (s.rows, s.columns) if scale == 1 else (s.height, s.width)
        self.planes[name] = whole[MARGIN_ROWS * scale :, TILE * scale :][:height, :width]
        return start

    cdef Colours colours(self, name) except *:
        return Colours(
            <float*>self.plane(f"{name}_y", np.float32),
            <float*>self.plane(f"{name}_u", np.float32),
            <float*>self.plane(f"{name}_v", np.float32),
        )

    def look(self, const uint8_t[:, :] y, const uint8_t[:, :] u, const uint8_t[:, :] v, float black):
        cdef State* s = &self.state
        cdef Light light
        self.frame = (y.base, u.base, v.base)
        s.y, s.u, s.v = Plane(&y[0, 0], y.strides[0]), Plane(&u[0, 0], u.strides[0]), Plane(&v[0, 0], v.strides[0])
        s.black = black
        s.frame += 1
        with nogil:
            wipe(s)
            shrink(s)
            fit_light(s, &light)
            s.shake = smaller(SHAKE_MARGIN * larger(find_shake(s, &light) - LEAST_SHAKE, 0), MOST_SHAKE)
        return (
            light.gain, light.offset, light.shift, light.luma_noise, light.chroma_noise,
            light.seen_colour, light.expected_colour,
        )

    def restart(self):
        with nogil:
            restart(&self.state)

    def relight(self, float gain, float offset):
        with nogil:
            relight(&self.state, gain, offset)

    def compare(self, float luma_noise, float chroma_noise):
        cdef State* s = &self.state
        cdef int count
        with nogil:
            set_noise(s, luma_noise, chroma_noise)
            count = compare(s)
        return count / <double>(s.rows * s.columns)

    def segment(self, float seconds, float ghost_seconds):
        cdef State* s = &self.state
        cdef int count
        with nogil:
            list_active(s)
            measure(s)
            classify(s, seconds)
            heal(s, ghost_seconds)
            find_shade(s)
            find_cast_shadows(s)
            keep_objects(s)
            set_thresholds(s)
            paint(s)
            count = find_blobs(s, self.blobs)
            dilate(s.claim, s.inside, s.cover, s.first, s.end, s.stride)
        return self.planes["blobs"][:count].copy()

    def hold(self, const float[:, :] boxes):
        cdef State* s = &self.state
        cdef int k, row, cell
        cdef Span span
        for k in range(boxes.shape[0]):
            span = cells_under(s, boxes[k, 0], boxes[k, 1], boxes[k, 2], boxes[k, 3])
            for row in range(span.top, span.bottom):
                for cell in range(cell_at(s, row, span.left), cell_at(s, row, span.right)):
                    if s.near[cell]:
                        s.cover[cell] = HELD

    def absorb(self, float left, float top, float width, float height):
        cdef State* s = &self.state
        cdef int row, cell
        cdef Span span = cells_under(s, left, top, width, height)
        with nogil:
            for row in range(span.top, span.bottom):
                for cell in range(cell_at(s, row, span.left), cell_at(s, row, span.right)):
                    adopt(s, cell, s.fired[cell])

    def learn(self, int first_row, int count, float rate, float seconds):
        cdef State* s = &self.state
        cdef int k
        with nogil:
            for k in range(count):
                learn_row(s, (first_row + k) % s.rows, rate, seconds, self.scratch, self.scratch + s.stride, self.scratch + 2 * s.stride)


cdef struct Span:
    int left, top, right, bottom


cdef inline int clamp(float value, int most) noexcept nogil:
    return <int>smaller(larger(value, 0), most)  # in this order, NaN gives 0


cdef Span cells_under(State* s, float left, float top, float width, float height) noexcept nogil:
    return Span(
        clamp(left / CELL, s.columns), clamp(top / CELL, s.rows),
        clamp((left + width + CELL - 1) / CELL, s.columns), clamp((top + height + CELL - 1) / CELL, s.rows),
    )
