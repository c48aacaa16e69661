"""The background model's loops. Each stage is in a file of its own, and background.py is the checking front.

They are one module so that a frame needs few calls: each call gives up the GIL, and must wait to get it back.
"""

from libc.math cimport fabsf, sqrtf
from libc.string cimport memcpy, memmove, memset

import numpy as np

include "vector.pxi"

include "background_state.pxi"
include "background_pixels.pxi"
include "background_mixture.pxi"
include "background_learning.pxi"
include "background_light.pxi"
include "background_shadows.pxi"
include "background_blobs.pxi"


cdef class Scene:
    cdef State state
    cdef readonly dict planes
    cdef object frame  # keeps alive the planes that `state` points to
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
        s.fired_before = <uint8_t*>self.plane("fired_before", np.uint8)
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

    cdef State* looking(self) except NULL:
        if self.frame is None:
            raise ValueError("the scene has looked at no frame yet")
        return &self.state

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
            s.murky = is_murky(&light)
            s.shake = find_shake(s, &light)
        return (
            light.gain, light.offset, light.shift, light.luma_noise, light.chroma_noise,
            light.seen_colour, light.expected_colour,
        )

    def restart(self):
        """Make the frame the whole model."""
        cdef State* s = self.looking()
        with nogil:
            restart(s)

    def relight(self, float gain, float offset):
        """Change the model's exposure."""
        with nogil:
            relight(&self.state, gain, offset)

    def compare(self, float luma_noise, float chroma_noise):
        """Run the coarse pass, and return the share of cells that fire."""
        cdef State* s = self.looking()
        cdef int count
        with nogil:
            set_noise(s, luma_noise, chroma_noise)
            count = compare(s)
        return count / <double>(s.rows * s.columns)

    def segment(self, float seconds, float ghost_seconds):
        """Run the fine pass `seconds` after the last, heal ghosts as old as `ghost_seconds`, and return the blobs."""
        cdef State* s = self.looking()
        cdef int count
        with nogil:
            drop_streaks(s)
            list_active(s)
            measure(s)
            classify(s, seconds)
            heal(s, ghost_seconds)
            find_shade(s)
            find_cast_shadows(s)
            if s.murky:
                keep_faint_bodies(s)
            keep_objects(s)
            set_thresholds(s)
            paint(s)
            count = find_blobs(s, self.blobs)
            dilate(s.claim, s.inside, s.cover, s.first, s.end, s.stride)
        return self.planes["blobs"][:count].copy()

    def hold(self, const float[:, :] boxes):
        cdef State* s = self.looking()
        cdef Py_ssize_t k
        for k in range(boxes.shape[0]):
            hold_box(s, cells_under(s, boxes[k, 0], boxes[k, 1], boxes[k, 2], boxes[k, 3]))

    def absorb(self, float left, float top, float width, float height):
        """Make background of what the frame shows in a box."""
        cdef State* s = self.looking()
        with nogil:
            absorb_box(s, cells_under(s, left, top, width, height))

    def learn(self, size_t first_row, size_t count, float rate, float seconds):
        """Move `count` rows of cells, wrapping round, by `rate` toward the frame; they last learned `seconds` ago."""
        cdef State* s = self.looking()
        cdef float* scratch = self.scratch
        cdef size_t row
        with nogil:
            for row in range(first_row, first_row + count):
                learn_row(s, row % s.rows, rate, seconds, scratch, scratch + s.stride, scratch + 2 * s.stride)
