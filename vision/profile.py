"""What was learned about one camera, and its file."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from watchline.vision import archive
from watchline.vision.density import Density
from watchline.vision.frame import Frame
from watchline.vision.model import Model
from watchline.vision.perspective import Perspective

Light = Literal["day", "night"]
LIGHTS: tuple[Light, ...] = get_args(Light)

_NIGHT_LEVEL = 45
_GREY_LEVELS = 3


@dataclass(frozen=True)
class Profile:
    """An empty profile changes nothing: every class that it lacks is found by the general model."""

    perspectives: dict[str, Perspective] = field(default_factory=dict)
    """By class."""
    models: dict[tuple[str, Light], Model] = field(default_factory=dict)
    """General models, adapted to this camera. By class and light."""
    taught: dict[str, Model] = field(default_factory=dict)
    """By class, the models that a teacher's labels made. They take the general models' place."""
    density: Density | None = None
    """Counts a crowd that is too dense to track."""

    def to_bytes(self) -> bytes:
        entries = [(light, model) for (_, light), model in self.models.items()]
        every = [*entries, *(("taught", model) for model in self.taught.values())]
        header = {
            "perspectives": {label: asdict(each) for label, each in self.perspectives.items()},
            "models": [model.header() | {"for": use} for use, model in every],
            "density": self.density and self.density.header(),
        }
        arrays = {key: array for n, (_, model) in enumerate(every) for key, array in model.arrays(f"{n}_").items()}
        return archive.pack("profile", header, arrays | (self.density.arrays("density_") if self.density else {}))

    @classmethod
    def load(cls, source: Path | bytes) -> Profile:
        return archive.unpack(source, "profile", cls._from_parts)

    @classmethod
    def _from_parts(cls, header: archive.Header, arrays: archive.Arrays) -> Profile:
        profile = cls(
            perspectives={label: Perspective(**each) for label, each in dict(header["perspectives"]).items()},
            density=Density.from_parts(header["density"], arrays, "density_") if header["density"] else None,
        )
        for number, entry in enumerate(header["models"]):
            model = Model.from_parts(entry, arrays, f"{number}_")
            if entry["for"] in LIGHTS:
                profile.models[model.label, entry["for"]] = model
            elif entry["for"] == "taught":
                profile.taught[model.label] = model
            else:
                raise ValueError("a model is for a light, or taught")
        return profile


def light_of(frame: Frame) -> Light:
    """Night is a dark picture, or one without colour, as under infrared."""
    y, u, v = (plane[:: len(plane) // 16 + 1, :: plane.shape[1] // 16 + 1] for plane in (frame.y, frame.u, frame.v))
    grey = np.abs(np.stack([u, v]).astype(int) - 128).max() <= _GREY_LEVELS
    return "night" if grey or y.mean() < _NIGHT_LEVEL else "day"
