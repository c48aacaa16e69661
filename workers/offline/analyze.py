"""The live pipeline on a file, in one pass."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from watchline.rules.schema import BaseRule
from watchline.vision.analyzer import Analyzer
from watchline.vision.density import Density
from watchline.vision.frame import Pixels
from watchline.workers.inspector import Inspector
from watchline.workers.offline.count_writer import CountWriter
from watchline.workers.offline.overlay import Overlay
from watchline.workers.offline.results import Results, Summary
from watchline.workers.offline.staging import Staging
from watchline.workers.offline.video_writer import Purpose, VideoWriter, check_suffix
from watchline.workers.sources.file import VideoFile

Progress = Callable[[int, int | None], object]
"""Takes the frames done, and their total if that is known."""

_FRAMES_PER_REPORT = 25


def analyze(
    video: Path,
    analyzer: Analyzer,
    rules: Sequence[BaseRule] = (),
    *,
    tracks: Path | None = None,
    events: Path | None = None,
    masks: Path | None = None,
    render: Path | None = None,
    counts: Path | None = None,
    density: Density | None = None,
    overhead: bool = False,
    calibration: Path | None = None,
    other_inputs: Sequence[Path | None] = (),
    progress: Progress | None = None,
) -> Summary:
    """With `masks`, every frame is analysed. No output may be the video, or one of `other_inputs`.

    `counts` come from `density` where there is one, and else from the tracks.
    """
    with VideoFile(video) as file, Staging([video, calibration, *other_inputs]) as staging, ExitStack() as stack:

        def video_writer(path: Path, purpose: Purpose) -> VideoWriter:
            check_suffix(path, purpose)
            return stack.enter_context(closing(VideoWriter(staging.draft(path), purpose, file.size, file.fps)))

        results = Results(stack, staging, file.size, rules, tracks, events, overhead, calibration)
        mask_video = _MaskVideo(video_writer(masks, "masks"), file) if masks else None
        rendering = video_writer(render, "viewing") if render else None
        counter = CountWriter(stack.enter_context(staging.draft(counts).open("a")), density) if counts else None
        overlay = Overlay(rules, overhead)
        inspector = Inspector(rules) if rules or events else None

        for picture in file.pictures():
            results.note_frame(picture.number, picture.time)
            if counter:
                counter.note_frame(picture.number, picture.time)
            if mask_video or analyzer.wants(picture.time):
                update = analyzer.process(picture.frame())
                raised = results.add(
                    update, inspector.see(analyzer.sight, update) if inspector and analyzer.sight else ()
                )
                results.summary.analysed += 1
                if counter and analyzer.sight:
                    counter.add(analyzer.sight, update)
                if rendering:
                    overlay.add(update, raised)
            if mask_video:
                mask_video.write(picture.number, picture.time, analyzer.mask(*file.size))
            if rendering:
                rendering.write(overlay.draw(picture.frame()), picture.time)
            if progress and picture.number % _FRAMES_PER_REPORT == 0:
                progress(picture.number, file.frame_count)

        results.add(last := analyzer.finish())
        if counter:
            counter.finish(last, file.frames_read)
            results.summary.density_unused = counter.is_other_view
        if mask_video:
            mask_video.fill_until(file.frames_read)
        summary = results.finish()
        summary.frames, summary.damaged, summary.cut_short = file.frames_read, file.damaged, file.cut_short
        summary.seconds += 1 / file.fps
        return summary


class _MaskVideo:
    """A mask for each frame, so that their numbers agree. A damaged frame's is empty."""

    def __init__(self, writer: VideoWriter, file: VideoFile) -> None:
        self._writer, self._step_seconds = writer, 1 / file.fps
        self._empty = np.zeros(file.size[::-1], np.uint8)
        self._number, self._time = 0, -self._step_seconds

    def write(self, number: int, time: float, mask: Pixels) -> None:
        self.fill_until(number - 1)
        self._writer.write(mask, time)
        self._number, self._time = number, time

    def fill_until(self, number: int) -> None:
        while self._number < number:
            self._number, self._time = self._number + 1, self._time + self._step_seconds
            self._writer.write(self._empty, self._time)
