"""Joins pieces of foreground into objects, and measures detections. movers.py checks the arguments."""

include "vector.pxi"
include "boxes.pxi"
include "traits.pxi"
include "movers_traits.pxi"

from libc.math cimport logf, sqrtf
from libc.string cimport memcpy, memset

import numpy as np

cdef enum:
    BLOB = -1
    MOST_PARTS = 256
    SCORE = 4  # of a detection
    CLASS = 5
    AREA = 4  # of a piece
    SOLIDITY = 5
    NEIGHBOUR_HEIGHT = 6
    LABEL = 6  # of a track
    CONFIRMED = 7
    STILL_SECONDS = 9

include "movers_join.pxi"
include "movers_parts.pxi"

cdef float STRONG = 0.5  # the score from which a detection claims its foreground
cdef float SAME_IOU = 0.75  # two cars that overlap as much cannot be told apart
cdef float VOUCHED = 0.45  # the score of a known object that the model doubts, while its blob is plain to see
cdef float LEAST_SOLIDITY = 0.1  # less is the edge of a beam or a shadow
cdef float LEAST_BULK = 0.3  # of what may start a track; it may be coming into view


cdef class Gatherer:
    cdef Yardstick yardstick
    cdef Part[MOST_PARTS] parts
    cdef View view
    cdef float[:, ::1] out, traits
    cdef int count
    cdef uint32_t any_size  # a bit for each class

    def __init__(self, uint32_t any_size):
        self.any_size = any_size

    def set_yardstick(self, float base, float across, float down, least, bint known):
        self.yardstick = Yardstick(base, across, down, least[0], least[1], least[2], known)

    def gather(
        self, const int16_t[:, :] difference, const uint8_t[:, :] mask,
        const float[:, ::1] blobs, const float[:, ::1] pieces, const float[:, ::1] found, const float[:, ::1] tracks,
    ):
        self.view = View(&difference[0, 0], &mask[0, 0], mask.strides[0], mask.shape[1], mask.shape[0])
        cdef int i, k, kept
        cdef bytearray flags = bytearray(tracks.shape[0])
        cdef uint8_t* waiting = flags
        detections = np.empty((found.shape[0] + pieces.shape[0] + tracks.shape[0], 6), np.float32)
        traits = np.empty((len(detections), sizeof(Traits) // sizeof(float)), np.float32)
        self.out, self.traits, self.count = detections, traits, 0
        for i in range(found.shape[0]):
            self.add_found(&found[i, 0], found, blobs, tracks)
        for k in range(tracks.shape[0]):
            waiting[k] = tracks[k, CONFIRMED] > 0 and self.explained_share(&tracks[k, 0]) < 0.5
        kept = join(self.parts, self.choose_parts(pieces, tracks, waiting), &self.yardstick)
        for i in range(kept):
            self.add_part(&self.parts[i], tracks, waiting)
        return detections[: self.count], traits[: self.count]

    cdef void add_found(
        self, const float* found, const float[:, ::1] others, const float[:, ::1] blobs, const float[:, ::1] tracks
    ) noexcept:
        if self.any_size >> (<int>found[CLASS] & 31) & 1:
            self.add(found, found[SCORE], found[CLASS]).bulk = 1
            return
        cdef const float* blob = blob_under(found, blobs)
        cdef const float* track = track_of(found, tracks) if blob != NULL else NULL
        if blob != NULL and found[2] > SQUAT_ASPECT * found[3]:
            self.add_squat(found, blob, track, others, tracks)
        elif not is_limb(found, tracks, &self.yardstick):
            self.add(found, max(found[SCORE], VOUCHED * stands_alone(track, blob)), found[CLASS])

    cdef void add_squat(
        self, const float* found, const float* blob, const float* track, const float[:, ::1] others,
        const float[:, ::1] tracks,
    ) noexcept:
        """`track` is the known one that it fits, or NULL."""
        cdef const float* box = found
        cdef int k
        if is_end_of(found, blob, others) or track != NULL and iou(track, blob) > SAME_IOU:
            box = blob
        elif track != NULL and found[SCORE] < SURE and is_left_standing(track, blob):
            box = track
        elif is_limb(found, tracks, &self.yardstick) or track == NULL and is_head_or_wheel(found, blob):
            return
        for k in range(self.count if box != found else 0):
            if iou(box, &self.out[k, 0]) > SAME_IOU:
                return
        self.add(box, found[SCORE] if track == NULL else max(found[SCORE], VOUCHED), found[CLASS])

    cdef Traits* add(self, const float* box, float score, float label) noexcept:
        memcpy(&self.out[self.count, 0], box, 4 * sizeof(float))
        self.out[self.count, SCORE], self.out[self.count, CLASS] = score, label
        cdef Traits* traits = <Traits*>&self.traits[self.count, 0]
        traits[0] = measure(&self.view, &self.yardstick, box)
        self.count += 1
        return traits

    cdef bint is_explained(self, const Part* part) noexcept:
        """By the box, or by the foreground within it: what is left over is then a shadow or a leg."""
        cdef float area = 0
        cdef int k
        for k in range(self.count):
            if self.out[k, SCORE] >= STRONG:
                area += covered(&self.out[k, 0], part.box) * (<Traits*>&self.traits[k, 0]).girth ** 2
        return area > 0.6 * part.area or self.explained_share(part.box) >= 0.5

    cdef float explained_share(self, const float* box) noexcept:
        cdef float share = 0
        cdef int k
        for k in range(self.count):
            if self.out[k, SCORE] >= STRONG:
                share += covered(box, &self.out[k, 0])
        return share

    cdef int choose_parts(
        self, const float[:, ::1] pieces, const float[:, ::1] tracks, const uint8_t* waiting
    ) noexcept:
        cdef int i, count = 0
        cdef Part* part
        for i in range(min(pieces.shape[0], MOST_PARTS)):
            part = &self.parts[count]
            memcpy(part.box, &pieces[i, 0], sizeof(part.box))
            part.area, part.solidity = pieces[i, AREA], pieces[i, SOLIDITY]
            part.owner, part.leftover = owner_of(part.box, tracks, waiting), pieces[i, NEIGHBOUR_HEIGHT] > 0
            if part.leftover and (part.owner == NOBODY or tracks[part.owner, LABEL] != BLOB):
                continue
            if part.solidity >= LEAST_SOLIDITY and not self.is_explained(part):
                part.glow = measure(&self.view, &self.yardstick, part.box).glow
                count += 1
        return count

    cdef void add_part(self, const Part* part, const float[:, ::1] tracks, uint8_t* waiting) noexcept:
        """Objects that have run together go on as expected within their common box, and so does one at rest."""
        cdef float box[4]
        cdef int k, axis, sharers = 0
        cdef bint rests = part.owner != NOBODY and is_left_standing(&tracks[part.owner, 0], part.box)
        for k in range(tracks.shape[0]):
            sharers += waiting[k] and covered(&tracks[k, 0], part.box) > 0.6
        if sharers < 2 and not rests:
            if part.owner != NOBODY or bulk_of(&self.yardstick, part.box, part.area) >= LEAST_BULK:
                self.add(part.box, part.solidity, BLOB)
            return
        for k in range(tracks.shape[0]):
            if waiting[k] and covered(&tracks[k, 0], part.box) > 0.6:
                for axis in range(2):
                    box[axis + 2] = min(tracks[k, axis + 2], part.box[axis + 2])
                    box[axis] = min(
                        max(tracks[k, axis], part.box[axis]), part.box[axis] + part.box[axis + 2] - box[axis + 2]
                    )
                self.add(box, part.solidity, BLOB)
                waiting[k] = False
