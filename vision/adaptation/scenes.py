"""A camera's labelled shots, as the trainer and the judge see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from watchline.kernels.boxes import Boxes
from watchline.kernels.hog import Picture, Regions, Window
from watchline.vision.adaptation.labels import Labelled
from watchline.vision.adaptation.staging import Cutout, add_company, cut_out, hide_part
from watchline.vision.finder import planner
from watchline.vision.model import whole_picture
from watchline.vision.perspective import Perspective
from watchline.vision.training.scenes import View

_BUDGET_CELLS = 20_000
_PLAIN_COPIES = 2
_STAGED_COPIES = 3
_COMPANY_SHARE = 0.3
_EMPTY_SHARE = 0.3
"""Of the shots, whose background is searched as well. It changes slowly, so more would repeat each other."""
_NO_TRACKS = np.empty((0, 6), np.float32)


@dataclass(frozen=True)
class ShotScene:
    labelled: Labelled
    perspective: Perspective | None
    complete: bool
    """Whether the labels are good enough to call all other foreground a mistake."""
    cutouts: Sequence[Cutout]

    def object_views(self, window: Window, random: np.random.Generator) -> Iterator[View]:
        if not self.labelled.sure.any():
            return
        view = self._plain()
        yield from [view] * _PLAIN_COPIES
        # Without its mask, an object is one that has stood there from the start.
        yield replace(view, picture=Picture(self.labelled.shot.luma()))
        yield from (self._staged(random) for _ in range(_STAGED_COPIES))

    def search_views(self, window: Window, random: np.random.Generator) -> Iterator[tuple[View, Regions]]:
        """Like the analyzer, this now and then looks beyond the perspective."""
        shot, boxes = self.labelled.shot, self.labelled.boxes
        bounds = self.perspective if random.random() < 0.6 else None
        regions = planner(window, shot.size, bounds).plan(
            _NO_TRACKS, np.pad(shot.blobs, ((0, 0), (0, 1))), _BUDGET_CELLS
        )
        yield self._plain(), regions
        if self.labelled.sure.any():
            yield self._staged(random), regions
        if random.random() < _EMPTY_SHARE:
            # Foreground alone makes no object, and a track that loses its object must not settle on the background.
            background = shot.background()
            yield View(Picture(background, shot.mask()), boxes[:0], boxes), regions
            yield View(Picture(background), boxes[:0], boxes), self._everywhere(window)

    def _plain(self) -> View:
        labelled, shot = self.labelled, self.labelled.shot
        return self._view(Picture(shot.luma(), shot.mask()), labelled.boxes[labelled.sure])

    def _staged(self, random: np.random.Generator) -> View:
        labelled, shot = self.labelled, self.labelled.shot
        luma, mask, background = shot.luma(), shot.mask(), shot.background()
        boxes = list(labelled.boxes[labelled.sure])
        for box in labelled.boxes[labelled.sure]:
            if self.cutouts and random.random() < _COMPANY_SHARE:
                cutout = self.cutouts[int(random.integers(len(self.cutouts)))]
                boxes.append(add_company(luma, mask, box, cutout, self.perspective, random))
            else:
                hide_part(luma, mask, background, box, random)
        return self._view(Picture(luma, mask), np.array(boxes))

    def _view(self, picture: Picture, boxes: Boxes) -> View:
        labelled = self.labelled
        return View(picture, boxes, labelled.boxes[~labelled.sure], self.complete, labelled.others)

    def _everywhere(self, window: Window) -> Regions:
        width, height = size = self.labelled.shot.size
        if self.perspective is None:
            return whole_picture(window, size, window.height_px)
        whole = np.array([[0, 0, width, height, width * height, 1, 0]], np.float32)
        return planner(window, size, self.perspective).plan(_NO_TRACKS, whole, 3 * _BUDGET_CELLS)


def shot_scenes(labelled: Sequence[Labelled], perspective: Perspective | None, complete: bool) -> list[ShotScene]:
    cutouts = cut_out(labelled)
    return [ShotScene(each, perspective, complete, cutouts) for each in labelled]
