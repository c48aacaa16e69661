import cv2
import numpy as np
import pytest

from tests.servers import EVERYWHERE
from watchline.rules.schema import parse_rule
from watchline.vision.frame import Frame
from watchline.vision.settings import AnalysisSettings
from watchline.workers.messages import Setup
from watchline.workers.privacy import masked
from watchline.workers.simulation import Flash, Infrared, LightChange, Scene, Walker
from watchline.workers.sources.picture import Picture
from watchline.workers.watcher import Watcher

LEFT_HALF = (((0, 0), (0.5, 0), (0.5, 1), (0, 1)),)


@pytest.mark.parametrize("seed", range(30))
def test_nothing_under_a_mask_reaches_the_result_and_little_else_is_lost(seed):
    chance = np.random.default_rng(seed)
    width, height = chance.integers(1, 120, 2).tolist()
    masks = tuple(tuple(map(tuple, chance.random((3, 2)).round(1 + seed % 2).tolist())) for _ in range(3))
    distances = np.array(
        [
            [[cv2.pointPolygonTest(outline, (x + 0.5, y + 0.5), True) for x in range(width)] for y in range(height)]
            for outline in np.float32(np.multiply(masks, (width, height)))
        ]
    ).max(axis=0)
    picture = chance.integers(0, 256, (height, width, 3), np.uint8)
    frame, other = Frame.from_bgr(picture), Frame.from_bgr(np.where(distances[..., None] >= 0, ~picture, picture))
    before = frame.y.copy()
    result, other_result = masked(frame, masks), masked(other, masks)
    assert np.array_equal(result.y, other_result.y) and np.array_equal(frame.y, before)
    if width % 2 == height % 2 == 0:
        assert np.array_equal(result.u, other_result.u) and np.array_equal(result.v, other_result.v)
    assert np.array_equal(result.y[distances < -7], before[distances < -7])


def test_a_mask_may_cover_everything():
    frame = masked(Scene().frame(0), (tuple(map(tuple, EVERYWHERE["points"])),))
    assert all((plane == 128).all() for plane in (frame.y, frame.u, frame.v))


def alarms(scene, seconds, masks):
    reports = []
    watcher = Watcher(
        Setup("", AnalysisSettings(), "UTC", masks=masks), {1: (1, parse_rule(EVERYWHERE))}, reports.append
    )
    for number, frame in enumerate(scene.frames(seconds)):
        watcher.see(Picture(frame.time, number, lambda frame=frame: frame))
    watcher.finish()
    return [event for report in reports for event in report.events]


def test_no_one_is_tracked_under_a_mask():
    scene = Scene([Walker([(-0.1, 0.8), (0.4, 0.8)], start_seconds=1)])
    assert alarms(scene, 7, ()) and not alarms(scene, 7, LEFT_HALF)


def test_a_mask_does_not_move_when_the_light_changes():
    assert not alarms(Scene([LightChange(3, 2), Flash(8), Infrared(12)]), 18, LEFT_HALF)
