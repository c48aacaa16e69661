import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchline.kernels.looks import PALETTE_SHAPE, Palette
from watchline.vision.colours import palette
from watchline.vision.frame import Frame
from watchline.vision.tracks import COLOURS


@given(st.integers(0, 999), st.integers(-30, 60), st.integers(-30, 60))
def test_looks_match_a_plain_version(seed, left, top):
    random = np.random.default_rng(seed)
    y, mask = random.integers(0, 256, (51, 45), np.uint8), random.integers(0, 2, (51, 45), np.uint8)
    u, v = random.integers(0, 256, (2, 26, 23), np.uint8)
    names = random.integers(0, 12, PALETTE_SHAPE, np.uint8)
    rows = np.clip(top + 0.3 + 37 * (0.06 + 0.88 * np.arange(24) / 24), 0, 50).astype(int)[:, None]
    columns = np.clip(left + 0.3 + 23 * np.linspace(0.2, 0.8, 8), 0, 44).astype(int)
    luma, blue, red = (
        each.reshape(6, -1) for each in (y[rows, columns], u[rows // 2, columns // 2], v[rows // 2, columns // 2])
    )
    weights = np.where(mask[rows, columns], 1, 0.05).reshape(6, -1)
    mean, squares, *chroma = (np.average(each, 1, weights) for each in (luma, luma**2.0, 3.0 * blue, 3.0 * red))
    named = names[luma // 8, blue // 4, red // 4]
    votes = [np.bincount(named[half].ravel(), weights[half].ravel(), 12) for half in (slice(1, 3), slice(3, 6))]
    expected = np.r_[np.transpose([mean, np.sqrt(np.maximum(squares - mean**2, 0)), *chroma]).ravel(), *votes]
    look = Palette(names).looks(y, u, v, mask, np.float32([[left + 0.3, top + 0.3, 23, 37]]))[0]
    np.testing.assert_allclose(look, expected, atol=0.3)


def votes_for(rgb, surroundings=(40, 120, 40)):
    picture = np.full((100, 100, 3), surroundings[::-1], np.uint8)
    picture[20:80, 30:70] = rgb[::-1]
    frame = Frame.from_bgr(picture)
    return palette(True).looks(frame.y, frame.u, frame.v, frame.y | 1, np.float32([[30, 20, 40, 60]]))[0, 24:36]


@pytest.mark.parametrize(
    ("rgb", "name"),
    [
        ((20, 22, 28), "black"),
        ((120, 125, 130), "grey"),
        ((235, 232, 225), "white"),
        ((170, 30, 35), "red"),
        ((240, 130, 20), "orange"),
        ((230, 210, 40), "yellow"),
        ((40, 130, 60), "green"),
        ((40, 60, 130), "blue"),
        ((110, 40, 150), "purple"),
        ((240, 150, 190), "pink"),
        ((110, 70, 40), "brown"),
    ],
)
def test_colours_get_their_usual_names(rgb, name):
    assert COLOURS[votes_for(rgb).argmax()] == name


def test_a_picture_without_colour_names_none():
    assert not votes_for((200, 200, 200), surroundings=(60, 60, 60)).any()
