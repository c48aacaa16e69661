"""The last picture of a camera, as the darkroom kept it. It may be older than the camera's masks."""

import os
from typing import cast

import cv2
import numpy as np

from watchline.store.camera_options import Masks
from watchline.store.cameras import Camera
from watchline.store.evidence import EvidenceFolder
from watchline.vision.frame import Frame, Pixels
from watchline.workers.evidence.darkroom import jpeg


def exists(folder: EvidenceFolder, camera: Camera) -> bool:
    """One from before the camera was added shows another, which had its id in an earlier database."""
    try:
        return folder.path(camera.id, None, "jpg").stat().st_mtime >= camera.created
    except FileNotFoundError:
        return False


def read(folder: EvidenceFolder, camera: int, masks: Masks, width_px: int | None = None) -> bytes | None:
    try:
        content = folder.path(camera, None, "jpg").read_bytes()
    except FileNotFoundError:
        return None
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if content else None
    return None if picture is None else jpeg(Frame.from_bgr(cast(Pixels, picture)), masks, width_px)


def repaint(folder: EvidenceFolder, camera: int, masks: Masks) -> None:
    """It keeps its age, by which it is deleted. One that cannot be written anew goes at once."""
    path = folder.path(camera, None, "jpg")
    try:
        if content := read(folder, camera, masks):
            written = path.stat().st_mtime
            folder.save(camera, None, "jpg", content)
            os.utime(path, (written, written))
    except OSError:
        path.unlink(missing_ok=True)
