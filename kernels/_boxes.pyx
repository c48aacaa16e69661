"""Overlap and merging of boxes. boxes.py checks the arguments."""

include "vector.pxi"
include "boxes.pxi"

from libc.math cimport expf


def overlaps(const float[:, :] first, const float[:, :] second, bint of_first, float[:, ::1] out):
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(first.shape[0]):
            for j in range(second.shape[0]):
                out[i, j] = covered(&first[i, 0], &second[j, 0]) if of_first else iou(&first[i, 0], &second[j, 0])


def merge(float[:, ::1] boxes, float max_iou, float max_covered, float voting_iou):
    """`boxes` come best first. The kept ones move to the front; returns their number."""
    cdef Py_ssize_t best, other, k, kept = 0, count = boxes.shape[0], remaining
    cdef float total[4]
    cdef float vote, votes, overlap
    with nogil:
        while kept < count:
            best, remaining, votes = kept, kept + 1, 1
            for k in range(4):
                total[k] = boxes[best, k]
            for other in range(best + 1, count):
                overlap = iou(&boxes[best, 0], &boxes[other, 0])
                if overlap > voting_iou:
                    vote = expf(2 * (boxes[other, 4] - boxes[best, 4]))
                    votes += vote
                    for k in range(4):
                        total[k] += vote * boxes[other, k]
                if overlap <= max_iou and covered(&boxes[other, 0], &boxes[best, 0]) <= max_covered:
                    for k in range(boxes.shape[1]):
                        boxes[remaining, k] = boxes[other, k]
                    remaining += 1
            for k in range(4):
                boxes[best, k] = total[k] / votes
            kept, count = kept + 1, remaining
    return kept
