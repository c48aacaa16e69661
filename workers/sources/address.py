"""Camera addresses as people type them, and how to show one without its password."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote, urlsplit
from urllib.request import url2pathname

from watchline.vision.errors import InputError

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://(.*)", re.IGNORECASE | re.DOTALL)
_HOST = re.compile(r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>\d{1,5}))?(?=[/?]|$)", re.IGNORECASE)
_ENCODED_LOGIN = re.compile(r"(?:[\w.~!$&'()*+,;=:-]|%[0-9a-fA-F]{2})*", re.ASCII)
_DOTTED_HOST_THEN_PATH = re.compile(r"(?:[\w-]+(?:\.[\w-]+)+|localhost|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?/")
_QUERY_BEFORE_AT_SIGN = re.compile(r"(?:[^/@]*@)?[\w.:-]+/[^@#]*\w=")
# FFmpeg cuts a longer login without a word, and the camera would then refuse a right password.
_MAX_RTSP_LOGIN_BYTES = 127

_PASSWORD = re.compile(r"(://[^:/\s]*:|^\w+:(?!//)).*@", re.MULTILINE)
_SECRET_PARAMETER = re.compile(
    r"((?:pass(?:word|wd)?|pwd|pw|loginpas|token|secret|key|auth|sig(?:nature)?)=)[^&\s]+", re.IGNORECASE
)


@dataclass(frozen=True)
class Address:
    kind: Literal["rtsp", "http", "file", "sim"]
    location: str = field(repr=False)
    """A path, or a URL with its login percent-encoded. It may hold a password."""


def redact(text: str) -> str:
    """Hide the passwords and tokens of every URL in `text`. In doubt it hides too much."""
    return _SECRET_PARAMETER.sub(r"\1***", _PASSWORD.sub(r"\1***@", text))


def check_url(url: str, media_dir: Path | None = None) -> Address:
    """Understand a source without connecting to it. With `media_dir`, a file must lie in that folder."""
    url = url.strip()
    if not url or not url.isprintable():
        raise InputError("a source must be a URL or a file name, on one line")
    match = _SCHEME.fullmatch(url)
    if match is None:
        return _file(Path(url), media_dir)
    scheme, rest = match[1].lower(), match[2]
    if scheme == "file":
        return _file(Path(url2pathname(urlsplit(url).path)), media_dir)
    if scheme == "sim":
        from watchline.workers.simulation.presets import parse_url

        parse_url(url)
        return Address("sim", url)
    if scheme not in ("rtsp", "rtsps", "http", "https"):
        raise InputError(f"{scheme}:// is not supported: give an rtsp://, http:// or sim:// URL, or a file")

    login, place = _split_login(rest)
    host = _HOST.match(place)
    if host is None or not 0 < int(host["port"] or 1) < 65536:
        # Not echoed: in a URL this malformed, the password could be anywhere.
        raise InputError(f"the URL has no valid host and port: write it as {scheme}://user:password@host:port/path")
    kind: Literal["rtsp", "http"] = "rtsp" if scheme.startswith("rtsp") else "http"
    if kind == "rtsp" and len(login) > _MAX_RTSP_LOGIN_BYTES:
        raise InputError(f"the user name and password exceed {_MAX_RTSP_LOGIN_BYTES} characters when percent-encoded")
    return Address(kind, f"{scheme}://{login}{'@' if login else ''}{place.replace('@', '%40').replace(' ', '%20')}")


def require_file(path: Path, shown: str) -> None:
    if any(len(bytes(Path(part))) > 255 for part in path.parts):
        raise InputError("no file has a name that long")
    if path.is_dir():
        raise InputError(f"{shown} is a folder, not a video")
    if not path.is_file():
        is_url = shown.lower().startswith(("rtsp:", "rtsps:", "http:", "https:", "sim:"))
        raise InputError("a file is needed here: for a stream, use `serve`" if is_url else f"{shown}: no such file")


def _split_login(rest: str) -> tuple[str, str]:
    """The percent-encoded login and what follows it. People paste passwords both encoded and as they are."""
    login, _, place = rest.rpartition("@")
    if _DOTTED_HOST_THEN_PATH.match(login) or _QUERY_BEFORE_AT_SIGN.match(login):
        # That last @ belongs to the path.
        login = login.partition("/")[0].rpartition("@")[0]
        place = rest[len(login) :].removeprefix("@")
    if _ENCODED_LOGIN.fullmatch(login):
        login = unquote(login, errors="surrogateescape")
    return quote(login, safe=":!$&'()*,;=", errors="surrogateescape"), place


def _file(path: Path, media_dir: Path | None) -> Address:
    shown = redact(str(path))
    if media_dir is not None:
        path = (media_dir / path).resolve()
        if not path.is_relative_to(media_dir.resolve()):
            raise InputError(f"{shown} is outside the media folder")
    require_file(path, shown)
    return Address("file", str(path.resolve()))
