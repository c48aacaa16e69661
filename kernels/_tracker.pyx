"""The tracker's work on each frame. tracker.py checks the arguments and solves the assignment."""

include "vector.pxi"
include "boxes.pxi"
include "looks.pxi"
include "traits.pxi"
include "tracker_motion.pxi"
include "tracker_trail.pxi"
include "tracker_state.pxi"
include "tracker_match.pxi"
include "tracker_confirm.pxi"
include "tracker_kin.pxi"
include "tracker_ending.pxi"

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Realloc

import numpy as np

cdef enum:
    MAX_TRACKS = 1000

cdef float REPORT_EVIDENCE = 0.6  # below it, weak detections are held back until a better one vouches for them
cdef float DUPLICATE_IOU = 0.5  # a detection that overlaps a track by more is a second one of the same object
cdef float UNRECOGNISED_SECONDS = 0.01  # a track with a class that had only a blob is there, but not quite seen
cdef float BETTER_VIEW = 1.3  # each new thumbnail costs a JPEG

REST = REST_SECONDS


cdef class Tracks:
    cdef Track* tracks
    cdef int count, capacity, unknown_label
    cdef int64_t last_id
    cdef float width, height, seconds
    cdef double time
    cdef bint started

    def __cinit__(self, float width, float height, int unknown_label):
        self.width, self.height, self.unknown_label = width, height, unknown_label

    def __dealloc__(self):
        PyMem_Free(self.tracks)

    def resize(self, float width, float height):
        cdef int i
        for i in range(self.count):
            rescale(&self.tracks[i], width / self.width, height / self.height)
        self.width, self.height = width, height

    def advance(self, double time):
        cdef Track* t
        cdef int i
        if self.started and time <= self.time:
            return
        self.seconds = min(time - self.time, 60) if self.started else FULL_WEIGHT_SECONDS
        for i in range(self.count):
            t = &self.tracks[i]
            advance(&t.motion, self.seconds, t.seen < self.time, 1 if t.walks else AGILITY)
        self.time, self.started = time, True

    def expected(self):
        cdef Track* t
        cdef int i
        result = np.empty((self.count, 10), np.float32)
        cdef float[:, ::1] out = result
        for i in range(self.count):
            t = &self.tracks[i]
            box_of(&t.motion, &out[i, 0])
            out[i, 4], out[i, 5] = sqrtf(t.motion.x.place_variance), sqrtf(t.motion.y.place_variance)
            out[i, 6], out[i, 7] = t.label, t.id != 0
            out[i, 8] = max(self.time - self.seconds - t.seen, 0)
            if t.label != BLOB and t.recognised < t.seen:
                out[i, 8] = max(out[i, 8], UNRECOGNISED_SECONDS)
            out[i, 9] = t.seen - t.still_since
        return result

    def gains(self, const float[:, ::1] detections, const float[:, ::1] looks, const float[:, ::1] traits):
        """How much better than nothing each pair of track and detection is; 0 for no pair."""
        cdef const Detection* found = <Detection*>&detections[0, 0]
        cdef Track* t
        cdef int i, j
        for j in range(detections.shape[0]):
            if not is_valid(&found[j]):
                raise ValueError("a detection needs a finite box with an area, a score from 0 to 1, and a class")
        result = np.zeros((self.count, detections.shape[0]), np.float32)
        cdef float[:, ::1] out = result
        for i in range(self.count):
            t = &self.tracks[i]
            if self.time - self.seconds - t.seen > DIRECT_SECONDS:
                continue
            for j in range(detections.shape[0]):
                if traits is None or not cannot_be(t, &found[j], <Traits*>&traits[j, 0]):
                    out[i, j] = max(gain(t, &found[j], look_of(looks, j), self.time), 0)
                    if self.unknown_label >= 0:
                        out[i, j] = max(out[i, j], overlap_gain(t, &found[j]))
        return result

    def update(
        self, const float[:, ::1] detections, const float[:, ::1] looks, const float[:, ::1] traits,
        const float[:, ::1] gains, const int64_t[:] rows, const int64_t[:] columns,
    ):
        cdef int i, j, known = self.count, count = detections.shape[0]
        cdef const Detection* found = <Detection*>&detections[0, 0]
        owners = [-1] * count
        for i in range(rows.shape[0]):
            if gains[rows[i], columns[i]] > 0:
                owners[columns[i]] = rows[i]
        for j in range(count):
            if owners[j] < 0 and self.may_start(&found[j], known):
                owners[j] = self.add(&found[j])
        points, views = [], []
        for j in range(count):
            if owners[j] >= 0:
                self.take(&self.tracks[<int>owners[j]], found, count, j, look_of(looks, j))
                if traits is not None:
                    note_traits(&self.tracks[<int>owners[j]], <Traits*>&traits[j, 0], self.seconds)
        for j in range(count):
            if owners[j] >= 0 and self.tracks[<int>owners[j]].seen == self.time:  # unless it was just superseded
                self.judge(&self.tracks[<int>owners[j]], found, count, j, points, views)
        ended = self.drop_lost()
        return b"".join(points), ended, views, self.settled()

    def finish(self):
        cdef int i
        points, ended = [], []
        for i in range(self.count):
            if self.tracks[i].id:
                if self.tracks[i].evidence >= REPORT_EVIDENCE:
                    points.append(self.report(&self.tracks[i]))
                ended.append(self.tracks[i].id)
        self.count = 0
        return b"".join(points), ended, [], self.time

    cdef bint may_start(self, const Detection* d, int known) noexcept:
        cdef float box[4]
        cdef int i
        if d.score < (NEUTRAL if d.label == BLOB else STRONG) or self.count == MAX_TRACKS:
            return False
        for i in range(known):
            box_of(&self.tracks[i].motion, box)
            if self.time - self.tracks[i].seen <= 1.5 * self.seconds and iou(box, d.box) > DUPLICATE_IOU:
                return False
        return True

    cdef int add(self, const Detection* d) except -1:
        cdef void* grown
        if self.count == self.capacity:
            grown = PyMem_Realloc(self.tracks, (2 * self.capacity + 8) * sizeof(Track))
            if grown == NULL:
                raise MemoryError
            self.tracks, self.capacity = <Track*>grown, 2 * self.capacity + 8
        start_track(&self.tracks[self.count], d, self.time)
        self.count += 1
        return self.count - 1

    cdef void take(self, Track* t, const Detection* found, int count, int j, const float* look) noexcept:
        observe(t, &found[j], look, self.time, self.seconds, hidden_share(found, count, j))
        keep_point(t, self.time, found[j].score, self.width, self.height)

    cdef judge(self, Track* t, const Detection* found, int count, int j, list points, list views):
        """Confirm a track that was just seen, and report its points if it has earned them."""
        cdef float picture[4]
        if not t.id and (t.label != BLOB or self.unknown_label >= 0) and deserves_id(t, self.height):
            self.confirm(t)
        if not t.id or (t.evidence < REPORT_EVIDENCE and found[j].score < STRONG):
            return
        if self.time - t.still_since > REST_SECONDS and self.time - t.reported <= REST_SECONDS:
            if self.time - t.reported < 1:
                return
            t.pending[0], t.pending_count = t.pending[t.pending_count - 1], 1
        points.append(self.report(t))
        picture[:] = [0, 0, self.width, self.height]
        cdef const float* box = &found[j].box[0]
        cdef float view = (
            (0.3 if found[j].label == BLOB else found[j].score) * sqrtf(box[2] * box[3])
            * square(covered(box, picture) * (1.01 - hidden_share(found, count, j)))
        )
        if view >= BETTER_VIEW * t.best_view:
            t.best_view = view + 1e-6
            views.append((t.id, (box[0], box[1], box[2], box[3])))

    cdef void confirm(self, Track* t) noexcept:
        """Continue a known track, wait while it is only part of one, or take a new id."""
        cdef float[4] picture = [0, 0, self.width, self.height]
        cdef Track* lost = forerunner_of(t, self.tracks, self.count, picture)
        if lost == NULL and self.unknown_label >= 0:
            lost = kin_of(t, self.tracks, self.count, picture)
            if lost != NULL and self.time - lost.seen < PRESENT_SECONDS and not supersedes(t, lost):
                return
        t.evidence = MOST_EVIDENCE
        if t.label == BLOB:
            drop_points(t, self.time - MOVER_HISTORY_SECONDS)
        if lost == NULL:
            self.last_id += 1
            t.id = self.last_id
        else:
            inherit(t, lost)

    cdef bytes report(self, Track* t):
        cdef int k, count = t.pending_count
        for k in range(count):
            t.pending[k].track, t.pending[k].label = t.id, self.unknown_label if t.label == BLOB else t.label
            t.pending[k].colours[0] = largest(t.look + TONES, COLOURS)
            t.pending[k].colours[1] = largest(t.look + TONES + COLOURS, COLOURS)
            t.reported = t.pending[k].time
        t.pending_count = 0
        box_of(&t.motion, t.last_box)
        t.was_slow = is_slow(t)
        return PyBytes_FromStringAndSize(<char*>t.pending, count * sizeof(Point))

    cdef list drop_lost(self):
        cdef Track* t
        cdef int i = 0
        cdef float[4] picture = [0, 0, self.width, self.height]
        ended = []
        while i < self.count:
            t = &self.tracks[i]
            age(t, self.time, self.seconds)
            if not is_over(t, self.time, picture, self.unknown_label >= 0):
                i += 1
                continue
            if t.id:
                ended.append(t.id)
            self.count -= 1
            t[0] = self.tracks[self.count]
        return ended

    cdef double settled(self) noexcept:
        cdef double oldest = self.time
        cdef int i
        for i in range(self.count):
            oldest = min(oldest, self.tracks[i].reported)
        return oldest


cdef inline const float* look_of(const float[:, ::1] looks, int j) noexcept nogil:
    if looks is None:
        return NULL
    return &looks[j, 0]


cdef bint is_valid(const Detection* d) noexcept nogil:
    return (
        fabsf(d.box[0]) + fabsf(d.box[1]) + d.box[2] + d.box[3] < 1e7 and d.box[2] > 1e-3 and d.box[3] > 1e-3
        and 0 <= d.score <= 1 and BLOB <= d.label < MAX_CLASSES
    )


cdef float hidden_share(const Detection* found, int count, int j) noexcept nogil:
    cdef float most = 0
    cdef int k
    for k in range(count):
        if k != j and found[k].score >= NEUTRAL:
            most = max(most, covered(found[j].box, found[k].box))
    return most
