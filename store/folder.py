"""The data folder: the database and, beside it, the pictures."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from watchline.store.evidence import EvidenceFolder
from watchline.vision.errors import InputError


class DataFolder:
    """Only its owner can read what is stored, since that includes camera passwords and pictures of people."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"the data folder {path} is a file")
        self.path = path
        self.database = path / "watchline.db"
        self._thumbnails = path / "thumbnails"
        self.evidence = EvidenceFolder(path / "evidence")
        self.media_roots = self._thumbnails, self.evidence.root
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that holds other things may be shared on purpose, so there only our own entries are closed.
        if path.stat().st_uid == os.getuid() and not any(path.iterdir()):
            path.chmod(0o700)
        for pictures in self.media_roots:
            pictures.mkdir(mode=0o700, exist_ok=True)
        # SQLite gives its journal the mode of this file.
        self.database.touch(mode=0o600)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second server out: the two would take the cameras from each other."""
        with (self.path / "watchline.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another Watchline server is using the data folder {self.path}") from None
            yield

    def thumbnail(self, camera: int, epoch: int, track: int) -> Path:
        """Where a track's picture is, if it has one. No folder holds more than a thousand."""
        return self._thumbnails / str(camera) / str(epoch) / str(track // 1000) / f"{track}.jpg"

    def epochs(self, camera: int) -> set[int]:
        """Those that have pictures. A new or restored database must step over them, or it would overwrite those."""
        return {int(path.name) for path in self._thumbnails.glob(f"{camera}/*") if path.name.isdecimal()}

    def save_thumbnail(self, camera: int, epoch: int, track: int, jpeg: bytes) -> None:
        path = self.thumbnail(camera, epoch, track)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        partial.write_bytes(jpeg)
        partial.replace(path)
