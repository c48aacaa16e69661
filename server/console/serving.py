"""Serves the console's files. They hold no data, so they need no sign-in."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from fastapi import APIRouter, HTTPException, Response

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).with_name("static")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "media-src 'self'",
    "img-src 'self' data:",  # Live pictures arrive inside a stream's messages.
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # No string can be assigned as HTML, whatever a script tries.
    "trusted-types ticker",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


@dataclass(frozen=True, slots=True)
class _Bundle:
    version: str
    """A digest of the files. It is part of their paths, so a browser may keep them for ever."""
    files: dict[str, bytes]
    page: str


@cache
def _bundle() -> _Bundle:
    paths = sorted(path for path in _FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES)
    files = {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in paths}
    version = hashlib.sha256(b"".join(files.values())).hexdigest()[:12]
    root = f"/console/{version}"
    # Without these, a browser would find the modules one level of imports at a time.
    preloads = [f'<link rel="modulepreload" href="{root}/{name}">' for name in files if name.endswith(".js")]
    page = (_FOLDER / "index.html").read_text(encoding="utf-8").format(root=root, preloads="\n".join(preloads))
    return _Bundle(version, files, page)


@router.get("/")
async def console_page() -> Response:
    return Response(_bundle().page, media_type="text/html", headers=_HEADERS | {"Cache-Control": "no-cache"})


@router.get("/console/{version}/{name:path}")
async def console_file(version: str, name: str) -> Response:
    bundle = _bundle()
    if version != bundle.version or name not in bundle.files:
        raise HTTPException(404, "the console has no such file: reload the page")
    return Response(
        bundle.files[name],
        media_type=_MEDIA_TYPES[PurePosixPath(name).suffix],
        headers=_HEADERS | {"Cache-Control": "max-age=31536000, immutable"},
    )
