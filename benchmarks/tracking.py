"""Runs the pipeline on the labelled clips, and scores it with the scorer that comes with them."""

import configparser
import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from benchmarks.data import DATA
from watchline.vision.analyzer import Analyzer
from watchline.vision.model import shipped_models
from watchline.vision.profile import Profile
from watchline.vision.settings import AnalysisSettings
from watchline.workers.adapting import adapt
from watchline.workers.offline.analyze import analyze

SCORER = DATA.parent / "tools" / "score_tracks.py"
PETS, TUD, MOT = (DATA / "tracking" / name for name in ("PETS09-S2L1", "TUD-Stadtmitte", "MOT16-09"))
PEOPLE = AnalysisSettings(classes=("person",))

Scores = dict[str, float]


def learn(video: Path) -> Profile:
    """As `watchline adapt VIDEO` does."""
    return adapt(video, shipped_models(), AnalysisSettings()).profile


def track(sequence: Path, profile: Profile | None, settings: AnalysisSettings = PEOPLE) -> str:
    """The rows that `watchline analyze --tracks` writes."""
    with TemporaryDirectory() as folder:
        analyze(sequence / "video.mp4", Analyzer(settings, profile=profile), tracks=Path(folder) / "tracks.txt")
        return (Path(folder) / "tracks.txt").read_text()


def score(sequence: Path, rows: str, frames: Iterable[int] = ()) -> Scores:
    command = [sys.executable, SCORER, sequence, "/dev/stdin", *map(str, frames)]
    scores: Scores = json.loads(subprocess.check_output(command, input=rows, text=True))
    return scores


def as_rows(table: Iterable[Iterable[float]]) -> str:
    return "\n".join(",".join(map(str, row)) for row in np.array(table).tolist())


def decode(video: Path) -> None:
    with av.open(video) as container:
        container.streams.video[0].thread_count = 1
        for _ in container.decode(video=0):
            pass


def describe(sequence: Path) -> tuple[float, tuple[int, int], int]:
    """Frames a second, size, and number of frames."""
    parser = configparser.ConfigParser()
    parser.read(sequence / "seqinfo.ini")
    info = parser["Sequence"]
    return float(info["frameRate"]), (int(info["imWidth"]), int(info["imHeight"])), int(info["seqLength"])


def copy_start(video: Path, frames: int, target: Path) -> None:
    with av.open(video) as source, av.open(target, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for _, packet in zip(range(frames), source.demux(video=0), strict=False):
            packet.stream = stream
            copy.mux(packet)
