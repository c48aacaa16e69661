"""What the health check must still know after a restart, and its file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from watchline.vision import archive
from watchline.vision.health.glance import SIZE, Glance
from watchline.vision.health.view import View
from watchline.vision.profile import Light

Blindness = Literal["covered", "defocused", "too_dark"]
Views = dict[Light, View]


@dataclass
class Memory:
    views: Views = field(default_factory=dict)
    """Of where the camera points now."""
    home: Views = field(default_factory=dict)
    """While the camera counts as moved: the views that its rules were drawn on."""
    blindness: Blindness | None = None

    def to_bytes(self) -> bytes:
        named = {
            f"{group}_{light}": view
            for group, views in (("views", self.views), ("home", self.home))
            for light, view in views.items()
        }
        views = {name: {"aspect": view.glance.aspect, "sharpness": view.sharpness} for name, view in named.items()}
        arrays: archive.Arrays = {name: view.glance.levels for name, view in named.items()}
        return archive.pack("camera view", {"views": views, "blindness": self.blindness}, arrays)

    @classmethod
    def load(cls, source: bytes) -> Memory:
        return archive.unpack(source, "camera view", cls._from_parts)

    @classmethod
    def _from_parts(cls, header: archive.Header, arrays: archive.Arrays) -> Memory:
        if header["blindness"] not in (None, *get_args(Blindness)):
            raise ValueError("no such fault")
        memory = cls(blindness=header["blindness"])
        for group, views in (("views", memory.views), ("home", memory.home)):
            for light in get_args(Light):
                if (name := f"{group}_{light}") in header["views"]:
                    entry = header["views"][name]
                    glance = Glance(arrays[name].astype(np.uint8).reshape(SIZE[::-1]), float(entry["aspect"]))
                    views[light] = View(glance, float(entry["sharpness"]))
        return memory
