"""Takes the views of a false alarm from its snapshot and its clip."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from watchline.kernels.track_points import boxes
from watchline.store.camera_options import Masks
from watchline.store.cameras import Camera
from watchline.store.evidence import EvidenceFolder
from watchline.store.occurrence import Occurrence
from watchline.store.tracks.reading import WholeTrack
from watchline.vision.adaptation.mistakes import Glimpse, Mistake
from watchline.vision.analyzer import DEFAULT_MAX_SIDE_PX
from watchline.vision.errors import InputError
from watchline.vision.frame import Frame, Pixels
from watchline.vision.profile import light_of
from watchline.workers.privacy import masked_luma
from watchline.workers.sources.file import VideoFile

CLIP_VIEWS = 12
AROUND_SECONDS = 5.0
"""What the track followed further from the alarm, the admin has not judged."""


def mistake_of(folder: EvidenceFolder, camera: Camera, alarm: Occurrence, track: WholeTrack) -> Mistake | None:
    """None if no picture of the track is left. The pictures have the masks of their time."""
    frames: list[Frame] = []
    max_side_px = camera.analysis.max_side_px or DEFAULT_MAX_SIDE_PX
    if alarm.snapshot is not None:
        frames += _snapshot(folder.path(camera.id, alarm.snapshot, "jpg"), alarm.snapshot / 1000)
    if alarm.clip is not None:
        span = max(track.start, alarm.time - AROUND_SECONDS), min(track.end, alarm.time + AROUND_SECONDS)
        frames += _clip(folder.path(camera.id, alarm.clip, "mp4"), alarm.clip / 1000, *span)
    # An alarm can be confirmed after its object has gone.
    frames = [frame.shrunk(max_side_px) for frame in frames if track.start - 0.1 <= frame.time <= track.end + 0.1]
    if not frames or alarm.label is None:
        return None
    size, times, sides = frames[0].size, track.stored_points["time"] / 1000, boxes(track.stored_points).T
    glimpses = (
        Glimpse.of(
            cast(Pixels, cv2.resize(frame.y, size, interpolation=cv2.INTER_AREA)),
            [float(np.interp(frame.time, times, side)) * whole for side, whole in zip(sides, 2 * size, strict=True)],
        )
        for frame in frames
    )
    return Mistake(alarm.label, light_of(frames[0]), tuple(glimpses))


def concealed(content: bytes, masks: Masks) -> bytes:
    """A stored mistake, with these masks too."""
    return Mistake.load(content).repainted(partial(masked_luma, masks=masks)).to_bytes() if masks else content


def _snapshot(path: Path, time: float) -> Iterator[Frame]:
    if path.is_file() and (picture := cv2.imread(str(path))) is not None:
        yield Frame.from_bgr(cast(Pixels, picture), time)


def _clip(path: Path, begins: float, start: float, end: float) -> Iterator[Frame]:
    due = -math.inf
    with suppress(InputError), VideoFile(path) as video:
        for picture in video.pictures():
            if (time := begins + picture.time) > end:
                return
            if time >= max(start, due):
                due, frame = time + (end - start) / CLIP_VIEWS, picture.frame()
                yield Frame(frame.y, frame.u, frame.v, time, frame.full_range)
