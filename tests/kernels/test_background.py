"""The stages of the background kernel, each against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from watchline.kernels.background import Scene

sizes = st.tuples(st.integers(1, 90), st.integers(1, 50))
seeds = st.integers(0, 2**32 - 1)
LUMA_FLOOR, CHROMA_FLOOR = 1.5**2, 1.0


def random_planes(size, chance, spread=128):
    """Views into wider arrays, as a decoder gives them."""
    width, height = size
    shapes = [(height, width), *[((height + 1) // 2, (width + 1) // 2)] * 2]
    return [
        chance.integers(128 - spread, 128 + spread, (rows, columns + 7), np.uint8)[:, 3:-4] for rows, columns in shapes
    ]


def blocks(plane, side):
    rows, columns = (-(-length // side) for length in plane.shape)
    whole = np.full((rows * side, columns * side), np.nan)
    whole[: plane.shape[0], : plane.shape[1]] = plane
    return whole.reshape(rows, side, columns, side)


def by_pixel(cells, size):
    return cells.repeat(4, axis=0).repeat(4, axis=1)[: size[1], : size[0]]


def started(size, planes):
    scene = Scene(*size)
    scene.look(*planes, 0)
    scene.restart()
    return scene


def with_boxes(size, chance):
    """A scene that has segmented a grey, grainy picture onto which coloured boxes were pasted."""
    y, u, v = random_planes(size, chance, spread=3)
    scene = started(size, (y, u, v))
    before, y, u = y, y.copy(), u.copy()
    for left, top, width, height in chance.integers(0, (*size, 30, 30), (4, 4)):
        y[top : top + height, left : left + width] = chance.choice((10, 240))
        u[top // 2 : (top + height) // 2, left // 2 : (left + width) // 2] = 60
    scene.look(y, u, v, 0)
    scene.compare(0, 0)
    return scene, y.astype(int) - before, scene.segment(0.1, 1)


def distances(planes):
    luma = (planes["seen_y"] - planes["mean0_y"]) ** 2
    chroma = (planes["seen_u"] - planes["mean0_u"]) ** 2 + (planes["seen_v"] - planes["mean0_v"]) ** 2
    return luma, luma / (planes["luma_variance0"] + LUMA_FLOOR) + chroma / (planes["chroma_variance0"] + CHROMA_FLOOR)


@given(sizes, seeds)
def test_cells_are_block_means(size, seed):
    y, u, v = random_planes(size, np.random.default_rng(seed))
    scene = started(size, (y, u, v))
    for name, plane, side, centre in (("seen_y", y, 4, 0), ("seen_u", u, 2, 128), ("seen_v", v, 2, 128)):
        assert np.allclose(scene.planes[name], np.nanmean(blocks(plane, side), axis=(1, 3)) - centre, atol=1e-3)
    assert np.array_equal(scene.picture()[0], y)


@given(seeds)
def test_cells_fire_beyond_their_variance(seed):
    chance, size = np.random.default_rng(seed), (70, 33)
    flat = [np.full_like(plane, 128) for plane in random_planes(size, chance)]
    scene = started(size, flat)
    scene.planes["luma_variance0"][:] = chance.uniform(0, 9, scene.planes["fired"].shape)
    scene.look(*random_planes(size, chance, spread=6), 0)
    share = scene.compare(0, 0)
    _, distance = distances(scene.planes)
    sure = abs(distance - 12) > 0.01
    assert np.array_equal((scene.planes["fired"] > 0)[sure], (distance > 12)[sure])
    assert share == np.mean(scene.planes["fired"] > 0) > 0


@given(sizes, seeds)
def test_learning_follows_the_mixture_equations(size, seed):
    chance, rate = np.random.default_rng(seed), 0.125
    scene = started(size, random_planes(size, chance, spread=6))
    frame = random_planes(size, chance, spread=6)
    scene.look(*frame, 0)
    old = {name: plane.copy() for name, plane in scene.planes.items()}
    scene.learn(0, len(old["fired"]), rate, 0.5)

    luma, distance = distances(old)
    sure, step, new = abs(distance - 16) > 0.01, rate * (distance < 16), scene.planes
    widest = 6 * (old["luma_variance0"] + LUMA_FLOOR)
    expected = {
        **{f"mean0_{c}": old[f"mean0_{c}"] + step * (old[f"seen_{c}"] - old[f"mean0_{c}"]) for c in "yuv"},
        "luma_variance0": old["luma_variance0"] + 0.6 * rate * (np.minimum(luma, widest) - old["luma_variance0"]),
        "weight0": 1 - rate + step,
        "weight1": rate - step,
    }
    for name, values in expected.items():
        assert np.allclose(new[name][sure], values[sure], atol=1e-3), name
    picture = old["picture"] + by_pixel(step, size) * (64.0 * frame[0] - old["picture"])
    assert np.all(abs(new["picture"] - picture)[by_pixel(sure, size)] <= 1)


def test_a_cell_that_takes_turns_learns_both_values():
    shades = [[np.full((8, 8), level, np.uint8), *np.full((2, 4, 4), 128, np.uint8)] for level in (60, 180, 120)]
    scene = started((8, 8), shades[0])
    scene.planes["cover"][:] = 1  # shaded, so that no variance grows to span the two
    for turn in range(200):
        scene.look(*shades[turn % 2], 0)
        scene.learn(0, 2, 0.05, 0.5)
    shares = []
    for planes in shades:
        scene.look(*planes, 0)
        shares.append(scene.compare(0, 0))
    assert shares == [0, 0, 1]


@given(st.floats(0.6, 1.4), st.floats(-15, 15))
def test_exposure_is_fitted_despite_an_object(gain, offset):
    chance, size = np.random.default_rng(0), (160, 120)
    _, u, v = random_planes(size, chance, spread=1)
    y = by_pixel(chance.integers(40, 160, (30, 40), np.uint8), size)
    scene = started(size, (y, u, v))
    expected = np.round(gain * y + offset).astype(np.uint8)
    seen = expected.copy()
    seen[:, :30] = 250
    light = scene.look(seen, u, v, 0)
    scene.relight(light.gain, light.offset)
    assert abs(scene.picture()[0].astype(int) - expected).max() <= 2
    assert abs(scene.planes["mean0_y"] - expected[::4, ::4]).max() <= 2


@given(sizes, seeds)
def test_mask_is_the_majority_of_pixel_votes(size, seed):
    scene, difference, _ = with_boxes(size, np.random.default_rng(seed))
    planes = scene.planes
    near = by_pixel(planes["near"] > 0, size)
    votes = near & (abs(difference) >= by_pixel(planes["threshold"], size))
    assert np.array_equal(planes["votes"], votes)

    # The pixels that would complete a cut cell vote too, so only whole cells are compared at the far edges.
    majority = near & (ndimage.convolve(votes.astype(int), np.ones((5, 5)), mode="constant") >= 13)
    inner = np.s_[: max(size[1] - 2, 0), : max(size[0] - 2, 0)]
    reported = by_pixel(planes["share"] > 0, size)
    assert np.array_equal(planes["mask"][inner], 255 * (majority & reported)[inner])
    counts = np.nansum(blocks(planes["mask"] > 0, 4), axis=(1, 3))
    assert np.array_equal(planes["share"], np.minimum(16 * counts, 255))


@given(sizes, seeds)
def test_blobs_are_the_connected_cells_of_the_mask(size, seed):
    scene, _, blobs = with_boxes(size, np.random.default_rng(seed))
    cells, _ = ndimage.label(scene.planes["share"], np.ones((3, 3)))
    labels = by_pixel(cells, size) * (scene.planes["mask"] > 0)
    expected = [
        [across.start, down.start, across.stop - across.start, down.stop - down.start, np.sum(labels == label)]
        for label, (down, across) in enumerate(ndimage.find_objects(labels), start=1)
    ]
    assert sorted(blobs[:, :5].tolist()) == sorted(expected)
    assert np.all(np.diff(blobs[:, 4]) <= 0)
    assert np.all((blobs[:, 5] >= 0) & (blobs[:, 5] <= 1))


def test_only_the_largest_blobs_are_listed():
    size = (640, 400)
    y, u, v = random_planes(size, np.random.default_rng(0), spread=1)
    scene, y = started(size, (y, u, v)), y.copy()
    for number in range(200):
        top, left = 8 + number // 20 * 32, 8 + number % 20 * 32
        y[top : top + (8 if number < 72 else 16), left : left + 8] = 0
    scene.look(y, u, v, 0)
    scene.compare(0, 0)
    assert scene.segment(0.1, 1)[:, 3].tolist() == [16] * 128


def test_wrong_use_is_refused():
    y, u, v = random_planes((16, 16), np.random.default_rng(0))
    with pytest.raises(ValueError, match="not 0x16"):
        Scene(0, 16)
    scene = Scene(16, 16)
    with pytest.raises(ValueError, match="no frame yet"):
        scene.restart()
    with pytest.raises(ValueError, match="expected planes"):
        scene.look(y, u[1:], v, 0)
    with pytest.raises(ValueError, match="adjacent"):
        scene.look(y.T, u, v, 0)
    with pytest.raises(ValueError, match="dtype"):
        scene.look(y.view(np.int8), u, v, 0)
    with pytest.raises(ValueError, match="shape"):
        scene.hold(np.zeros((2, 3), np.float32))
