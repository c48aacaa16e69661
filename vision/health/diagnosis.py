"""What one glance says about the camera. It takes several to raise a fault."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from watchline.vision.health.glance import Glance
from watchline.vision.health.memory import Blindness, Views
from watchline.vision.health.view import Placement, View
from watchline.vision.profile import Light

DARK_LEVEL = 24
"""The picture is too dark when no more than a clock or a lamp is brighter than this."""
DIM_LEVEL = 35
"""A picture that shows nothing, and whose middle level is below this, lacks light rather than a free lens."""
BLANK_LEVELS = 5
SOFT_SHARE = 0.66
"""Of the view's usual sharpness. A blur of about 0.6% of the picture's width gets there."""
FAINT_SHARE = 0.33
SAME_LAYOUT = 0.6
MOVED_SHARE = 0.02
_RECOVERY = 1.15
"""A standing fault needs this much more than its limit to end, so that it does not come and go."""


@dataclass(frozen=True)
class Diagnosis:
    blindness: Blindness | None = None
    placement: Placement | None = None
    """None for a view that is not recognised."""
    by: View | None = None
    """The view that was recognised."""

    @property
    def shifted(self) -> bool:
        return self.placement is not None and is_shifted(self.placement)


def is_shifted(placement: Placement, share: float = MOVED_SHARE) -> bool:
    right, down, zoom, roll = placement.motion.tolist()
    return not placement.plain and max(np.hypot(right, down), abs(zoom), abs(roll) / 2) > share


def recognise(glance: Glance, light: Light, views: Views) -> tuple[Placement, View] | tuple[None, None]:
    """The other light's view helps at dusk, and on the first night."""
    for name in sorted(views, key=lambda name: name != light):
        if placement := views[name].find_in(glance):
            return placement, views[name]
    return None, None


def diagnose(glance: Glance, light: Light, views: Views, standing: Blindness | None) -> Diagnosis:
    if glance.level(0.96) < DARK_LEVEL * (_RECOVERY**2 if standing == "too_dark" else 1):
        return Diagnosis("too_dark")

    def is_soft(view: View) -> bool:
        if standing == "defocused":
            return view.sharpness_of(glance) < _RECOVERY * SOFT_SHARE * view.sharpness
        # Many lenses are softer under infrared, so the other light's view raises no fault of focus.
        return view is views.get(light) and view.sharpness_of(glance) < SOFT_SHARE * view.sharpness

    placement, view = recognise(glance, light, views)
    if view is not None:
        return Diagnosis("defocused" if is_soft(view) else None, placement, view)

    empty: Literal["too_dark", "covered"] = "too_dark" if glance.level(0.5) < DIM_LEVEL else "covered"
    if glance.level(0.96) - glance.level(0.04) < BLANK_LEVELS:
        return Diagnosis(empty)
    # A cover takes the colour and the light away, and so may pass for night.
    if (view := views.get(light) or next(iter(views.values()), None)) is None:
        return Diagnosis()
    if view.contrast_of(glance) < FAINT_SHARE or is_soft(view):
        return Diagnosis("defocused" if view.layout_likeness(glance) > SAME_LAYOUT else empty)
    return Diagnosis()
