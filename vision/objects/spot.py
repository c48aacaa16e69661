"""One place where the scene has changed and holds still, and what the pictures say about it."""

from __future__ import annotations

from typing import Literal, cast

import cv2
import numpy as np

from watchline.vision.objects.pictures import STEP, STILL_SECONDS, Area, Floats, Mask, Pictures

Kind = Literal["left", "removed"]
State = Literal["seen", "hidden", "undone"]

MARGIN_PX = 8
_MIN_STRENGTH = 1.5 * STEP
_MIN_STEEPNESS = 0.17
"""The share of the change that happens within one pixel of its outline. Light fades out more gently."""
_SAME_TEXTURE = 0.6
_SAME_THING = 0.9
_MIN_TEXTURE_PIXELS = 30
_GONE_SHARE, _RIGID_SHARE, _RESTLESS_SHARE = 0.5, 0.9, 0.1
_TOGETHER_SECONDS = 2.0
_THREE = np.ones((3, 3), np.uint8)


class Spot:
    def __init__(self, pictures: Pictures, area: Area, mask: Mask, time: float) -> None:
        """`area` reaches MARGIN_PX beyond `mask` where the picture allows."""
        self.area, self.mask = area, mask
        self.reach = widened(mask)
        self._rim = self.reach & ~mask
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        self._inner = np.s_[top : top + height, left : left + width]
        corner = area[1].start + left, area[0].start + top
        self.box = (np.array([*corner, width, height]) / np.tile(pictures.size, 2)).astype(np.float32)
        """Left, top, width and height as shares of the picture."""
        self.seconds = STILL_SECONDS
        """For how long it has been there, without the times when someone stood at it."""
        self.since = self.seen = time - float(np.median(pictures.still_seconds[area][mask]))
        self.known_seconds = float(np.median(pictures.known_seconds[area][mask]))
        self.attended_seconds = 0.0
        self.clear_share = 1.0
        """Of the recent looks with nobody at it, those that saw it."""
        self.offered_seconds = 0.0
        """Its `seconds` when the rules last saw it."""
        self.reported: set[int] = set()
        self._change = (pictures.fast[area] - pictures.slow[area])[mask]
        self.kind = self._judge(pictures.slow[area], pictures.fast[area])
        """None for a change of light, or for something that was only nudged."""

    def state(self, pictures: Pictures) -> State:
        change = (pictures.now[self.area] - pictures.slow[self.area])[self.mask]
        whole, from_before, from_after = (
            np.linalg.norm(each, axis=1) for each in (self._change, change, change - self._change)
        )
        if np.mean(from_before < whole / 2) > _GONE_SHARE:
            return "undone"
        # A thing keeps its looks exactly. Someone who sits or stands never quite does.
        if np.mean(from_after < np.maximum(whole / 4, pictures.step)) < _RIGID_SHARE:
            return "hidden"
        restless = pictures.still_seconds[self.area][self._rim] == 0
        return "hidden" if restless.sum() > _RESTLESS_SHARE * len(restless) else "seen"

    def may_be_shadow_of(self, other: Spot) -> bool:
        """Whether it came or went together with the other, at its foot."""
        feet = [spot.box[:2] + spot.box[2:] * (0.5, 1) for spot in (self, other)]
        together = self.kind == other.kind and abs(self.since - other.since) < _TOGETHER_SECONDS
        return together and bool(np.abs(feet[0] - feet[1]).max() < other.box[2:].max() / 2)

    def _judge(self, before: Floats, after: Floats) -> Kind | None:
        mask = self.mask.view(np.uint8)
        inside = cv2.erode(mask, _THREE, iterations=2) > 0
        outline = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _THREE) > 0
        if not outline.any() or _keeps_texture(before, after, inside) or self._is_nudged(before, after):
            return None
        old, new = _slopes(before)[outline], _slopes(after)[outline]
        change = new - old
        strength = np.linalg.norm(self._change, axis=1).mean()
        if strength < _MIN_STRENGTH or np.linalg.norm(change, axis=1).mean() < _MIN_STEEPNESS * strength:
            return None
        # The change has an edge all round. It is the new picture's for a thing that came, else the old one's.
        return "left" if np.vdot(new, change) > np.vdot(change, change) / 2 else "removed"

    def _is_nudged(self, before: Floats, after: Floats) -> bool:
        """Whether the same is found a few pixels away, as when the pole has settled a little to one side."""
        rows, columns = self._inner
        thing = after[max(rows.start - 3, 0) : rows.stop + 3, max(columns.start - 3, 0) : columns.stop + 3]
        return bool(cv2.matchTemplate(before, thing, cv2.TM_CCOEFF_NORMED).max() > _SAME_THING)


def widened(mask: Mask) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _THREE, iterations=3) > 0


def _slopes(picture: Floats) -> Floats:
    return cast(Floats, np.dstack([cv2.Sobel(picture, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]))


def _keeps_texture(before: Floats, after: Floats, inside: Mask) -> bool:
    """Light and shade leave the ground's pattern as it was. A thing hides it."""
    if inside.sum() < _MIN_TEXTURE_PIXELS:
        return False
    old, new = (_slopes(each[..., 0])[inside] for each in (before, after))
    # Directions only, so that one strong edge does not outvote the rest.
    old, new = (each / (np.linalg.norm(each, axis=1, keepdims=True) + 1) for each in (old, new))
    return bool(np.vdot(old, new) > _SAME_TEXTURE * np.sqrt(np.vdot(old, old) * np.vdot(new, new)))
