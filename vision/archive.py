"""The file that holds a model or a profile: a ZIP of NumPy arrays and one JSON header. Reading it runs no code."""

import json
import zipfile
import zlib
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from watchline.vision.errors import InputError

FORMAT_VERSION = 1
MAX_BYTES = 64 << 20

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]
T = TypeVar("T")


def pack(kind: str, header: Header, arrays: Arrays) -> bytes:
    text = json.dumps({"kind": kind, "version": FORMAT_VERSION, **header})
    buffer = BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, header=np.array(text), **arrays)
    return buffer.getvalue()


def unpack(source: Path | bytes, kind: str, build: Callable[[Header, Arrays], T]) -> T:
    """Give the content to `build`. Whatever it cannot use becomes an InputError."""
    name = source if isinstance(source, Path) else "the data"
    try:
        with zipfile.ZipFile(source if isinstance(source, Path) else BytesIO(source)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{name} unpacks to more than {MAX_BYTES >> 20} MB")
            arrays = {
                member.removesuffix(".npy"): np.lib.format.read_array(archive.open(member), allow_pickle=False)
                for member in archive.namelist()
            }
        header = json.loads(str(arrays.pop("header")))
        if header["kind"] != kind:
            raise InputError(f"{name} holds a {header['kind']}, not a {kind}")
        if header["version"] > FORMAT_VERSION:
            raise InputError(f"{name} has format version {header['version']}: it needs a newer Watchline")
        return build(header, arrays)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, MemoryError, RuntimeError, TypeError, ValueError):
        raise InputError(f"{name} is not a Watchline {kind}, or is damaged") from None
