"""Keeps parked vehicles and people who stand or sit, at almost no cost."""

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.regions import foreground_shares
from watchline.kernels.tracker import BLOB, CONFIRMED, LABEL, REST_SECONDS, STILL_SECONDS, UNSEEN_SECONDS
from watchline.vision.background import Foreground

CHECK_SECONDS = 0.4
"""Between looks at a resting object. Whatever starts to move has not got far by then."""
MIN_SHARE = 0.35
CONFIDENCE = 0.45
"""Enough to keep a track, too little to start one."""


def is_resting(tracks: NDArray[np.float32]) -> NDArray[np.bool_]:
    named = (tracks[:, CONFIRMED] > 0) & (tracks[:, LABEL] != BLOB)
    return np.asarray(named & (tracks[:, STILL_SECONDS] > REST_SECONDS), np.bool_)


def unknown_at_rest(tracks: NDArray[np.float32]) -> NDArray[np.float32]:
    """No model has known these so far, and they show it nothing new."""
    unknown = (tracks[:, CONFIRMED] > 0) & (tracks[:, LABEL] == BLOB)
    return np.compress(unknown & (tracks[:, STILL_SECONDS] > REST_SECONDS), tracks, axis=0)


def is_due(tracks: NDArray[np.float32]) -> NDArray[np.bool_]:
    return tracks[:, UNSEEN_SECONDS] >= CHECK_SECONDS


def still_there(tracks: NDArray[np.float32], foreground: Foreground) -> NDArray[np.float32]:
    """A detection for each resting track whose box is still foreground, so that the detector need not know it."""
    detections = tracks[:, [0, 1, 2, 3, 0, LABEL]][foreground_shares(foreground.cells, tracks) >= MIN_SHARE]
    detections[:, 4] = CONFIDENCE
    return detections
