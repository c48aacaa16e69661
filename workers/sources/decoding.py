"""Opens containers and decodes their packets, leaving out what is damaged."""

from __future__ import annotations

import errno
from typing import Any

import av
import av.error
from av.container import InputContainer
from av.packet import Packet
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from watchline.vision.errors import InputError
from watchline.workers.sources.address import Address

MAX_SIDE_PX = 8192
CLOSED = "the camera closed the connection"
SILENT = "the camera sends nothing"

# Only formats that hold their own video: a playlist could name any other file, and FFmpeg would show text as video.
_FILE_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,h264,hevc,m4v,mjpeg,mpjpeg,jpeg_pipe,flv,asf,ogg,mxf,dhav,ifv,ivf,obu,"
    "yuv4mpegpipe,nut,gif,dv,rm,wtv"
)
_NETWORK_OPTIONS = {
    "protocol_whitelist": "rtp,tcp,tls,http,https,crypto",
    # The decoder learns the picture's size by itself, so opening need not wait for a keyframe.
    "analyzeduration": "100000",
    "fpsprobesize": "0",
}
_OPTIONS = {
    "file": {"protocol_whitelist": "file", "format_whitelist": _FILE_FORMATS},
    "http": _NETWORK_OPTIONS,
    "rtsp": _NETWORK_OPTIONS | {"rtsp_transport": "tcp", "allowed_media_types": "video"},
}
_REASONS: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: "the camera refused the user name or password",
    av.error.HTTPForbiddenError: "the camera does not let this user see the stream",
    av.error.HTTPNotFoundError: "the camera has no stream at this path",
    av.error.HTTPBadRequestError: "the camera rejected the request: check the stream's path",
    av.error.ExitError: SILENT,
    av.error.InvalidDataError: "the camera sends nothing that is video",
    av.error.EOFError: CLOSED,
}
# Some cameras refresh the picture gradually and never send another keyframe.
_MOST_PICTURES_TO_HEAL = 300


def open_video(address: Address, timeout_seconds: float | None = None) -> tuple[InputContainer, VideoStream]:
    """The container, which the caller must close, and its video. Pass FFmpeg's errors through `reason`."""
    location = f"file:{address.location}" if address.kind == "file" else address.location
    container = av.open(
        location, container_options=_OPTIONS[address.kind], timeout=timeout_seconds, metadata_errors="replace"
    )
    try:
        stream = container.streams.best("video")
        if not isinstance(stream, VideoStream) or stream.disposition & av.stream.Disposition.attached_pic:
            raise InputError("it holds no video")
        if stream.codec_context is None:
            raise InputError("its video codec is not supported")
        if max(stream.width, stream.height) > MAX_SIDE_PX:
            raise InputError(f"its pictures are {stream.width}x{stream.height}, and the limit is {MAX_SIDE_PX} a side")
    except InputError:
        container.close()
        raise
    return container, stream


def has_flag(container: InputContainer, flag: av.format.Flags) -> bool:
    return flag in av.format.Flags(container.format.flags)


def is_refusal(error: Exception) -> bool:
    """Whether the source answered, and the fault lies in the URL or the login rather than in an outage."""
    return isinstance(error, InputError | av.error.HTTPClientError)


def reason(error: Exception, was_open: bool) -> str:
    """Why a stream failed. FFmpeg's own message holds the URL with its password, so it is never used."""
    if not isinstance(error, av.FFmpegError):
        return str(error) if isinstance(error, InputError) else f"unexpected {type(error).__name__}"
    if error.errno == errno.EIO:
        return CLOSED if was_open else "no video came: check the host name, and that the URL is that of a stream"
    return _REASONS.get(type(error)) or str(error.strerror).lower()


class Decoder:
    """Decodes on the calling thread. Damage spreads to later pictures, so it lasts until the next keyframe."""

    def __init__(self, codec: VideoCodecContext) -> None:
        self._codec = codec
        self._codec.thread_count = 1
        options = {"max_pixels": str(MAX_SIDE_PX**2)}
        if self._codec.name == "hevc":
            # It would otherwise drop pictures whose reference is lost without a word, and they could not be counted.
            options["flags"] = "+output_corrupt"
        self._codec.options = options
        self._pictures_to_heal = 0

    def decode(self, packet: Packet[Any]) -> list[VideoFrame | None]:
        """The pictures that this packet completes, with None in place of each damaged one."""
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError:
            self._pictures_to_heal = _MOST_PICTURES_TO_HEAL
            return [None] if packet.size else []
        return [picture if self._is_sound(picture) else None for picture in pictures]

    def restart(self) -> None:
        """Forget earlier pictures, because packets were left out. Go on with a keyframe."""
        self._codec.flush_buffers()

    def _is_sound(self, picture: VideoFrame) -> bool:
        if picture.is_corrupt:
            self._pictures_to_heal = _MOST_PICTURES_TO_HEAL
        elif self._pictures_to_heal:
            self._pictures_to_heal = 0 if picture.key_frame else self._pictures_to_heal - 1
        return not self._pictures_to_heal
