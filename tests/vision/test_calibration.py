import json
import re
from pathlib import Path

import numpy as np
import pytest

from benchmarks.search import calibration as pets_figures
from tests.parts import footage
from watchline.cli.main import main
from watchline.vision.calibration import Calibration, History, read_calibration
from watchline.vision.errors import InputError

SIZE = (1600, 900)
MOUNTING = {"height_m": 6, "tilt_degrees": 30, "field_of_view_degrees": 80}
MARKS = np.array([[-3, 6], [3, 6], [8, 20], [-8, 20], [0, 5.5], [0, 12], [-7.5, 9], [7.5, 9]], float)


def seen(ground, height=0.0, distortion=0.0):
    """Where MOUNTING's camera shows these places, worked out from their angles."""
    across, ahead = np.asarray(ground, float).T
    below_axis = np.arctan2(6 - height, ahead) - np.radians(30)
    depth = np.hypot(6 - height, ahead) * np.cos(below_axis)
    ideal = np.column_stack([across / depth, np.tan(below_axis)]) * (16 / 9 / 2 / np.tan(np.radians(40)))
    bent = ideal
    for _ in range(50):
        bent = ideal * (1 + distortion * (bent**2).sum(axis=1, keepdims=True))
    return bent / (16 / 9, 1) + 0.5


def from_marks(image, ground, key="ground"):
    pairs = zip(np.asarray(image).tolist(), np.asarray(ground).tolist(), strict=True)
    return Calibration(size=SIZE, points=[{"image": place, key: mark} for place, mark in pairs])


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("source", ["mounting", "points"])
def test_metres_and_true_height(source, mirror):
    axes = (mirror, 1) if source == "points" else (1, 1)
    calibration = from_marks(seen(MARKS[:4]), MARKS[:4] * axes)
    if source == "mounting":
        calibration = Calibration(size=SIZE, mounting=MOUNTING)
    feet, heads = seen(MARKS), seen(MARKS, height=1.8)
    assert calibration.to_ground(feet) == pytest.approx(MARKS * axes, abs=1e-6)
    boxes = np.column_stack([feet[:, 0] - 0.01, heads[:, 1], np.full(len(feet), 0.02), feet[:, 1] - heads[:, 1]])
    assert calibration.heights_m(boxes) == pytest.approx(1.8, abs=0.01)


def test_six_or_more_points_take_out_barrel_distortion():
    others = np.array([[-5, 8], [5, 15], [0, 25]])
    fitted = from_marks(seen(MARKS, distortion=-0.2), MARKS)
    assert fitted.to_ground(seen(others, distortion=-0.2)) == pytest.approx(others, abs=0.01)


def test_a_camera_rolled_clockwise_sees_further_on_its_left():
    rolled = Calibration(size=SIZE, mounting=MOUNTING | {"roll_degrees": 10})
    left, right = rolled.to_ground([[0.2, 0.5], [0.8, 0.5]])
    assert left[1] > right[1]


def test_the_sky_is_nowhere():
    level = Calibration(size=SIZE, mounting=MOUNTING | {"tilt_degrees": 5})
    assert np.isnan(level.to_ground([[0.5, 0.1]])).all()
    assert History([(0, level)]).locate(0, 0.5, 0.1) == {}


def test_a_heading_and_a_place_give_latitude_and_longitude():
    facing_east = MOUNTING | {"height_m": 100, "tilt_degrees": 45, "heading_degrees": 90, "map": [60, 10]}
    found = History([(0, Calibration(size=SIZE, mounting=facing_east))]).locate(0, 0.5, 0.5)
    # At 60° north a degree of longitude is 55,800 m.
    assert found == {"ground_m": [100, 0], "map": [60, pytest.approx(10 + 100 / 55_800, abs=1e-6)]}


def test_points_from_a_map_even_across_the_date_line():
    # At the equator a degree is 110,574 m northwards and 111,319 m eastwards.
    places = (MARKS[:, ::-1] / (110_574, 111_319) + (0, 180) + 180) % 360 - 180
    calibration = from_marks(seen(MARKS[:4]), places[:4], "map")
    metres = calibration.to_ground(seen(MARKS))
    assert metres == pytest.approx(MARKS - MARKS[0], abs=0.01)
    assert calibration.to_map(metres)[6:] == pytest.approx(places[6:], abs=1e-7)


@pytest.mark.parametrize(
    ("image", "ground", "message"),
    [
        (seen(MARKS[:3]), MARKS[:3], "points: .*at least 4"),
        (seen(MARKS[:4]), MARKS[[0, 1, 3, 2]], "points: no camera sees them so"),
        (seen(MARKS[[0, 0, 0, 0]]), MARKS[:4], "points: they do not fix the ground"),
        (seen([[-3, 8], [0, 8], [3, 8], [0, 15]]), [[-3, 8], [0, 8], [3, 8], [0, 15]], "no three are on one line"),
        (seen(MARKS), MARKS + np.eye(8)[:, 5:6] * 4, "number 6 fits worst"),
        (seen(MARKS[:4]) * SIZE, MARKS[:4], r"points\[0\].image\[0\]"),
    ],
)
def test_bad_points_are_refused(tmp_path, image, ground, message):
    points = [{"image": a, "ground": b} for a, b in zip(image.tolist(), np.asarray(ground).tolist(), strict=True)]
    (tmp_path / "c.json").write_text(json.dumps({"points": points}))
    with pytest.raises(InputError, match=message):
        read_calibration(tmp_path / "c.json", SIZE)


def test_the_documented_files_give_replay_its_speeds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/calibration.md").read_text(), re.S)
    Path("rules.yml").write_text("- {type: speed, min_speed_kmh: 1}")
    Path("rows.txt").write_text("".join(f"{frame},1,{400 + 20 * frame},500,60,150,1\n" for frame in range(1, 40)))
    assert len(examples) == 2
    for example in examples:
        Path("c.yml").write_text(example)
        with pytest.raises(SystemExit) as ended:
            main(
                [
                    "replay",
                    "rows.txt",
                    "--fps",
                    "10",
                    "--size",
                    "1920x1080",
                    "--calibration",
                    "c.yml",
                    "--rules",
                    "rules.yml",
                    "--events",
                    "e",
                ]
            )
        step = read_calibration(Path("c.yml"), SIZE).to_ground(np.array([[600, 650], [800, 650]]) / (1920, 1080))
        assert not ended.value.code
        assert json.loads(Path("e").read_text())["speed_kmh"] == pytest.approx(np.hypot(*np.diff(step.T)) * 3.6, 0.02)


def test_four_clicks_agree_with_the_pets_calibration():
    footage("tracking/PETS09-S2L1")
    assert next(pets_figures()).reached < 0.1
