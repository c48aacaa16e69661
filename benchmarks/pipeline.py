"""The whole pipeline on real footage: accuracy, and CPU time over that of decoding alone.

The peers' accuracies are those published with the data. `teacher` needs the extra `teach`, and runs only when named.
"""

import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from benchmarks import night
from benchmarks.data import DATA
from benchmarks.figures import Figure, cpu_seconds, run
from benchmarks.peers import ask
from benchmarks.tracking import MOT, PETS, TUD, as_rows, copy_start, decode, describe, learn, score, track
from watchline.vision.profile import Profile
from watchline.vision.settings import AnalysisSettings
from watchline.workers.offline.replay import replay, updates
from watchline.workers.offline.rows import read_rows

TEACHER, TEACHER_FRAMES = "facebook/detr-resnet-50", 60


def ratio(work: Callable[[], object], reference: Callable[[], object]) -> float:
    """They take turns, so that a change in the machine's load falls on both."""
    return statistics.median(cpu_seconds(work, 1) / cpu_seconds(reference, 1) for _ in range(5))


def cost(sequence: Path, profile: Profile | None, *settings: AnalysisSettings) -> float:
    return ratio(partial(track, sequence, profile, *settings), partial(decode, sequence / "video.mp4"))


def general() -> Iterator[Figure]:
    scores = score(PETS, track(PETS, None))
    yield Figure("No profile: PETS09-S2L1 MOTA", scores["mota"], 0.70, 0.80, "OpenCV HOG + ByteTrack 0.69")
    yield Figure("No profile: PETS09-S2L1 IDF1", scores["idf1"], peer="OpenCV HOG + ByteTrack 0.59")
    yield Figure("No profile: PETS09-S2L1 CPU over decoding", cost(PETS, None), 3, None, "OpenCV HOG 300", True)
    for sequence in (TUD, MOT):
        yield Figure(f"No profile: {sequence.name} MOTA", score(sequence, track(sequence, None))["mota"])


def adapted() -> Iterator[Figure]:
    profiles = {sequence: learn(sequence / "video.mp4") for sequence in (PETS, TUD, MOT)}
    rows = {sequence: track(sequence, profile) for sequence, profile in profiles.items()}
    pets, tud, mot = (score(sequence, each) for sequence, each in rows.items())
    yield Figure("Adapted: PETS09-S2L1 MOTA", pets["mota"], 0.87, 0.93, "OpenCV HOG 0.69")
    yield Figure("Adapted: PETS09-S2L1 IDF1", pets["idf1"], 0.83, 0.92, "OpenCV HOG 0.59")
    yield Figure("Adapted: PETS09-S2L1 crossing F1", pets["crossing_f1"], 0.93, 0.97, "Faster R-CNN 0.85")
    yield Figure("Adapted: PETS09-S2L1 count accuracy", pets["count_acc"], 0.91, 0.97, "best peer 0.83")
    yield Figure("Adapted: TUD-Stadtmitte MOTA", tud["mota"], 0.65, 0.80, "Faster R-CNN 0.72, tiny network 0.63")
    yield Figure("Adapted: TUD-Stadtmitte IDF1", tud["idf1"], peer="Faster R-CNN 0.74, tiny network 0.69")
    yield Figure("Adapted: MOT16-09 MOTA", mot["mota"], 0.45, 0.65, "Faster R-CNN 0.55, tiny network 0.37")
    yield Figure("Adapted: MOT16-09 IDF1", mot["idf1"], peer="Faster R-CNN 0.54, tiny network 0.36")

    frames = describe(PETS)[2]
    with TemporaryDirectory() as folder:
        copy_start(PETS / "video.mp4", frames // 2, Path(folder) / "half.mp4")
        half = track(PETS, learn(Path(folder) / "half.mp4"))
    whole, early = (score(PETS, each, (frames // 2 + 1, frames))["mota"] for each in (rows[PETS], half))
    yield Figure("MOTA lost on the second half by adapting on the first only", whole - early, 0.03, None, "", True)

    for sequence in (PETS, MOT):
        over = cost(sequence, profiles[sequence])
        yield Figure(f"Adapted: {sequence.name} CPU over decoding", over, 2, 1.5, "tiny network 4-6, YOLO11n 35", True)
        over = cost(sequence, profiles[sequence], AnalysisSettings())
        yield Figure(f"Adapted: {sequence.name} CPU over decoding, every class", over, 2, 1.5, "", True)
    runs = ratio(partial(learn, PETS / "video.mp4"), partial(track, PETS, profiles[PETS]))
    yield Figure("CPU of adapt on PETS09-S2L1, in runs of analyze", runs, 20, 8, "", True)


def tracker() -> Iterator[Figure]:
    for sequence in sorted((DATA / "detections").iterdir()):
        yield from _tracker_on(sequence)


def _tracker_on(sequence: Path) -> Iterator[Figure]:
    fps, size, frames = describe(sequence)
    peer, rows = ask("bytetrack", sequence / "det.txt", fps), read_rows(sequence / "det.txt")
    with TemporaryDirectory() as folder:
        tracks = Path(folder) / "tracks.txt"
        whole = cpu_seconds(lambda: replay(sequence / "det.txt", fps, size, tracks=tracks))
        ours = score(sequence, tracks.read_text())["idf1"]
    # The published figure is ByteTrack's at its best threshold, and this run's is at its defaults.
    theirs, published = score(sequence, as_rows(peer["tracks"]))["idf1"], {"MOT17-02": 0.38, "MOT17-09": 0.53}
    must = max(theirs, published[sequence.name])
    yield Figure(f"Tracker alone: {sequence.name} IDF1", ours, must, None, f"ByteTrack in this run {theirs:.3f}")
    seconds = cpu_seconds(lambda: list(updates(rows, fps, size)))
    times = f"ByteTrack {peer['seconds'] / frames * 1e6:.0f} µs a frame, ours {seconds / frames * 1e6:.0f}"
    yield Figure(f"Tracker alone: {sequence.name}, times less CPU", peer["seconds"] / seconds, 5, 20, times)
    yield Figure("The same with reading and writing the files", peer["seconds"] / whole, 5)


def teacher() -> Iterator[Figure]:
    for sequence in (PETS, TUD, MOT):
        with TemporaryDirectory() as folder:
            # As a command: with the project's root on the path, transformers would take `kernels/` for its own.
            command = [Path(sys.executable).with_name("watchline"), "adapt", sequence / "video.mp4", "-o", "profile"]
            options = ["--teacher", TEACHER, "--teacher-frames", str(TEACHER_FRAMES)]
            subprocess.run([*command, *options], cwd=folder, check=True, stdout=sys.stderr)
            scores = score(sequence, track(sequence, Profile.load(Path(folder) / "profile")))
        yield Figure(f"Taught: {sequence.name} MOTA", scores["mota"])
        yield Figure(f"Taught: {sequence.name} IDF1", scores["idf1"])


if __name__ == "__main__":
    cv2.setNumThreads(1)
    run({"general": general, "adapted": adapted, "tracker": tracker, "night": night.figures}, {"teacher": teacher})
