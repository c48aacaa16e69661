"""A detector for one class: a template that scans, and finer ones that check what it finds."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from watchline.kernels.boxes import Boxes, centres, merge
from watchline.kernels.hog import CELL_SAMPLES, Picture, Regions, Template, Window
from watchline.vision import archive
from watchline.vision.errors import InputError
from watchline.vision.tracks import UNKNOWN

SHIPPED = Path(__file__).parent / "models"
MAX_LABEL_LENGTH = 40

SCALE_STEP = 2 ** (1 / 5)
"""Between the object heights of a scan. Box regression covers what lies between them."""

_CANDIDATE_IOU = 0.65
_SAME_OBJECT_IOU = 0.4
_SAME_OBJECT_COVERED = 0.7


@dataclass(frozen=True)
class Model:
    """Scores are margins of a support vector machine: above 0 is probably the object, below -1 surely not."""

    label: str
    stages: tuple[Template, ...]

    def __post_init__(self) -> None:
        if not (self.label.isprintable() and 0 < len(self.label) <= MAX_LABEL_LENGTH) or self.label == UNKNOWN:
            raise InputError(f"a class needs a name of 1 to {MAX_LABEL_LENGTH} characters, other than '{UNKNOWN}'")
        if not self.stages:
            raise ValueError("a model needs a template")

    @property
    def window(self) -> Window:
        return self.stages[0].window

    @property
    def height_px(self) -> float:
        """The object height that the scan sees without enlarging the picture."""
        return self.window.object_cells * CELL_SAMPLES

    def candidates(self, picture: Picture, regions: Regions, threshold: float) -> Boxes:
        """Rows of left, top, width, height and score, with several for one object. The score is the stages' mean."""
        found = self.stages[0].scan(picture, regions, threshold)
        for done, stage in enumerate(self.stages[1:], start=1):
            found = merge(found, _CANDIDATE_IOU)
            checked = stage.scan(picture, windows_on(found), -np.inf)
            checked[:, 4] = (checked[:, 4] + done * found[:, 4]) / (done + 1)
            found = checked[checked[:, 4] >= threshold]
        return found[:, :5]

    def detect(self, picture: Picture, regions: Regions, threshold: float) -> Boxes:
        """One row an object, best first."""
        return merge(self.candidates(picture, regions, threshold), _SAME_OBJECT_IOU, _SAME_OBJECT_COVERED)

    def header(self) -> archive.Header:
        return {"label": self.label, "windows": [asdict(stage.window) for stage in self.stages]}

    def arrays(self, prefix: str = "") -> archive.Arrays:
        weights = {f"{prefix}weights{n}": stage.weights for n, stage in enumerate(self.stages)}
        return weights | {f"{prefix}biases": np.array([stage.biases for stage in self.stages])}

    @classmethod
    def from_parts(cls, header: archive.Header, arrays: archive.Arrays, prefix: str = "") -> Model:
        biases = arrays[f"{prefix}biases"].astype(np.float32)
        stages = (
            Template(Window(**window), arrays[f"{prefix}weights{n}"].astype(np.float32), biases[n])
            for n, window in enumerate(header["windows"])
        )
        return cls(str(header["label"]), tuple(stages))

    def to_bytes(self) -> bytes:
        return archive.pack("model", self.header(), self.arrays())

    @classmethod
    def load(cls, name_or_path: str | Path) -> Model:
        """A shipped model by its name, or a file."""
        path = SHIPPED / f"{name_or_path}.npz" if name_or_path in shipped_names() else Path(name_or_path)
        if not path.is_file():
            raise InputError(f"{name_or_path} is neither a file nor a shipped model ({', '.join(shipped_names())})")
        return archive.unpack(path, "model", cls.from_parts)


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.npz"))


def windows_on(boxes: Boxes) -> Regions:
    """A region of one window on each box."""
    regions = np.ones((len(boxes), 5), np.float32)
    regions[:, :2], regions[:, 2] = centres(boxes), boxes[:, 3]
    return regions


def whole_picture(window: Window, size: tuple[int, int], min_height_px: float) -> Regions:
    """Regions that cover every place and every height from `min_height_px` up. An object may jut out by a cell."""
    count = int(np.log(1.1 * min(size[1], size[0] / window.aspect) / min_height_px) / np.log(SCALE_STEP) + 1)
    heights = min_height_px * SCALE_STEP ** np.arange(max(count, 0))[:, None]
    cells = heights / window.object_cells
    steps = np.maximum((size - heights * (window.aspect, 1)) // cells + 2, 0)
    return np.hstack([(size - steps * cells) / 2, heights, steps + 1]).astype(np.float32)
