"""Counting a dense crowd: `python -m benchmarks.crowd`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.data import DATA
from benchmarks.figures import Figure, cpu_seconds, run
from watchline.vision.analyzer import Analyzer
from watchline.vision.density import Density
from watchline.vision.settings import AnalysisSettings
from watchline.workers.offline.analyze import analyze
from watchline.workers.offline.heads import density_from_heads
from watchline.workers.sources.file import VideoFile

TRAIN, TEST = DATA / "crowd" / "mall_train", DATA / "crowd" / "mall_test"


def true_counts(clip: Path) -> NDArray[np.int64]:
    return np.bincount(np.loadtxt(clip / "heads.csv", delimiter=",", skiprows=1)[:, 0].astype(int))[1:]


def error(density: Density | None) -> float:
    """Of what `analyze --counts` writes."""
    with TemporaryDirectory() as folder:
        counts = Path(folder) / "counts.csv"
        analyze(TEST / "video.mp4", Analyzer(AnalysisSettings()), counts=counts, density=density)
        return float(np.abs(np.loadtxt(counts, delimiter=",", skiprows=1)[:, 1] - true_counts(TEST)).mean())


def figures() -> Iterator[Figure]:
    cv2.setNumThreads(1)
    density = density_from_heads(TRAIN / "video.mp4", TRAIN / "heads.csv")
    constant = np.abs(true_counts(TRAIN).mean() - true_counts(TEST)).mean()
    peers = f"constant guess {constant:.1f}, counting tracks {error(None):.1f}"
    yield Figure("Crowd on mall_test, mean absolute error", error(density), 3.0, 2.0, peers, lower_is_better=True)

    with VideoFile(TEST / "video.mp4") as file:
        lumas = [picture.frame().y.copy() for picture in file.pictures()]
    seconds = cpu_seconds(lambda: [density.crowd(luma).count() for luma in lumas])
    yield Figure("Crowd on mall_test, ms a count", 1000 * seconds / len(lumas), lower_is_better=True)


if __name__ == "__main__":
    run({"crowd": figures})
