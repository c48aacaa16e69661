"""Writes how many people each frame shows."""

from array import array
from dataclasses import dataclass
from typing import TextIO

import cv2
import numpy as np

from watchline.vision.analyzer import Sight
from watchline.vision.density import COLUMNS, ROWS, Density, Floats
from watchline.vision.frame import Pixels
from watchline.vision.tracks import TrackUpdate

_SAME_TIME_SECONDS = 1e-6
_MIN_LIKENESS = 0.2
"""Of a picture's detail and its empty scene's. Other views reach about 0.1, and a crowded one of its own 0.7."""
_MIN_DETAIL_SHARE = 0.5
"""An empty scene with less of the picture's detail is too plain to be recognised under a crowd."""


@dataclass(slots=True)
class _Span:
    start: float
    end: float
    is_person: bool = False


class CountWriter:
    """By the density model in the view and light that it knows, and else by the tracks.

    A track counts from its first point to its last, if it ends as a person, so the counts agree with its rows.
    """

    def __init__(self, file: TextIO, density: Density | None) -> None:
        self._file, self._density = file, density
        self._numbers, self._times = array("d"), array("d")
        self._crowd_times, self._crowds = array("d"), array("d")
        self._spans: dict[int, _Span] = {}
        self.is_other_view = density is not None
        """Whether no picture so far showed the scene of the density model, which would count all that differs."""

    def note_frame(self, number: int, time: float) -> None:
        self._numbers.append(number)
        self._times.append(time)

    def add(self, sight: Sight, update: TrackUpdate) -> None:
        self._follow(update)
        self._crowd_times.append(update.time)
        if self._density and self._density.light == sight.light:
            self.is_other_view = self.is_other_view and _is_other_view(sight.frame.y, self._density.empty.luma)
            self._crowds.append(self._density.crowd(sight.frame.y).count())
        else:
            self._crowds.append(np.nan)

    def finish(self, last: TrackUpdate, frames: int) -> None:
        self._follow(last)
        times = np.interp(np.arange(1, frames + 1), self._numbers, self._times)
        people = [span for span in self._spans.values() if span.is_person]
        come = np.searchsorted(sorted(span.start for span in people), times + _SAME_TIME_SECONDS)
        gone = np.searchsorted(sorted(span.end for span in people), times - _SAME_TIME_SECONDS)
        crowds = np.interp(times, self._crowd_times, self._crowds)
        counts = np.where(np.isnan(crowds) | self.is_other_view, come - gone, crowds.round(1))
        self._file.write("frame,count\n")
        self._file.writelines(f"{number},{count:g}\n" for number, count in enumerate(counts.tolist(), 1))

    def _follow(self, update: TrackUpdate) -> None:
        for track, time, label in update.points[["track", "time", "label"]].tolist():
            span = self._spans.setdefault(track, _Span(time, time))
            span.end, span.is_person = time, update.classes[label] == "person"


def _is_other_view(luma: Pixels, empty: Pixels) -> bool:
    seen, known = _detail(luma), _detail(empty)
    if known.std() < _MIN_DETAIL_SHARE * seen.std():
        return False
    return bool((seen * known).mean() < _MIN_LIKENESS * seen.std() * known.std())


def _detail(luma: Pixels) -> Floats:
    cells = cv2.resize(luma, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.asarray(cells - cv2.blur(cells, (7, 7)), np.float32)
