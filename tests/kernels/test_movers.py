"""Joining and measuring foreground, on drawn shapes and against NumPy."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchline.kernels.movers import BLUR, BULK, CUT, FILL, GIRTH, GLOW, Gatherer, LeastArea, X, Y, Yardstick
from watchline.kernels.tracker import BLOB, CONFIRMED, LABEL, STILL_SECONDS

SHAPE = (180, 240)
PERSON, VEHICLE, DOG = range(3)
UNKNOWN_SIZES = Yardstick(0, 0, 0, LeastArea(0, 0, 0), known=False)
PEOPLE_OF_80_PX = Yardstick(80, 0, 0, LeastArea(0.07, 0.06, 0.045), known=True)


def rows(values, width):
    return np.array(values, np.float32).reshape(-1, width)


def track(box, label=BLOB, still_seconds=0):
    row = np.zeros(10)
    row[:4], row[LABEL], row[CONFIRMED], row[STILL_SECONDS] = box, label, 1, still_seconds
    return row


def gather(boxes, found=(), tracks=(), level=-60, yardstick=UNKNOWN_SIZES):
    """The boxes and classes of the detections, where each of `boxes` is a plain piece of foreground."""
    difference = np.zeros(SHAPE, np.int16)
    for left, top, width, height in boxes:
        difference[top : top + height, left : left + width] = level
    pieces = rows([(*box, box[2] * box[3], 1, 0) for box in boxes], 7)
    mask = np.where(difference, 255, 0).astype(np.uint8)
    detections, _ = Gatherer(yardstick, [DOG]).gather(
        difference, mask, pieces[:, :6].copy(), pieces, rows(found, 6), rows(tracks, 10)
    )
    return sorted(map(tuple, detections[:, [0, 1, 2, 3, 5]].tolist()))


def measure(difference, box, yardstick=UNKNOWN_SIZES, label=PERSON):
    mask = np.where(abs(difference) > 20, 255, 0).astype(np.uint8)
    nothing = rows([], 6), rows([], 7)
    return Gatherer(yardstick, [DOG]).gather(difference, mask, *nothing, rows([*box, 1, label], 6), rows([], 10))[1][0]


@given(st.integers(0, 10_000))
def test_traits_are_those_of_numpy(seed):
    chance = np.random.default_rng(seed)
    difference = chance.integers(-100, 100, SHAPE).astype(np.int16)
    left, top, width, height = chance.integers((0, 0, 52, 8), (180, 150, 60, 24)).tolist()
    down, across = np.nonzero(abs(difference[top : top + height, left : left + width]) > 20)
    traits = measure(difference, (left, top, width, height), PEOPLE_OF_80_PX)
    expected = [left + across.mean(), top + down.mean(), len(down) ** 0.5, len(down) / width / height, len(down) / 448]
    assert traits[[X, Y, GIRTH, FILL, BULK]] == pytest.approx(expected, rel=1e-4)
    assert (traits[GLOW], traits[CUT]) == (0, left < 3 or top < 3)


@pytest.mark.parametrize("blur_px", [5, 9, 15])
def test_blur_is_measured_through_noise(blur_px):
    disc = cv2.blur(cv2.circle(np.zeros(SHAPE, np.float32), (120, 90), 25, 100, cv2.FILLED), (blur_px, blur_px))
    noisy = np.random.default_rng(0).normal(disc, 4).astype(np.int16)
    assert measure(noisy, (85, 55, 70, 70))[BLUR] == pytest.approx(blur_px, rel=0.3)
    assert measure(-noisy, (85, 55, 70, 70))[BLUR] == 0


@given(st.lists(st.floats(width=32), min_size=4, max_size=4))
def test_any_box_is_read_within_the_picture(box):
    assert not measure(np.full(SHAPE, 90, np.int16), box, label=DOG)[GIRTH] ** 2 > SHAPE[0] * SHAPE[1] + 1


def test_a_head_joins_its_body_but_two_bodies_stay_apart():
    boxes = [(50, 70, 20, 50), (170, 70, 20, 50), (140, 70, 20, 50), (55, 45, 10, 10)]
    assert gather(boxes) == [(50, 45, 20, 75, BLOB), (140, 70, 20, 50, BLOB), (170, 70, 20, 50, BLOB)]


def test_halves_join_where_together_they_are_as_large_as_one_person():
    halves = [(50, 100, 30, 25), (100, 100, 30, 25)]
    assert (len(gather(halves)), len(gather(halves, yardstick=PEOPLE_OF_80_PX))) == (2, 1)


def test_bright_specks_do_not_add_up():
    assert len(gather([(50 + 12 * k, 50, 10, 10) for k in range(5)], level=90)) == 5


def test_objects_that_run_together_keep_their_boxes():
    tracks = [track((40, 50, 40, 30)), track((70, 55, 40, 30))]
    assert gather([(40, 50, 70, 35)], tracks=tracks) == [(40, 50, 40, 30, BLOB), (70, 55, 40, 30, BLOB)]


def test_a_light_on_a_parked_object_does_not_move_its_box():
    parked = (60, 60, 80, 40)
    assert gather([(20, 50, 150, 90)], tracks=[track(parked, still_seconds=9)]) == [(*parked, BLOB)]
    assert gather([(75, 60, 80, 40)], tracks=[track(parked, still_seconds=9)]) == [(75, 60, 80, 40, BLOB)]


@pytest.mark.parametrize(
    ("blob", "found", "tracks", "expected"),
    [
        ((50, 80, 70, 40), (52, 80, 16, 40, 0.7, PERSON), [track((50, 80, 70, 40))], BLOB),
        ((50, 40, 40, 100), (62, 40, 16, 16, 0.9, VEHICLE), [], BLOB),
        ((50, 40, 50, 110), (48, 100, 54, 52, 0.9, VEHICLE), [], VEHICLE),
        ((50, 60, 130, 50), (120, 58, 58, 54, 0.7, VEHICLE), [], VEHICLE),
    ],
    ids=["arm", "head", "car from above", "car from the side"],
)
def test_a_detected_part_gives_way_to_the_whole(blob, found, tracks, expected):
    assert gather([blob], [found], tracks) == [(*blob, expected)]


def test_only_classes_of_any_size_may_be_far_smaller_than_a_person():
    found = [(50, 80, 12, 30, 0.9, PERSON), (150, 80, 30, 20, 0.9, DOG)]
    assert gather([], found, yardstick=PEOPLE_OF_80_PX) == [(150, 80, 30, 20, DOG)]


def test_planes_of_different_sizes_are_refused():
    planes = np.zeros((4, 4), np.int16), np.zeros(SHAPE, np.uint8)
    with pytest.raises(ValueError, match="one size"):
        Gatherer(UNKNOWN_SIZES).gather(*planes, rows([], 6), rows([], 7), rows([], 6), rows([], 10))
