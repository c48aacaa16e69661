"""The background model beside OpenCV's MOG2: speed on PETS09-S2L1, and F-measure on the clips with true masks."""

import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import process_time

import av
import cv2
import numpy as np

from benchmarks.data import DATA
from benchmarks.figures import Figure, run
from watchline.vision.background import Background
from watchline.vision.frame import Frame, Pixels
from watchline.workers.sources.file import VideoFile

PETS = DATA / "tracking" / "PETS09-S2L1" / "video.mp4"
FIRST_SCORED_FRAME = 21
MOVING, MOST_BACKGROUND = 255, 50
"""Values in the true masks. Those between are not scored."""


def frames_of(path: Path) -> Iterator[Frame]:
    with VideoFile(path) as video:
        for picture in video.pictures():
            yield picture.frame()


def our_masks(frames: Iterable[Frame]) -> Iterator[Pixels]:
    background = None
    for frame in frames:
        background = background or Background(frame.size)
        yield background.apply(frame).mask


def mog2_masks(frames: Iterable[Frame]) -> Iterator[Pixels]:
    """Without what MOG2 calls shadow, and after a median filter."""
    subtractor = cv2.createBackgroundSubtractorMOG2()
    for frame in frames:
        yield cv2.medianBlur(cv2.inRange(subtractor.apply(frame.to_bgr()), 255, 255), 5)


def f_measure(clip: Path, masks: Callable[[Iterable[Frame]], Iterator[Pixels]] = our_masks) -> float:
    hits = errors = 0
    with av.open(clip / "masks.mkv") as truths:
        pairs = zip(masks(frames_of(clip / "video.mp4")), truths.decode(video=0), strict=True)
        for number, (mask, picture) in enumerate(pairs, start=1):
            if number >= FIRST_SCORED_FRAME:
                found, truth = mask > 0, picture.to_ndarray(format="gray")
                hits += np.count_nonzero(found & (truth == MOVING))
                errors += np.count_nonzero(np.where(found, truth <= MOST_BACKGROUND, truth == MOVING))
    return 2 * hits / (2 * hits + errors)


def milliseconds_each(calls: Iterable[Callable[[], object]]) -> float:
    """Each call is timed alone, right after its frame was made, so that caches are as cold as in the pipeline."""
    spent = []
    for call in calls:
        start = process_time()
        call()
        spent.append(process_time() - start)
    return 1000 * statistics.fmean(spent)


def noisy_copies(still: Frame, count: int) -> Iterator[Frame]:
    """At PETS09-S2L1's 7 frames a second, with noise of 3 grey levels."""
    chance = np.random.default_rng(0)

    def noisy(plane: Pixels) -> Pixels:
        return np.clip(chance.normal(plane, 3), 0, 255).astype(np.uint8)

    copies = [Frame(noisy(still.y), noisy(still.u), noisy(still.v), 0) for _ in range(23)]
    for number in range(count):
        yield replace(copies[number % len(copies)], time=number / 7)


def speed() -> Iterator[Figure]:
    first = next(frames_of(PETS))
    background, subtractor = Background(first.size), cv2.createBackgroundSubtractorMOG2()
    ours = milliseconds_each(partial(background.apply, frame) for frame in frames_of(PETS))
    peer = milliseconds_each(partial(subtractor.apply, frame.to_bgr()) for frame in frames_of(PETS))
    yield Figure("Background on PETS09-S2L1, times faster than MOG2", peer / ours, 8, 15, f"MOG2 {peer:.2f} ms a frame")
    yield Figure("Background on PETS09-S2L1, ms a frame", ours, lower_is_better=True)
    background = Background(first.size)
    empty = milliseconds_each(partial(background.apply, frame) for frame in noisy_copies(first, 700))
    yield Figure("Background on a still, noisy scene of that size, ms a frame", empty, lower_is_better=True)


def accuracy() -> Iterator[Figure]:
    scores = []
    for clip in sorted(path.parent for path in (DATA / "foreground").glob("*/masks.mkv")):
        ours, peer = f_measure(clip), f_measure(clip, mog2_masks)
        scores.append((ours, peer))
        yield Figure(f"Foreground F-measure, {clip.name}", ours, peer=f"MOG2 {peer:.3f}")
    ours, peer = np.mean(scores, axis=0)
    yield Figure("Foreground F-measure, mean", ours, 0.82, 0.90, f"MOG2 {peer:.3f}")


def figures() -> Iterator[Figure]:
    cv2.setNumThreads(1)
    yield from speed()
    yield from accuracy()


if __name__ == "__main__":
    run({"background": figures})
