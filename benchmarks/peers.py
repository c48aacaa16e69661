"""The peers that need an environment of their own (`make peers`). `ask` runs one there, and returns its answer."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import ROOT
from benchmarks.figures import cpu_seconds

PYTHON = ROOT / ".venv-peers" / "bin" / "python"


def ask(peer: str, *arguments: object) -> Any:
    if not PYTHON.exists():
        sys.exit("The peers are not installed: run `make peers`.")
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")
    command = [PYTHON, "-m", "benchmarks.peers", peer, json.dumps(arguments, default=str)]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | one_thread))


def opencv_hog(pictures: list[str]) -> float:
    """Seconds for one of the pictures in grey at 640x480. Its window's person is 96 px tall."""
    import cv2

    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(cv2.HOGDescriptor.getDefaultPeopleDetector())
    resized = [cv2.resize(cv2.imread(path, cv2.IMREAD_GRAYSCALE), (640, 480)) for path in pictures]
    seconds = cpu_seconds(lambda: [hog.detectMultiScale(each, winStride=(8, 8), scale=1.05) for each in resized])
    return seconds / len(pictures)


def scikit_sgd(folder: str, scale: float, penalty: float) -> dict[str, Any]:
    from sklearn import config_context
    from sklearn.linear_model import SGDClassifier

    samples, positive = (np.load(Path(folder) / f"{name}.npy") for name in ("samples", "positive"))
    samples = samples * np.float32(1 / scale)
    learner = SGDClassifier(alpha=penalty / scale**2, max_iter=1, tol=None, random_state=0)
    with config_context(assume_finite=True):
        seconds = cpu_seconds(lambda: learner.fit(samples, positive))
    return {"seconds": seconds, "weights": (learner.coef_[0] / scale).tolist(), "bias": float(learner.intercept_[0])}


def bytetrack(detections: str, fps: float) -> dict[str, Any]:
    from supervision import Detections
    from trackers import ByteTrackTracker

    rows = np.loadtxt(detections, delimiter=",")
    frames = [rows[rows[:, 0] == number] for number in range(1, int(rows[:, 0].max()) + 1)]
    inputs = [Detections(np.c_[f[:, 2:4], f[:, 2:4] + f[:, 4:6]], confidence=f[:, 6]) for f in frames]
    results: list[Any] = []

    def track() -> None:
        tracker = ByteTrackTracker(frame_rate=fps)
        results[:] = [tracker.update(each) for each in inputs]

    seconds = cpu_seconds(track)
    tracks = [
        [number, int(track_id), left, top, right - left, bottom - top, 1]
        for number, result in enumerate(results, start=1)
        for track_id, (left, top, right, bottom) in zip(result.tracker_id, result.xyxy.tolist(), strict=True)
        if track_id >= 0
    ]
    return {"seconds": seconds, "tracks": tracks}


if __name__ == "__main__":
    peers = {peer.__name__: peer for peer in (opencv_hog, scikit_sgd, bytetrack)}
    print(json.dumps(peers[sys.argv[1]](*json.loads(sys.argv[2]))))
