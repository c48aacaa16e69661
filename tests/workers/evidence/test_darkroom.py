import shutil
import threading

import cv2
import pytest

from tests.servers import until
from watchline.store import evidence
from watchline.store.evidence import EvidenceFolder
from watchline.workers.evidence import darkroom as darkrooms
from watchline.workers.evidence.darkroom import Darkroom
from watchline.workers.simulation import Scene
from watchline.workers.sources.tape import Format, Piece, Stretch

FRAME = Scene().frame(0)
TOP = (((0, 0), (1, 0), (1, 0.5), (0, 0.5)),)


@pytest.fixture
def held(monkeypatch):
    """Stops the darkroom once it has made its first JPEG, until `go` is set."""
    made, go, jpeg = threading.Event(), threading.Event(), darkrooms.jpeg

    def slowly(*arguments):
        content = jpeg(*arguments)
        made.set()
        go.wait()
        return content

    monkeypatch.setattr(darkrooms, "jpeg", slowly)
    return made, go


def test_a_mask_that_came_and_went_covers_what_was_in_the_making_or_waiting(tmp_path, held):
    (made, go), folder = held, EvidenceFolder(tmp_path)
    darkroom = Darkroom(folder)
    for camera, time_ms in ((1, 1), (1, 2), (2, 3)):
        darkroom.snapshot(camera, time_ms, FRAME)
    made.wait()
    darkroom.hide(1, TOP)
    darkroom.hide(1, ())
    go.set()
    until(lambda: not darkroom.busy)
    flat = {path.stem: cv2.imread(path)[:170].std() < 1 for path in tmp_path.rglob("*.jpg")}
    assert flat == {"1": True, "2": True, "3": False}


def test_what_waits_is_bounded_and_losses_are_counted(tmp_path, held, monkeypatch):
    monkeypatch.setattr(darkrooms, "MOST_WAITING_BYTES", 3 * FRAME.y.size)
    darkroom = Darkroom(EvidenceFolder(tmp_path))
    for time_ms in range(5):
        darkroom.snapshot(1, time_ms, FRAME)
    held[1].set()
    until(lambda: not darkroom.busy)
    assert (len(list(tmp_path.rglob("*.jpg"))), darkroom.lost) == (2, {1: 3})


def test_the_last_of_the_disk_is_left_to_the_database(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(evidence, "RESERVED_BYTES", shutil.disk_usage(tmp_path).total)
    darkroom = Darkroom(EvidenceFolder(tmp_path))
    darkroom.snapshot(1, 1, FRAME)
    until(lambda: not darkroom.busy)
    assert darkroom.lost == {1: 1} and not any(tmp_path.iterdir()) and "disk" in caplog.text


def test_a_clip_that_cannot_be_made_does_not_stop_the_next(tmp_path):
    darkroom = Darkroom(EvidenceFolder(tmp_path))
    darkroom.clip(1, (), 1, [Stretch(Format("hevc", b"", (64, 64)), [Piece(0, None, b"no video")])])
    darkroom.clip(1, (), 2, [Stretch(Format("sim", b"sim://empty", (0, 0)), [Piece(0, None, b"0")])])
    until(lambda: not darkroom.busy)
    darkroom.close()
    assert darkroom.lost == {1: 1} and [path.name for path in tmp_path.rglob("*.mp4*")] == ["2.mp4"]
