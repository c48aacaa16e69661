"""Accuracy on real footage, through the commands, against the figures in baseline.json."""

import json
from pathlib import Path

import pytest

from benchmarks.tracking import describe, score
from tests.parts import footage
from watchline.cli.main import main

BASELINE = json.loads(Path(__file__).with_name("baseline.json").read_text())

# Rounding differs between CPUs, and one changed match can move a whole track. IDF1 feels that most.
SLACK = {"mota": 0.04, "idf1": 0.09, "crossing_f1": 0.03}


def run(*words):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, words)))
    assert ended.value.code == 0


@pytest.mark.parametrize("case", BASELINE)
def test_accuracy_holds(case, tmp_path):
    folder, way = case.split()
    sequence, tracks, options = footage(folder), tmp_path / "tracks.txt", []
    if way == "replay":
        fps, (width, height), _ = describe(sequence)
        run("replay", sequence / "det.txt", "--fps", fps, "--size", f"{width}x{height}", "--tracks", tracks)
    else:
        if way == "adapted":
            run("adapt", sequence / "video.mp4", "-o", tmp_path / "profile")
            options = ["--profile", tmp_path / "profile"]
        run("analyze", sequence / "video.mp4", "--classes", "person", "--tracks", tracks, *options)
    scores = score(sequence, tracks.read_text())
    assert {name: scores[name] for name, before in BASELINE[case].items() if scores[name] < before - SLACK[name]} == {}
