"""A detector for one class, and its file."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import Boxes, merge
from watchline.kernels.hog import MAX_WINDOWS, Regions, Template, Window
from watchline.vision import archive
from watchline.vision.errors import InputError
from watchline.vision.tracks import UNKNOWN

SHIPPED = Path(__file__).parent / "models"
MAX_LABEL_LENGTH = 40
MIN_HEIGHT_PX = 8

SCALE_STEP = 2 ** (1 / 5)
"""Between the object heights of a scan. Box regression covers what lies between them."""

SURE_MARGIN = 0.25
CONFIDENCE_SLOPE = 2.5

_SAME_OBJECT_IOU = 0.4
_SAME_OBJECT_COVERED = 0.7


@dataclass(frozen=True)
class Model:
    """Scores are margins of a support vector machine: above 0 is probably the object, below -1 surely not."""

    label: str
    template: Template
    min_height_px: float
    """The smallest objects that it was trained on. A scan of a still picture starts there."""

    def __post_init__(self) -> None:
        check_label(self.label)
        if not self.min_height_px >= MIN_HEIGHT_PX:
            raise ValueError(f"a model's objects are at least {MIN_HEIGHT_PX} px tall")

    @property
    def window(self) -> Window:
        return self.template.window

    def header(self) -> archive.Header:
        return {"label": self.label, "window": asdict(self.window), "min_height_px": self.min_height_px}

    def arrays(self, prefix: str = "") -> archive.Arrays:
        return {f"{prefix}weights": self.template.weights, f"{prefix}biases": self.template.biases}

    @classmethod
    def from_parts(cls, header: archive.Header, arrays: archive.Arrays, prefix: str = "") -> Model:
        weights, biases = (arrays[prefix + name].astype(np.float32) for name in ("weights", "biases"))
        return cls(str(header["label"]), Template(Window(**header["window"]), weights, biases), header["min_height_px"])

    def to_bytes(self) -> bytes:
        return archive.pack("model", self.header(), self.arrays())

    @classmethod
    def load(cls, name_or_path: str | Path) -> Model:
        """A shipped model by its name, or a file."""
        if name_or_path in shipped_names():
            return _shipped(name_or_path)
        if not (path := Path(name_or_path)).is_file():
            raise InputError(f"{name_or_path} is neither a file nor a shipped model ({', '.join(shipped_names())})")
        return archive.unpack(path, "model", cls.from_parts)


def check_label(label: str) -> str:
    if not (label.isprintable() and 0 < len(label) <= MAX_LABEL_LENGTH) or label == UNKNOWN:
        raise InputError(f"a class needs a name of 1 to {MAX_LABEL_LENGTH} characters, other than '{UNKNOWN}'")
    return label


def shipped_models() -> list[Model]:
    return [_shipped(name) for name in shipped_names()]


@cache
def _shipped(name: str) -> Model:
    return Model.load(SHIPPED / f"{name}.npz")


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.npz"))


def confidence(margins: NDArray[np.float32]) -> NDArray[np.float32]:
    """Margins as scores from 0 to 1. From one half up, a detection may start a track."""
    return np.asarray((1 + np.tanh(CONFIDENCE_SLOPE / 2 * (margins - SURE_MARGIN))) / 2, np.float32)


def one_each(found: Boxes) -> Boxes:
    """Merge the detections that show the same object, or a part of it."""
    return merge(found, _SAME_OBJECT_IOU, _SAME_OBJECT_COVERED)


def whole_picture(window: Window, size: tuple[int, int], min_height_px: float) -> Regions:
    """Regions that cover every place and every height from `min_height_px` up. An object may jut out by a cell."""
    min_height_px = max(min_height_px, window.object_cells * max(size) / (MAX_WINDOWS - 3))
    count = int(np.log(1.1 * min(size[1], size[0] / window.aspect) / min_height_px) / np.log(SCALE_STEP) + 1)
    heights = min_height_px * SCALE_STEP ** np.arange(max(count, 0))[:, None]
    cells = heights / window.object_cells
    steps = np.maximum((size - heights * (window.aspect, 1)) // cells + 2, 0)
    return np.hstack([(size - steps * cells) / 2, heights, steps + 1]).astype(np.float32)
