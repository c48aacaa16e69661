"""The background model on drawn pictures, simulated scenes and real footage."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.background import f_measure
from tests.parts import footage
from watchline.vision.background import Background
from watchline.vision.frame import Frame
from watchline.workers.simulation import (
    Flash,
    Foliage,
    Headlights,
    Infrared,
    LightChange,
    Rain,
    Scene,
    Shake,
    Wait,
    Walker,
    Water,
)

SIZE = (240, 180)
BOX = (100, 60, 24, 64)
RED = (40, 40, 200)
ACROSS = [(-0.1, 0.7), (1.1, 0.7)]


def paving(seed=0):
    chance = np.random.default_rng(seed)
    slabs = cv2.resize(chance.integers(120, 170, (9, 12), np.uint8), SIZE, interpolation=cv2.INTER_NEAREST)
    return cv2.cvtColor(slabs, cv2.COLOR_GRAY2BGR)


def painted(box=BOX, colour=RED):
    picture, (left, top, width, height) = paving(), box
    picture[top : top + height, left : left + width] = colour
    return picture


class Camera:
    """Shows still pictures, with noise, to a background."""

    def __init__(self, fps=10, noise=2):
        self.background, self.time, self.fps = Background(SIZE), 0.0, fps
        self.chance = np.random.default_rng(1)
        self.noise = self.chance.normal(0, noise, (2 * SIZE[1], SIZE[0])).round().astype(np.int16)

    def show(self, picture, seconds=0.0, hold=None):
        """The foreground of the last frame."""
        still = Frame.from_bgr(picture)
        for _ in range(max(1, round(seconds * self.fps))):
            noise = self.noise[self.chance.integers(SIZE[1]) :][: SIZE[1]]
            frame = replace(still, y=np.clip(still.y + noise, 0, 255).astype(np.uint8), time=self.time)
            foreground = self.background.apply(frame, None if hold is None else np.array([hold], np.float32))
            self.time += 1 / self.fps
        return foreground


def settled(**options):
    camera = Camera(**options)
    camera.show(paving(), 4)
    return camera


def boxes(foreground):
    return [tuple(blob[:4]) for blob in foreground.blobs]


def watch(scene, seconds):
    background = Background(scene.view.size)
    for frame in scene.frames(seconds):
        yield frame.time, background.apply(frame)


def share_found(scene, time, foreground):
    return np.mean(foreground.mask[scene.truth(round(time * scene.fps)).mask > 0] > 0)


def test_an_object_is_found_in_the_second_frame():
    camera = Camera()
    assert not camera.show(paving()).mask.any()
    foreground = camera.show(painted())
    assert boxes(foreground) == [BOX]
    assert foreground.blobs[0, 4] == np.count_nonzero(foreground.mask) == pytest.approx(24 * 64, rel=0.02)
    assert foreground.blobs[0, 5] > 0.8
    assert foreground.cells.shape == (45, 60)
    assert foreground.cells[20, 27] == 255


@pytest.mark.parametrize("level", [15, 60, 95, 230])
def test_grey_clothes_on_grey_paving_are_no_shadow(level):
    assert settled().show(painted(colour=level)).mask[60:124, 100:124].mean() > 0.95 * 255


@pytest.mark.parametrize(("depth", "blur"), [(0.3, 15), (0.58, 3)], ids=["cloudy", "sunny"])
def test_a_cast_shadow_is_left_out(depth, blur):
    shadow = np.zeros(SIZE[::-1], np.float32)
    cv2.ellipse(shadow, (150, 118), (50, 7), 0, 0, 360, depth, cv2.FILLED)
    picture = (paving() * (1 - cv2.blur(shadow, (blur, blur)))[..., None]).astype(np.uint8)
    picture[60:124, 100:124] = RED
    mask = settled().show(picture).mask
    assert mask[62:122, 102:122].all()
    assert np.mean(mask[:, 128:][shadow[:, 128:] > 0] > 0) < 0.25  # the blunt tip of a sharp one is an upright edge


def test_a_dark_crawler_is_no_shadow():
    box = (80, 100, 64, 16)
    assert boxes(settled().show(painted(box, 60))) == [box]


@pytest.mark.parametrize("gain", [0.6, 1.45])
def test_a_step_of_exposure_hides_nothing_and_shows_nothing(gain):
    assert boxes(settled().show(cv2.convertScaleAbs(painted(), alpha=gain))) == [BOX]


@pytest.mark.parametrize("fps", [2, 25])
def test_a_stopped_object_lasts_half_a_minute_at_any_frame_rate(fps):
    camera = settled(fps=fps)
    assert boxes(camera.show(painted(), 25)) == [BOX]
    assert boxes(camera.show(painted(), 30)) == []


def test_a_held_object_stays_and_leaves_no_ghost():
    camera = settled(fps=2)
    assert boxes(camera.show(painted(), 600, hold=BOX)) == [BOX]
    assert abs(camera.background.picture().to_bgr().astype(int) - paving()).max() < 8
    assert not camera.show(paving()).mask.any()


def test_an_absorbed_object_is_background_and_may_leave():
    camera = settled()
    camera.show(painted(), 1)
    camera.background.absorb(BOX)
    assert np.allclose(camera.background.picture().to_bgr()[90, 112], RED, atol=8)
    assert not camera.show(painted(), 1).mask.any()
    assert not camera.show(paving()).mask.any()


@pytest.mark.parametrize("hold", [None, BOX])
@pytest.mark.parametrize("fps", [2, 10, 60])
def test_a_ghost_is_never_a_blob_and_heals(fps, hold):
    camera = Camera(fps)
    camera.show(painted(), 20)
    assert boxes(camera.show(paving(), hold=hold)) == []
    camera.show(paving(), 1.5, hold)
    assert boxes(camera.show(painted())) == [BOX]


def test_p6_someone_who_stood_in_the_first_frame_leaves_no_ghost():
    scene = Scene([Walker([(0.3, 0.7), Wait(3), (1.1, 0.7)], colour="red")])
    left, top, width, height = map(int, scene.truth(0).objects[0].box)
    later = [
        (foreground.mask[top : top + height, left : left + width].any(), share_found(scene, time, foreground))
        for time, foreground in watch(scene, 7)
        if time >= 5
    ]
    assert not any(ghost for ghost, _ in later)
    assert min(found for _, found in later) > 0.75


def test_p1_a_flash_and_infrared_give_no_blobs_and_a_later_walker_is_found():
    scene = Scene([Flash(3), Infrared(4), Walker(ACROSS, start_seconds=9, colour="black")])
    disturbed = []
    for time, foreground in watch(scene, 13):
        disturbed += [time] * foreground.disturbed
        assert time >= 9 or not len(foreground.blobs)
    assert {3.0, 4.0} <= set(disturbed)
    assert max(disturbed) < 5
    assert share_found(scene, time, foreground) > 0.8


def test_a_corrupt_frame_leaves_the_model_as_it_was():
    camera = settled()
    camera.show(painted(), 1)
    garbage = np.random.default_rng(0).integers(0, 256, (12, 15), np.uint8)
    foreground = camera.show(cv2.cvtColor(cv2.resize(garbage, SIZE), cv2.COLOR_GRAY2BGR))
    assert foreground.disturbed
    assert not foreground.mask.any()
    assert boxes(camera.show(painted())) == [BOX]


@pytest.mark.parametrize("view", [paving(seed=1), np.roll(paving(), 8, axis=1)], ids=["turned", "knocked"])
def test_a_moved_camera_is_relearned_within_a_second(view):
    camera = settled()
    assert camera.show(view).disturbed
    foreground = camera.show(view, 1)
    assert not foreground.disturbed
    assert not foreground.mask.any()


def test_a_view_half_full_of_waves_is_learned():
    camera, picture = Camera(), paving()
    for _ in range(200):
        waves = camera.chance.integers(40, 220, (20, 60), np.uint8)
        picture[100:] = cv2.resize(waves, (240, 80), interpolation=cv2.INTER_NEAREST)[..., None]
        foreground = camera.show(picture)
        assert not foreground.disturbed
    assert foreground.mask.mean() < 1


@pytest.mark.parametrize(
    ("effect", "most"),
    [
        (Rain(5), 0.002),
        (Foliage(), 0.001),
        (Water(), 0.002),
        (Headlights(16), 0.01),
        (Shake(16), 0.0005),
        (LightChange(16, fade_seconds=2), 0),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_night_without_anyone_has_hardly_any_foreground(effect, most):
    seen = [(fg.cells.mean() / 255, fg.disturbed) for time, fg in watch(Scene([effect], night=True), 20) if time > 16]
    assert np.mean([share for share, _ in seen]) <= most
    assert not any(disturbed for _, disturbed in seen)


def test_a_nearly_black_noisy_feed_is_empty():
    camera = Camera(noise=12)
    black = np.full_like(paving(), 8)
    assert not any(len(camera.show(black).blobs) for _ in range(100))


@pytest.mark.parametrize(("width", "height"), [(77, 101), (40, 60), (1, 1)])
@pytest.mark.parametrize("far", [False, True])
def test_p5_foreground_in_a_corner(width, height, far):
    box = (far * (SIZE[0] - width), far * (SIZE[1] - height), width, height)
    found = boxes(settled().show(painted(box)))
    assert np.allclose(found, [box], atol=2) if width > 1 else not found


@given(
    st.integers(1, 70),
    st.integers(1, 40),
    st.lists(st.sampled_from([-1, 0, 0.02, 0.5, 1e6]), min_size=8, max_size=8),
    st.lists(st.floats(width=32), min_size=4, max_size=4),
)
def test_any_size_clock_and_box_is_safe(width, height, steps, box):
    chance, background = np.random.default_rng(width), Background((width, height))
    picture = np.full((height, width, 3), 120, np.uint8)
    for time in np.cumsum(steps):
        picture[chance.integers(height) :, chance.integers(width) :] = chance.integers(0, 256, 3)
        foreground = background.apply(Frame.from_bgr(picture, time), np.array([box], np.float32))
        assert foreground.mask.shape == (height, width)
        assert foreground.cells.shape == (math.ceil(height / 4), math.ceil(width / 4))
        assert foreground.blobs[:, 4].sum() == np.count_nonzero(foreground.mask)
    background.absorb((0, 0, width, height))
    background.absorb(box)
    assert np.array_equal(background.picture().y, Frame.from_bgr(picture).y)
    assert background.picture().u.shape == Frame.from_bgr(picture).u.shape


@pytest.mark.parametrize(("clip", "least"), [("CAVIAR1", 0.92), ("HighwayI", 0.89), ("canoe", 0.84), ("highway", 0.94)])
def test_accuracy_on_real_footage(clip, least):
    assert f_measure(footage(f"foreground/{clip}")) > least
