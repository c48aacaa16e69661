import json
import subprocess
import sys
from functools import partial

import av
import numpy as np
import pytest

from tests import alterations
from tests.clips import remux, write_clip
from watchline.cli.main import main
from watchline.workers.simulation import Scene, Walker

RULES = "- {name: door, type: line, points: [[0.5, 0.2], [0.5, 0.95]], classes: [person]}\n"
FPS, FRAMES = 25, 175


@pytest.fixture(scope="module")
def scene():
    return Scene([Walker([(-0.1, 0.75), (1.1, 0.75)], start_seconds=1, speed_mps=1.6, colour="blue")], fps=FPS)


@pytest.fixture(scope="module")
def video(scene, tmp_path_factory):
    pictures = (frame.to_bgr() for frame in scene.frames(FRAMES / FPS))
    return write_clip(tmp_path_factory.mktemp("video") / "walk.mp4", pictures, fps=FPS)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.yml").write_text(RULES)

    def run(line, status=0):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        output = capsys.readouterr()
        assert ended.value.code == status, output.err
        return output

    return run


def events(folder):
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


def decoded(path, layout):
    with av.open(path) as container:
        return [frame.to_ndarray(format=layout) for frame in container.decode(video=0)]


def test_analyze_tracks_a_walker_over_a_line(run, scene, video, tmp_path):
    output = run(f"analyze {video} --classes person --rules rules.yml --tracks tracks.txt --events events.jsonl")
    assert "Tracks: 1 person" in output.out and "Events of door: 1 (1 left)" in output.out
    assert int(output.out.split(" analysed")[0].split()[-1]) < FRAMES
    rows = np.loadtxt(tmp_path / "tracks.txt", delimiter=",")
    assert (np.diff(rows[:, 0]) == 1).all(), "skipped frames have rows too"
    left, top, width, height = scene.truth(99).objects[0].box
    found = rows[rows[:, 0] == 100][0]
    assert (found[2] + found[4] / 2, found[3] + found[5]) == pytest.approx((left + width / 2, top + height), abs=15)
    journey = scene.roles(10)[0].journey
    (event,) = events(tmp_path)
    assert event["time"] == pytest.approx((journey.start_seconds + journey.end_seconds) / 2, abs=0.3)

    run(f"replay tracks.txt --fps {FPS} --size 640x360 --rules rules.yml --events events.jsonl")
    assert [again["time"] for again in events(tmp_path)] == pytest.approx([event["time"]], abs=0.05)


def test_masks_and_rendering_have_a_frame_for_each_frame(run, scene, video, tmp_path):
    run(f"analyze {video} --rules rules.yml --masks masks.mkv --render seen.mp4 --max-side-px 320")
    masks, seen = decoded(tmp_path / "masks.mkv", "gray"), decoded(tmp_path / "seen.mp4", "bgr24")
    assert len(masks) == len(seen) == FRAMES and set(np.unique(masks[80])) == {0, 255}
    truth = scene.truth(80).mask
    assert (masks[80] & truth).sum() / (masks[80] | truth).sum() > 0.5
    blue, _, red = seen[10][150:250, 320].mean(axis=0)
    assert red - blue > 50, "the line is drawn in yellow"


def test_damaged_frames_keep_their_place(run, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", 30, codec="libx265")
    remux(clip, tmp_path / "lost.mkv", lambda index, packet: None if index in (14, 24) else packet)
    assert "10 damaged frames" in run("analyze lost.mkv --masks masks.mkv").err
    assert len(decoded(tmp_path / "masks.mkv", "gray")) == 28


def test_odd_sizes_are_written(run, tmp_path):
    write_clip(tmp_path / "odd.mkv", [np.zeros((75, 101, 3), np.uint8)] * 3, codec="ffv1", pix_fmt="yuv444p")
    run("analyze odd.mkv --masks masks.mkv --render seen.mp4 --tracks tracks.txt")
    assert np.shape(decoded(tmp_path / "masks.mkv", "gray")) == (3, 75, 101)
    assert len(decoded(tmp_path / "seen.mp4", "bgr24")) == 3 and (tmp_path / "tracks.txt").read_text() == ""


@pytest.mark.parametrize(("ids", "tracks"), [((0, 9), {0, 9}), ((-1, -1), {1, 2}), ((5, -1), {5, 6})])
def test_replay_takes_tracks_detections_or_both(run, tmp_path, ids, tracks):
    rows = [
        f"{frame},{number},{left},{top},30,80,0.9\n"
        for frame in range(1, 61)
        if frame not in (20, 21)
        for number, left, top in ((ids[0], 150 + 5 * frame, 60), (ids[1], 500 - 5 * frame, 200))
    ]
    (tmp_path / "rows.txt").write_text("".join(rows))
    run("replay rows.txt --fps 10 --size 640x360 --rules rules.yml --events events.jsonl --tracks tracks.txt")
    assert [event["direction"] for event in events(tmp_path)] == ["left", "right"]
    assert [event["time"] for event in events(tmp_path)] == pytest.approx([3.0, 3.8], abs=0.06)
    written = np.loadtxt(tmp_path / "tracks.txt", delimiter=",")
    assert set(written[:, 1]) == tracks and (written[:, 0] == 20).sum() == 2


def test_a_rule_for_a_class_that_is_not_tracked(run, tmp_path):
    (tmp_path / "rows.txt").write_text("1,1,10,10,5,5\n")
    (tmp_path / "rules.yml").write_text(RULES.replace("person", "vehicle"))
    assert "'vehicle' is not among" in run("replay rows.txt --fps 25 --size 640x360 --rules rules.yml").err
    (tmp_path / "rules.yml").write_text(RULES.replace("person", "persn"))
    assert "persn" in run("replay rows.txt --fps 25 --size 640x360 --rules rules.yml", status=1).err


def test_replay_passes_over_long_stretches_without_rows(run, tmp_path):
    (tmp_path / "rows.txt").write_text("1,1,10,10,5,5\n90000000,2,10,10,5,5\n")
    assert "Tracks: 2 person" in run("replay rows.txt --fps 25 --size 640x360").out
    (tmp_path / "rows.txt").write_text("1,1,10,10,5,5\n90000000,1,10,10,5,5\n")
    assert "id of its own" in run("replay rows.txt --fps 25 --size 640x360", status=1).err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("analyze absent.mp4", "absent.mp4: no such file"),
        ("analyze rules.yml", "not a video file"),
        ("analyze rtsp://admin:secret@127.0.0.1/stream", "use `serve`"),
        ("analyze a.mp4 --render a.mp4", "is an input"),
        ("analyze a.mp4 --rules rules.yml --events rules.yml", "is an input"),
        ("analyze a.mp4 --masks masks.mp4", ".mkv"),
        ("analyze a.mp4 --classes dragon", "dragon"),
        ("analyze a.mp4 --rules a.mp4", "a.mp4"),
        ("replay absent.txt --fps 10 --size 64x48", "absent.txt: No such file"),
        ("replay a.mp4 --fps 10 --size 64x48", "not text"),
        ("replay rules.yml --fps nan --size 64x48", "--fps"),
        ("replay rules.yml --fps 10 --size 64", "--size"),
    ],
)
def test_a_mistake_gets_one_line_and_destroys_nothing(run, tmp_path, line, cause):
    write_clip(tmp_path / "a.mp4", 3)
    (tmp_path / "tracks.txt").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (message,) = run(f"{line} --tracks tracks.txt", status=1).err.splitlines()
    assert cause in message and "secret" not in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_starting_imports_nothing_heavy():
    code = "import sys, watchline.cli.main; print(*{'numpy', 'av', 'cv2', 'fastapi', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_counts_without_a_density_model_agree_with_the_tracks(run, video, tmp_path):
    run(f"analyze {video} --classes person --tracks tracks.txt --counts counts.csv")
    frames, counts = np.loadtxt(tmp_path / "counts.csv", delimiter=",", skiprows=1, dtype=int).T
    tracked = np.loadtxt(tmp_path / "tracks.txt", delimiter=",")[:, 0].astype(int)
    assert frames.tolist() == list(range(1, FRAMES + 1)) and counts.any()
    assert counts.tolist() == np.bincount(tracked, minlength=FRAMES + 1)[1:].tolist()
    assert "needs the class person" in run(f"analyze {video} --classes vehicle --counts counts.csv", 1).err


def test_analyze_reports_a_left_bag_and_a_covered_camera_and_replay_cannot(run, tmp_path):
    bag = partial(alterations.with_patch, box=(0.45, 0.7, 0.04, 0.06))
    frames = alterations.during(alterations.during(Scene(fps=3).frames(22), 3, 22, bag), 12, 22, alterations.covered)
    write_clip(tmp_path / "bag.mp4", (frame.to_bgr() for frame in frames), fps=3)
    (tmp_path / "rules.yml").write_text("- {name: hall, type: object_left, seconds: 4}")
    output = run("analyze bag.mp4 --rules rules.yml --events events.jsonl --render seen.mp4")
    assert [(event["rule"], event["type"]) for event in events(tmp_path)] == [("hall", "object_left"), ("covered",) * 2]
    assert "Events of hall: 1" in output.out and "the camera is covered at 12" in output.err
    (tmp_path / "rows.txt").write_text("1,1,10,10,20,40,1\n")
    assert "needs the pictures" in run("replay rows.txt --fps 10 --size 640x360 --rules rules.yml", 1).err


def test_a_profile_that_is_none_is_named(run, video):
    assert "rules.yml is not a Watchline profile" in run(f"analyze {video} --profile rules.yml", 1).err


@pytest.mark.parametrize(("option", "crossings"), [("", 0), ("--overhead", 1)])
def test_replay_takes_an_overhead_cameras_position_from_the_centre(run, tmp_path, option, crossings):
    (tmp_path / "rows.txt").write_text("1,1,20,70,10,30,1\n11,1,70,70,10,30,1\n21,1,80,70,10,30,1\n")
    assert f"door: {crossings}" in run(f"replay rows.txt --fps 10 --size 100x100 --rules rules.yml {option}").out
