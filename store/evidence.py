"""Where snapshots and clips lie. Each is named by its camera and its time in ms, as its events hold them."""

import os
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

RESERVED_BYTES = 512 << 20
"""Left free for the database, whose alarms matter more than their pictures."""

Kind = Literal["jpg", "mp4"]


@dataclass(frozen=True, slots=True)
class EvidenceFolder:
    root: Path

    def path(self, camera: int, time_ms: int | None, kind: Kind) -> Path:
        """Without a time, that of the camera's last picture."""
        if time_ms is None:
            return self.root / str(camera) / f"last.{kind}"
        day = datetime.fromtimestamp(time_ms / 1000, UTC).date().isoformat()
        return self.root / str(camera) / day / f"{time_ms}.{kind}"

    def save(self, camera: int, time_ms: int | None, kind: Kind, content: bytes) -> None:
        """The file appears whole, or not at all. Raises OSError."""
        if shutil.disk_usage(self.root).free < RESERVED_BYTES + len(content):
            raise OSError(f"less than {RESERVED_BYTES >> 20} MB of the disk is free")
        path = self.path(camera, time_ms, kind)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.part")
        partial.write_bytes(content)
        partial.replace(path)
