"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from watchline.vision.errors import InputError

STANDARD_OUTPUT = frozenset(map(Path, ("-", "/dev/stdout", "/dev/fd/1")))


class Staging:
    """Outputs are written beside their targets, and take their places only if the `with` block succeeds."""

    def __init__(self, inputs: Iterable[Path | None] = ()) -> None:
        self._inputs = [path for path in inputs if path is not None]
        self._drafts: dict[Path, Path] = {}

    def draft(self, target: Path) -> Path:
        """Where to write what is meant for `target`. Open it for appending, as it may be `/dev/stdout`."""
        if target in STANDARD_OUTPUT:
            target = Path("/dev/stdout")
        if target.is_dir():
            raise InputError(f"{target} is a folder: give a file name")
        if target.exists() and any(path.exists() and target.samefile(path) for path in self._inputs):
            raise InputError(f"{target} is an input, and would be overwritten")
        if target.exists() and (not target.is_file() or target.parent in (Path("/dev"), Path("/dev/fd"))):
            return target
        place = target.resolve()
        if place in self._drafts:
            raise InputError(f"{target} is given for two outputs")
        if not place.parent.is_dir():
            raise InputError(f"{target}: its folder does not exist")
        if not os.access(place.parent, os.W_OK) or (place.exists() and not os.access(place, os.W_OK)):
            raise InputError(f"{target}: no permission to write")
        # The suffix stays, because it chooses a video's container.
        draft = place.with_name(f".watchline-{secrets.token_hex(6)}{target.suffix}")
        draft.touch(exist_ok=False)
        self._drafts[place] = draft
        if place.exists():
            shutil.copymode(place, draft)
        return draft

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                for place, draft in self._drafts.items():
                    draft.replace(place)
        finally:
            for draft in self._drafts.values():
                draft.unlink(missing_ok=True)
