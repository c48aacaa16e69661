"""Changes of light and of the camera itself. None of them is an object."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.vision.frame import Pixels
from watchline.workers.simulation.view import View

LightMap = NDArray[np.float32]
"""Light by place, at a quarter of the picture's width and height. Daylight is 1."""


@dataclass(slots=True)
class Exposure:
    """One picture in the making."""

    y: Pixels
    u: Pixels
    v: Pixels
    time: float
    view: View
    chance: np.random.Generator
    gain: float = 1.0
    infrared: bool = False
    beams: list[LightMap] = field(default_factory=list)


@dataclass(frozen=True)
class Effect:
    """The hooks run in this order, while the effect lasts."""

    start_seconds: float = 0.0
    seconds: float = math.inf

    def behind_actors(self, exposure: Exposure) -> None:
        """Paint scenery, in its daylight colours."""

    def light(self, exposure: Exposure) -> None:
        """Change the exposure's gain, mode or beams."""

    def before_lens(self, exposure: Exposure) -> None:
        """Paint over the lit picture."""

    def shift_px(self, time: float, view: View) -> tuple[float, float]:
        """How far the whole picture is moved."""
        return 0.0, 0.0

    def strength(self, time: float, fade_seconds: float) -> float:
        """From 0 at either end to 1 in between."""
        age = time - self.start_seconds
        return max(0.0, min(1.0, age / fade_seconds, (self.seconds - age) / fade_seconds))


@dataclass(frozen=True)
class Flash(Effect):
    seconds: float = 0.2
    gain: float = 3.0

    def light(self, exposure: Exposure) -> None:
        exposure.gain *= self.gain


@dataclass(frozen=True)
class LightChange(Effect):
    """A cloud, dusk or a switched lamp."""

    gain: float = 0.6
    fade_seconds: float = 0.01

    def light(self, exposure: Exposure) -> None:
        exposure.gain *= 1 + (self.gain - 1) * self.strength(exposure.time, self.fade_seconds)


@dataclass(frozen=True)
class Infrared(Effect):
    """The picture turns grey, lit by the camera's own lamp, and overshoots until the exposure has settled."""

    def light(self, exposure: Exposure) -> None:
        exposure.infrared = True
        exposure.gain *= 1 + 0.6 * math.exp(-(exposure.time - self.start_seconds) / 0.4)


@dataclass(frozen=True)
class Headlights(Effect):
    """The two beams of a car that turns outside the picture."""

    seconds: float = 4.0
    source_m: tuple[float, float] = (-7.0, 13.0)
    from_degrees: float = 50.0
    to_degrees: float = -55.0
    """Directions on the ground, anticlockwise from along the street."""
    brightness: float = 1.6

    def light(self, exposure: Exposure) -> None:
        share = (exposure.time - self.start_seconds) / self.seconds
        aim = math.radians(self.from_degrees + share * (self.to_degrees - self.from_degrees))
        strength = self.brightness * self.strength(exposure.time, 0.4)
        x, y = ground_map(exposure.view)
        x, y = x - self.source_m[0], y - self.source_m[1]
        ahead = np.maximum(x * math.cos(aim) + y * math.sin(aim), 0.1)
        aside = np.abs(y * math.cos(aim) - x * math.sin(aim))
        # Dipped beams have a sharp edge and a long throw.
        across = np.clip(3 - np.abs(aside - 0.7) / (0.06 * ahead), 0, 1)
        exposure.beams.append(cast(LightMap, across * (strength / (1 + (ahead / 16) ** 2))))
        exposure.gain *= 1 - 0.4 * min(float(exposure.beams[-1].mean()), 0.5)  # automatic exposure


@dataclass(frozen=True)
class Shake(Effect):
    """The pole swings in a gust."""

    amplitude: float = 0.008
    """As a share of the picture's height."""
    hertz: float = 1.7

    def shift_px(self, time: float, view: View) -> tuple[float, float]:
        reach = self.amplitude * view.size[1] * self.strength(time, 1.0) * (0.75 + 0.25 * math.sin(0.9 * time))
        turn = 2 * math.pi * self.hertz * time
        return reach * (0.8 * math.sin(turn) + 0.2 * math.sin(2.7 * turn)), reach * 0.7 * math.sin(1.31 * turn + 1)


@lru_cache(maxsize=4)
def ground_map(view: View) -> tuple[LightMap, LightMap]:
    """The ground's x and y in metres under each place of a light map. What is far or sky counts as 60 m away."""
    rows, columns = np.mgrid[2 : view.size[1] : 4, 2 : view.size[0] : 4]
    x, y, nearness = np.tensordot(np.linalg.inv(view.ground_matrix), [columns, rows, np.ones_like(rows)], 1)
    nearness = np.maximum(nearness, 1 / 60)
    return (x / nearness).astype(np.float32), (y / nearness).astype(np.float32)


@lru_cache(maxsize=8)
def lamp_light(view: View, night: bool, infrared: bool) -> LightMap:
    """The steady light: daylight, or street lamps, and the camera's infrared lamp."""
    x, y = ground_map(view)
    light = np.full_like(x, 0.13 if night else 0.45 if infrared else 1.0)
    if night:
        for lamp_x, lamp_y in ((1.0, 15.0), (15.0, 22.0), (7.0, 7.0)):
            light += 0.42 / (1 + ((x - lamp_x) ** 2 + (y - lamp_y) ** 2) / 25) ** 1.5
    if infrared:
        off_axis = np.linspace(-1, 1, x.shape[1], dtype=np.float32) ** 2
        light = 0.7 * light + (1 - 0.55 * off_axis) * 0.85 / (1 + (x**2 + y**2) / 150)
    return cast(LightMap, cv2.blur(light, (3, 3)))
