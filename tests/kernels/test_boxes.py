import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from watchline.kernels.boxes import covered, iou, merge


def random_boxes(seed, count):
    return np.random.default_rng(seed).uniform((0, 0, 10, 10, -1), (40, 40, 40, 40, 2), (count, 5)).astype(np.float32)


def plain_shared(a, b):
    ends = np.minimum((a[:, :2] + a[:, 2:4])[:, None], b[:, :2] + b[:, 2:4])
    return np.maximum(ends - np.maximum(a[:, None, :2], b[:, :2]), 0).prod(axis=2)


@given(st.integers(0, 999), st.integers(0, 9), st.integers(0, 9))
def test_overlaps_match_a_plain_version(seed, first, second):
    a, b = random_boxes(seed, first), random_boxes(seed + 1, second)
    shared, area = plain_shared(a, b), a[:, 2:4].prod(axis=1)[:, None]
    np.testing.assert_allclose(iou(a, b), shared / (area + b[:, 2:4].prod(axis=1) - shared), atol=1e-5)
    np.testing.assert_allclose(covered(a, b), shared / area, atol=1e-5)


@given(st.integers(0, 999), st.integers(0, 40))
def test_merging_matches_a_plain_version(seed, count):
    boxes = random_boxes(seed, count)
    left, expected = boxes[np.argsort(-boxes[:, 4])], []
    while len(left):
        overlap = iou(left, left[:1])[:, 0]
        expected.append(
            [*np.average(left[:, :4], axis=0, weights=np.exp(2 * left[:, 4]) * (overlap > 0.6)), left[0, 4]]
        )
        left = left[(overlap <= 0.4) & (covered(left, left[:1])[:, 0] <= 0.7)]
    np.testing.assert_allclose(merge(boxes, 0.4, 0.7), np.reshape(expected, (-1, 5)), atol=1e-3)


def test_a_strong_part_does_not_remove_the_whole():
    legs, person = [10, 50, 15, 40, 2], [0, 0, 40, 100, 1]
    assert len(merge(np.float32([legs, person]), 0.4, 0.7)) == 2
    assert merge(np.float32([[*legs[:4], 0], person]), 0.4, 0.7).tolist() == [person]
