"""Asks an ONVIF camera for its streams. Import it only when needed: the SOAP library takes a while to load.

The library's own client knows no HTTP Digest and follows redirects, so its WSDLs are used with a transport of ours.
"""

# mypy: allow-untyped-calls

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files
from operator import attrgetter
from typing import Any

import httpx
import zeep
from onvif.client import UsernameDigestTokenDtDiff  # type: ignore[import-untyped]
from onvif.transport import ASYNC_TRANSPORT  # type: ignore[import-untyped]
from zeep.exceptions import Fault
from zeep.proxy import AsyncServiceProxy
from zeep.wsdl import Document
from zeep.wsdl.utils import etree_to_string

from watchline.vision.errors import InputError
from watchline.workers.destinations.addresses import check_address, check_name
from watchline.workers.destinations.sender import connection_failure
from watchline.workers.sources.address import check_url
from watchline.workers.sources.login import is_network, without_login

ANSWER_SECONDS = 15.0
_CONNECT_SECONDS = 5.0
_MOST_ANSWER_BYTES = 4 << 20
_MOST_STREAMS = 256
_USUAL_PATH = "/onvif/device_service"

_SETTINGS = zeep.Settings(strict=False, forbid_dtd=True)
_BINDINGS = {
    "devicemgmt": "{http://www.onvif.org/ver10/device/wsdl}DeviceBinding",
    "media": "{http://www.onvif.org/ver10/media/wsdl}MediaBinding",
}
_RTSP = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}
_NOT_AUTHORISED = re.compile(r"not ?authori[sz]ed|unauthori[sz]ed|authentication|security", re.IGNORECASE)
_NO_ONVIF = "this is not an ONVIF service: check the port, and that ONVIF is switched on in the camera"


@dataclass(frozen=True, slots=True)
class Stream:
    name: str
    url: str
    """Without a login."""
    size_px: tuple[int, int] | None
    fps: float | None
    encoding: str | None


@dataclass(frozen=True, slots=True)
class Offer:
    name: str
    streams: list[Stream]


class _Refused(InputError):
    def __init__(self) -> None:
        super().__init__("the camera refused the user name or password. Some cameras keep separate users for ONVIF")


class _Unsupported(InputError):
    """The camera knows SOAP, but gave no answer to this question."""


def ask(address: str, username: str, password: str) -> Offer:
    """Raises InputError, whose message repeats neither the password nor anything that the camera said."""
    url = service_url(address)
    login = httpx.URL(check_url(address).location) if is_network(address) else url
    return asyncio.run(_ask(url, username or login.username, password or login.password))


def service_url(address: str) -> httpx.URL:
    """From a host, perhaps with a port, or from a whole URL."""
    if "://" not in address:
        address = (
            f"http://[{address}]" if re.fullmatch(r"[\da-fA-F]*(:[\da-fA-F.]*){2,}", address) else f"http://{address}"
        )
    if not address.lower().startswith(("http://", "https://")):
        raise InputError("give the camera's host name or IP address, or the http:// URL of its ONVIF service")
    try:
        url = httpx.URL(without_login(address))
    except (InputError, httpx.InvalidURL):
        raise InputError("the address has no valid host and port: write it as 192.0.2.10 or 192.0.2.10:8000") from None
    return url.copy_with(path=_USUAL_PATH) if url.path == "/" else url


@cache
def _document(service: str) -> Document:
    return Document(str(files("onvif") / "wsdl" / f"{service}.wsdl"), ASYNC_TRANSPORT, settings=zeep.Settings())


async def _ask(url: httpx.URL, username: str, password: str) -> Offer:
    await check_name(url.host)
    for service in _BINDINGS:
        _document(service)
    # Cameras have self-signed certificates, and neither kind of login sends the password itself.
    client = httpx.AsyncClient(
        verify=False,
        trust_env=False,
        auth=httpx.DigestAuth(username, password),
        timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        headers={"accept-encoding": "identity"},
    )
    try:
        async with client, asyncio.timeout(ANSWER_SECONDS):
            return await _Camera(client, url, username, password).offer()
    except (TimeoutError, httpx.TimeoutException):
        raise InputError("the camera does not answer: check its address and port") from None
    except httpx.ConnectError as error:
        raise InputError(connection_failure(error).text) from None
    except (httpx.HTTPError, httpx.InvalidURL):
        raise InputError(_NO_ONVIF) from None


def _part(answer: Any, path: str) -> Any:
    """Cameras leave out even what the schema demands."""
    try:
        return attrgetter(path)(answer)
    except AttributeError:
        return None


async def _guard(step: str, facts: Mapping[str, Any]) -> None:
    """A name may have changed its address since it was checked."""
    if step == "connection.connect_tcp.complete":
        check_address(facts["return_value"].get_extra_info("server_addr")[0])


class _Camera:
    """It is also the SOAP library's transport."""

    def __init__(self, client: httpx.AsyncClient, url: httpx.URL, username: str, password: str) -> None:
        self._client, self._username, self._password = client, username, password
        self._urls = {"devicemgmt": url}
        self._token: UsernameDigestTokenDtDiff | None = None
        self._wants_digest = False

    async def offer(self) -> Offer:
        await self._sign_in()
        name = self._urls["devicemgmt"].host
        with suppress(_Unsupported):
            about = await self._call("devicemgmt", "GetDeviceInformation")
            maker, model = (_part(about, field) or "" for field in ("Manufacturer", "Model"))
            name = " ".join(f"{maker} {model.removeprefix(maker)}".split())[:200] or name
        media = _part(await self._call("devicemgmt", "GetCapabilities", Category="All"), "Media.XAddr")
        if not media:
            raise InputError("the device has no ONVIF media service: paste its stream's URL instead")
        self._urls["media"] = self._beside_device(httpx.URL(media.strip()))
        streams = []
        for profile in (await self._call("media", "GetProfiles") or [])[:_MOST_STREAMS]:
            with suppress(_Unsupported):
                streams.append(await self._stream(profile))
        if not streams:
            raise InputError("the camera offers no video stream over ONVIF")
        return Offer(name, streams)

    async def _sign_in(self) -> None:
        """A camera accepts a token only if it is dated by the camera's own clock, however wrong that is."""
        ahead = timedelta()
        with suppress(_Refused, _Unsupported, AttributeError, TypeError, ValueError):
            clock = (await self._call("devicemgmt", "GetSystemDateAndTime")).UTCDateTime
            date, time = clock.Date, clock.Time
            shown = datetime(date.Year, date.Month, date.Day, time.Hour, time.Minute, time.Second, tzinfo=UTC)
            ahead = shown - datetime.now(UTC)
        if self._username:
            self._token = UsernameDigestTokenDtDiff(self._username, self._password, dt_diff=ahead, use_digest=True)

    def _beside_device(self, announced: httpx.URL) -> httpx.URL:
        """Behind a router a camera announces an address that is of no use. And the login goes to no other host."""
        device = self._urls["devicemgmt"]
        same = (announced.scheme, announced.host) == (device.scheme, device.host)
        return device.copy_with(raw_path=announced.raw_path, port=announced.port if same else device.port)

    async def _stream(self, profile: Any) -> Stream:
        answer = await self._call("media", "GetStreamUri", StreamSetup=_RTSP, ProfileToken=profile.token)
        try:
            if not is_network(announced := _part(answer, "Uri") or ""):
                raise _Unsupported
            url = httpx.URL(without_login(announced)).copy_with(host=self._urls["devicemgmt"].host)
        except (InputError, httpx.InvalidURL):
            raise _Unsupported from None
        width, height, fps, encoding = (
            _part(profile, f"VideoEncoderConfiguration.{path}")
            for path in ("Resolution.Width", "Resolution.Height", "RateControl.FrameRateLimit", "Encoding")
        )
        size = (width, height) if width and height else None
        return Stream(profile.Name or profile.token or "stream", str(url), size, fps or None, encoding)

    async def _call(self, service: str, operation: str, **arguments: Any) -> Any:
        try:
            return await self._call_once(service, operation, arguments)
        except _Refused:
            # Some that ask for Digest reject a token beside it.
            if not (self._token and self._wants_digest):
                raise
        self._token = None
        return await self._call_once(service, operation, arguments)

    async def _call_once(self, service: str, operation: str, arguments: Mapping[str, Any]) -> Any:
        document = _document(service)
        client = zeep.AsyncClient(document, wsse=self._token, transport=self, settings=_SETTINGS)
        proxy = AsyncServiceProxy(client, document.bindings[_BINDINGS[service]], address=str(self._urls[service]))
        try:
            return await proxy[operation](**arguments)
        except Fault as fault:
            if _NOT_AUTHORISED.search(" ".join(map(str, [fault.message, *(fault.subcodes or ())]))):
                raise _Refused from None
            raise _Unsupported(f"the camera could not answer the ONVIF question {operation}") from None
        except InputError:
            raise
        except (zeep.exceptions.Error, AttributeError, LookupError, TypeError, ValueError):
            raise InputError(_NO_ONVIF) from None

    async def post_xml(self, address: str, envelope: Any, headers: Mapping[str, str]) -> httpx.Response:
        content, body = etree_to_string(envelope), bytearray()
        async with self._client.stream(
            "POST", address, content=content, headers=headers, extensions={"trace": _guard}
        ) as answer:
            self._wants_digest = self._wants_digest or "authorization" in answer.request.headers
            if answer.status_code in (401, 403):
                raise _Refused
            if answer.is_redirect:
                raise InputError("the camera redirects to another address: try https:// before its own")
            async for piece in answer.aiter_raw():
                body += piece
                if len(body) > _MOST_ANSWER_BYTES:
                    raise InputError(_NO_ONVIF)
        if b"Envelope" not in body:
            raise InputError(_NO_ONVIF)
        return httpx.Response(answer.status_code, content=bytes(body))
