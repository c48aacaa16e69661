"""Trying a camera before it is added. A failure is an answer, not an error."""

import base64
from typing import Annotated

import cv2
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, StringConstraints

from watchline.server.access import Admin, Running
from watchline.server.fields import Strict, Url
from watchline.vision.errors import InputError
from watchline.workers.sources.address import check_url
from watchline.workers.sources.login import is_network, with_login
from watchline.workers.trial import Unavailable, first_picture

router = APIRouter(prefix="/cameras", tags=["cameras"])

PICTURE_SIDE_PX = 640

LoginPart = Annotated[str, StringConstraints(max_length=500, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]


class Login(Strict):
    username: LoginPart | None = None
    password: LoginPart | None = Field(default=None, repr=False)


class Source(Login):
    url: Url = Field(repr=False)


class OnvifAddress(Login):
    address: Url = Field(description="A host, perhaps with a port, or the URL of the device service.")


class Trial(BaseModel):
    ok: bool
    reason: str | None = None
    can_add: bool = Field(description="Also true for a camera that is merely down.")
    url: str | None = Field(default=None, description="To add the camera with. It holds the login that you sent.")
    size_px: tuple[int, int] | None = None
    jpeg: str | None = Field(default=None, description="A small picture, in Base64.")


class OnvifStream(BaseModel):
    name: str
    url: str = Field(description="Without the login.")
    size_px: tuple[int, int] | None
    fps: float | None
    encoding: str | None


class OnvifOffer(BaseModel):
    ok: bool
    reason: str | None = None
    name: str | None = Field(default=None, description="Its maker and model.")
    streams: list[OnvifStream] = []


@router.post("/test")
def try_camera(runtime: Running, caller: Admin, source: Source, response: Response) -> Trial:
    """Fetches one picture, within 10 s. Nothing is stored, and no file is opened."""
    response.headers["Cache-Control"] = "no-store"
    try:
        url = with_login(source.url, source.username, source.password)
        if not is_network(url) and not url.lower().startswith("sim://"):
            _refuse_file(runtime, url)
        frame = first_picture(url)
    except Unavailable as error:
        return Trial(ok=False, reason=str(error), can_add=True, url=url)
    except InputError as error:
        return Trial(ok=False, reason=str(error), can_add=False)
    jpeg = cv2.imencode(".jpg", frame.shrunk(PICTURE_SIDE_PX).to_bgr())[1].tobytes()
    return Trial(ok=True, can_add=True, url=url, size_px=frame.size, jpeg=base64.b64encode(jpeg).decode())


def _refuse_file(runtime: Running, name: str) -> None:
    try:
        check_url(name, runtime.settings.media_folder)
    except InputError:
        raise InputError(
            "this is neither a file in the media folder nor a stream's URL, which begins with rtsp://, http:// or sim://"
        ) from None
    raise Unavailable("this is a file in the media folder, which is read only once it has been added")


@router.post("/onvif")
def ask_onvif_camera(caller: Admin, camera: OnvifAddress) -> OnvifOffer:
    """The streams that a camera offers. It logs in with HTTP Digest or WS-UsernameToken."""
    from watchline.workers import onvif

    try:
        offer = onvif.ask(camera.address, camera.username or "", camera.password or "")
    except InputError as error:
        return OnvifOffer(ok=False, reason=str(error))
    streams = [OnvifStream.model_validate(stream, from_attributes=True) for stream in offer.streams]
    return OnvifOffer(ok=True, name=offer.name, streams=streams)
