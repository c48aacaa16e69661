import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from watchline.kernels.hog import Window
from watchline.kernels.regions import AREA, NEIGHBOUR_HEIGHT, Planner, Sizes, foreground_shares, unclaimed

WINDOW = Window(16, 8, 12, 0.35)
ANY_SIZE = Sizes(0, 0, 0, 0, 30, 600, 1.15)
NO_TRACKS, NO_PIECES = np.empty((0, 6), np.float32), np.empty((0, 7), np.float32)


def piece(left, top, width, height):
    return np.float32([[left, top, width, height, 0.6 * width * height, 1, 0]])


def reaches(regions, x, y, height):
    """Whether a window lies within half a scale and a cell of this object."""
    cell = regions[:, 2:3] / WINDOW.object_cells
    first, last = regions[:, :2] - cell, regions[:, :2] + regions[:, 3:] * cell
    return (((first <= (x, y)) & (last >= (x, y))).all(axis=1) & (np.abs(np.log(regions[:, 2] / height)) < 0.075)).any()


def cost(regions):
    return ((regions[:, 3] + WINDOW.columns) * (regions[:, 4] + WINDOW.rows)).sum()


@given(st.floats(0, 500), st.floats(0, 300), st.floats(35, 300))
def test_a_lone_object_is_searched_at_its_place_and_size(left, top, height):
    regions = Planner(WINDOW, ANY_SIZE).plan(NO_TRACKS, piece(left, top, 0.35 * height, height), 5000)
    assert reaches(regions, left + 0.175 * height, top + height / 2, height)


def test_a_perspective_leaves_one_or_two_scales():
    regions = Planner(WINDOW, Sizes(20, 0, 0.2, 0.1, 30, 600, 1.15)).plan(NO_TRACKS, piece(100, 220, 28, 80), 5000)
    assert 1 <= len(regions) <= 2
    assert reaches(regions, 114, 260, 80)


def test_a_crowd_keeps_to_the_budget_and_is_covered_in_turns():
    planner = Planner(WINDOW, ANY_SIZE)
    plans = [planner.plan(NO_TRACKS, piece(0, 0, 900, 500), 5000) for _ in range(100)]
    assert np.mean([cost(plan) for plan in plans]) <= 5500
    assert all(reaches(np.concatenate(plans), x, y, 100) for x in (30, 450, 870) for y in (60, 250, 440))


def test_a_track_is_searched_more_widely_when_its_place_is_less_sure():
    sure, unsure = Planner(WINDOW, ANY_SIZE).plan(np.float32([[50, 50, 30, 96, s, s] for s in (1, 9)]), NO_PIECES, 0)
    assert reaches(sure[None], 65, 98, 96)
    assert not reaches(sure[None], 90, 98, 96)
    assert reaches(unsure[None], 90, 98, 96)


@given(st.integers(0, 999))
def test_pieces_are_the_connected_foreground_outside_the_claims(seed):
    cells = (ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 50)), 2) > 0.1) * np.uint8(255)
    found = unclaimed(cells, np.float32([[0, 0, 200, 160, 999, 0.5]]), np.float32([[101, 81, 2, 2]]))
    cells[20, 25] = 0
    labels, _ = ndimage.label(cells, np.ones((3, 3)))
    expected = {
        (4 * x.start, 4 * y.start, 4 * (x.stop - x.start), 4 * (y.stop - y.start), 16 * (labels == number).sum())
        for number, (y, x) in enumerate(ndimage.find_objects(labels), start=1)
    }
    assert {box for box in expected if box[AREA] >= 32} <= set(map(tuple, found[:, :5].tolist())) <= expected


def test_a_companion_is_left_over_and_knows_its_neighbour():
    cells = np.zeros((50, 50), np.uint8)
    cells[10:35, 10:28] = 255
    (left,) = unclaimed(cells, np.float32([[40, 40, 72, 100, 7200, 1]]), np.float32([[40, 40, 32, 100]]))
    assert left[:4].tolist() == [76, 40, 36, 100]
    assert left[NEIGHBOUR_HEIGHT] == 100


def test_shares_leave_out_what_is_beyond_the_picture():
    cells = np.zeros((10, 10), np.uint8)
    cells[:, :5] = 255
    assert foreground_shares(cells, np.float32([[0, 0, 40, 40], [-50, -9, 70, 30], [99, 0, 9, 9]])).tolist() == [
        0.5,
        1,
        0,
    ]
