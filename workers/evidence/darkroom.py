"""Turns a worker's frames and cuts into files, away from the cameras' threads. Every picture passes its masks here."""

import logging
import queue
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2

from watchline.store.camera_options import Masks
from watchline.store.evidence import EvidenceFolder, Kind
from watchline.vision.frame import Frame
from watchline.workers.evidence import clips
from watchline.workers.privacy import masked, together
from watchline.workers.side_process import Line, SideProcess, WorkFailed
from watchline.workers.sources.tape import Stretch

log = logging.getLogger(__name__)

MOST_WAITING_BYTES = 96 << 20
"""In each of the two queues."""
MOST_WAITING_TO_ENCODE = 64
NICENESS = 5
ENCODER_IDLE_SECONDS = 120.0
QUALITY = 85
PREVIEW_QUALITY = 70


@dataclass(slots=True, eq=False)
class _Order:
    camera: int
    time_ms: int | None
    material: Frame | Sequence[Stretch]
    size_bytes: int
    masks: Masks


class Darkroom:
    """Snapshots and copied clips are quick, and have a thread. Encoding is slow, and has a process of low priority."""

    def __init__(self, folder: EvidenceFolder) -> None:
        self.lost: Counter[int] = Counter()
        """By camera, the snapshots and clips that could not be made or stored."""
        self._folder = folder
        self._masks: dict[int, Masks] = {}
        self._lock = threading.Lock()
        # Held while a file is written, so that none with older masks appears after `hide` has returned.
        self._writing = threading.Lock()
        self._quick: queue.SimpleQueue[_Order] = queue.SimpleQueue()
        self._slow: queue.SimpleQueue[_Order] = queue.SimpleQueue()
        self._waiting: dict[queue.SimpleQueue[_Order], set[_Order]] = {self._quick: set(), self._slow: set()}
        self._encoder: SideProcess | None = None
        self._complaint = ""
        threading.Thread(target=self._run_quick, name="darkroom", daemon=True).start()
        threading.Thread(target=self._run_slow, name="encoder", daemon=True).start()

    @property
    def busy(self) -> bool:
        with self._lock:
            return any(self._waiting.values())

    def hide(self, camera: int, masks: Masks) -> None:
        """These are the camera's masks now. Pictures taken before get them too, on top of those of their time."""
        with self._writing, self._lock:
            self._masks[camera] = masks
            for order in self._waiting[self._quick] | self._waiting[self._slow]:
                if order.camera == camera:
                    order.masks = together(order.masks, masks)

    def still(self, camera: int, frame: Frame, width_px: int | None = None, quality: int = QUALITY) -> bytes:
        return jpeg(frame, self._masks.get(camera, ()), width_px, quality)

    def snapshot(self, camera: int, time_ms: int | None, frame: Frame) -> None:
        """`frame` is masked already. Without a time, it is kept as the camera's last picture."""
        self._take(_Order(camera, time_ms, frame, 3 * frame.y.size // 2, ()), self._quick)

    def clip(self, camera: int, masks: Masks, time_ms: int, stretches: Sequence[Stretch]) -> None:
        self._take(_Order(camera, time_ms, stretches, sum(each.size_bytes for each in stretches), masks), self._quick)

    def close(self) -> None:
        if encoder := self._encoder:
            encoder.kill()

    def _take(self, order: _Order, line: "queue.SimpleQueue[_Order]") -> None:
        with self._lock:
            waiting = self._waiting[line]
            too_many = line is self._slow and len(waiting) >= MOST_WAITING_TO_ENCODE
            if too_many or (
                waiting and sum(each.size_bytes for each in waiting) + order.size_bytes > MOST_WAITING_BYTES
            ):
                self._lose(order, "too many are waiting")
                return
            order.masks = together(order.masks, self._masks.get(order.camera, ()))
            waiting.add(order)
        line.put(order)

    def _run_quick(self) -> None:
        while True:
            self._develop(self._quick.get(), self._quick, self._make_quickly)

    def _run_slow(self) -> None:
        while True:
            try:
                self._develop(self._slow.get(timeout=ENCODER_IDLE_SECONDS), self._slow, self._encode)
            except queue.Empty:
                self._dismiss_encoder()

    def _develop(
        self, order: _Order, line: "queue.SimpleQueue[_Order]", make: Callable[[_Order, Masks], bytes | None]
    ) -> None:
        """`make` gives None for an order that it has passed on."""
        kind: Kind = "jpg" if isinstance(order.material, Frame) else "mp4"
        try:
            while (content := make(order, masks := order.masks)) is not None:
                with self._writing:
                    if order.masks == masks:
                        self._folder.save(order.camera, order.time_ms, kind, content)
                        self._complaint = ""
                        return
        except Exception as error:
            self._lose(order, str(error))
        finally:
            with self._lock:
                self._waiting[line].remove(order)

    def _make_quickly(self, order: _Order, masks: Masks) -> bytes | None:
        if isinstance(order.material, Frame):
            return jpeg(order.material, masks)
        if not masks and clips.can_copy(order.material):
            return clips.copied(order.material)
        self._take(order, self._slow)
        return None

    def _encode(self, order: _Order, masks: Masks) -> bytes:
        assert not isinstance(order.material, Frame)
        self._encoder = self._encoder or SideProcess(NICENESS)
        try:
            content = self._encoder.run(partial(_encode, order.material, masks))
        except WorkFailed:
            self._dismiss_encoder()
            raise
        if not content:
            raise WorkFailed("none of its pictures can be decoded")
        return content

    def _dismiss_encoder(self) -> None:
        if self._encoder:
            self._encoder.close()
        self._encoder = None

    def _lose(self, order: _Order, reason: str) -> None:
        if order.time_ms is None:  # A last picture is no alarm's evidence, and another follows.
            return
        self.lost[order.camera] += 1
        if reason != self._complaint:
            log.warning("A snapshot or clip of camera %d is lost: %s", order.camera, reason)
        self._complaint = reason


def _encode(stretches: Sequence[Stretch], masks: Masks, line: Line) -> bytes:
    return clips.encoded(stretches, masks)


def jpeg(frame: Frame, masks: Masks, width_px: int | None = None, quality: int = QUALITY) -> bytes:
    picture = masked(frame, masks).narrowed(width_px or frame.size[0]).to_bgr()
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
