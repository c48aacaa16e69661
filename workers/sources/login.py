"""Puts a login that is given apart into a camera's URL, and takes it out again."""

from urllib.parse import quote, urlsplit

from watchline.vision.errors import InputError
from watchline.workers.sources.address import check_url


def is_network(url: str) -> bool:
    return url.strip().lower().startswith(("rtsp://", "rtsps://", "http://", "https://"))


def without_login(url: str) -> str:
    if not is_network(url):
        return url
    scheme, _, rest = check_url(url).location.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"


def with_login(url: str, username: str | None, password: str | None) -> str:
    """What is given takes the place of that part in the URL. A file or a simulated camera has no login."""
    if not (username or password) or not is_network(url):
        return url
    own = urlsplit(check_url(url).location)
    if not (user := quote(username, safe="") if username else own.username):
        raise InputError("there is a password, but no user name")
    secret = quote(password, safe="") if password else own.password or ""
    return without_login(url).replace("://", f"://{user}:{secret}@", 1)
