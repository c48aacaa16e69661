"""Counts a live camera's crowd, in the whole view and in the zones of its rules, with its profile's density model."""

import math

import numpy as np

from watchline.rules.schema import Loitering, Occupancy, Rule, Zone
from watchline.store.camera_options import Masks
from watchline.vision.analyzer import Sight
from watchline.vision.density import SIZE, Density, reduced
from watchline.vision.frame import Pixels
from watchline.vision.perspective import Perspective
from watchline.workers.messages import CrowdCount
from watchline.workers.privacy import hidden_pixels

PERIOD_SECONDS = 5.0


class CrowdCounter:
    def __init__(self, density: Density, people: Perspective | None, masks: Masks, rules: dict[int, Rule]) -> None:
        """Zones are on the ground and the model counts heads, so it takes the perspective of `people` to join them."""
        self._density, self._people = density, people
        self._hidden = hidden_pixels(masks, SIZE)
        self._zones = {
            key: rule.points for key, rule in rules.items() if isinstance(rule, Zone | Occupancy | Loitering)
        }
        self._due = -math.inf

    def see(self, sight: Sight) -> CrowdCount | None:
        time = sight.frame.time
        if time < self._due or sight.light != self._density.light or sight.foreground.disturbed:
            return None
        self._due = time + PERIOD_SECONDS
        crowd = self._density.crowd(self._unmasked(reduced(sight.frame.y)))
        zones: dict[int | None, float] = {key: crowd.count(points, self._people) for key, points in self._zones.items()}
        return CrowdCount(time, {None: crowd.count(), **zones})

    def _unmasked(self, luma: Pixels) -> Pixels:
        """The model counts what differs from the empty scene, so that takes the masks' place, in the present light."""
        hidden, empty = self._hidden, self._density.empty.luma
        if not hidden.any():
            return luma
        gain = 1 if hidden.all() else np.median(((luma + 1.0) / (empty + 1.0))[~hidden][::7])
        return np.where(hidden, np.minimum(empty * gain, 255).astype(np.uint8), luma)
