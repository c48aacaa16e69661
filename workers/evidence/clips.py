"""Makes an MP4 that browsers play from the stretches of a tape: by copying their packets, or by encoding them anew."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from io import BytesIO
from itertools import groupby
from typing import cast

import av
import numpy as np
from av.container import OutputContainer
from av.video.codeccontext import VideoCodecContext
from av.video.reformatter import ColorRange

from watchline.store.camera_options import Masks
from watchline.vision.frame import Frame
from watchline.workers.privacy import masked
from watchline.workers.sources.decoding import Decoder
from watchline.workers.sources.picture import UPRIGHT, Converter
from watchline.workers.sources.tape import SIMULATED, Format, Piece, Stretch

MAX_ENCODED_SIDE_PX = 1920

_TICK = Fraction(1, 90_000)
_LONGEST_STEP_SECONDS = 2.0
_SHORTEST_STEP_SECONDS = 0.001
_START_CODE = b"\0\0\0\1"

Timed = tuple[Format, Piece, bool, int]
"""A piece with its format, whether it is a keyframe, and the tick at which it is shown."""


def can_copy(stretches: Sequence[Stretch]) -> bool:
    """8-bit 4:2:0 H.264 is what cameras send and every browser plays."""
    first = stretches[0].format
    return (
        first is not None
        and (first.codec, first.orientation) == ("h264", UPRIGHT)
        and first.pixels in ("yuv420p", "yuvj420p")
        and all(stretch.format == first for stretch in stretches)
    )


def copied(stretches: Sequence[Stretch]) -> bytes:
    # Pictures that are shown before the first keyframe need the stretch before it.
    every = _timed(stretches)
    timed = [each for each in every if each[3] >= every[0][3]]
    format, start = timed[0][0], timed[0][3]
    shown = np.array([tick - start for *_, tick in timed])
    in_order = np.sort(shown)
    decoded = in_order - (in_order - shown).max()
    durations = np.diff(decoded, append=2 * decoded[-1] - decoded[-2] if len(timed) > 1 else round(0.1 / _TICK))
    parameters, length_bytes = _parameter_sets(format.header)

    content = BytesIO()
    with _open(content, len(timed)) as container:
        stream = container.add_mux_stream("h264", width=format.size[0], height=format.size[1], time_base=_TICK)
        for (_, piece, is_keyframe, _), *ticks in zip(
            timed, *(a.tolist() for a in (shown, decoded, durations)), strict=True
        ):
            data = _with_start_codes(piece.data, length_bytes) if length_bytes else piece.data
            packet = av.Packet(data if piece is not timed[0][1] else parameters + data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, _TICK, is_keyframe
            packet.pts, packet.dts, packet.duration = ticks
            container.mux_one(packet)
    return content.getvalue()


def encoded(stretches: Sequence[Stretch], masks: Masks) -> bytes:
    """Empty if not one picture could be decoded."""
    timed, content = _timed(stretches), BytesIO()
    with _open(content, len(timed)) as container:
        stream = container.add_stream("libx264", options={"preset": "superfast", "crf": "25", "bf": "0", "g": "60"})
        codec, first, last = stream.codec_context, None, -1
        for tick, frame in _frames(timed):
            picture = _for_encoder(masked(frame, masks).shrunk(MAX_ENCODED_SIDE_PX))
            if first is None:
                first = tick
                codec.width, codec.height, codec.pix_fmt = picture.width, picture.height, "yuv420p"
                codec.color_range, codec.time_base, codec.thread_count = picture.color_range, _TICK, 1
            last = max(tick - first, last + 1)
            picture.pts, picture.time_base = last, _TICK
            container.mux(stream.encode(picture))
        if first is None:
            return b""
        container.mux(stream.encode())
    return content.getvalue()


def _open(content: BytesIO, pictures: int) -> OutputContainer:
    # With room for the index at the front, playing can begin before the download ends.
    return av.open(content, "w", "mp4", container_options={"moov_size": str(4096 + 40 * pictures)})


def _timed(stretches: Sequence[Stretch]) -> list[Timed]:
    """In the order of decoding. Pictures are spaced by the camera's stamps, or by arrival where those are wild."""
    timed: list[Timed] = []
    time, last_stamp, last_arrival = 0.0, None, stretches[0].pieces[0].time
    for stretch in stretches:
        pieces, order = stretch.pieces, list(range(len(stretch.pieces)))
        stamps = [piece.stamp for piece in pieces if piece.stamp is not None]
        if len(stamps) == len(pieces):
            by_stamp = np.argsort(stamps, kind="stable")
            order = by_stamp.tolist() if np.diff(np.take(stamps, by_stamp)).max(initial=0) < 60 else order
        ticks = {}
        for arrived, place in zip(pieces, order, strict=True):
            stamp = pieces[place].stamp
            step = 0.0 if stamp is None or last_stamp is None else stamp - last_stamp
            time += max(
                step if 0 < step <= _LONGEST_STEP_SECONDS else arrived.time - last_arrival, _SHORTEST_STEP_SECONDS
            )
            ticks[place], last_stamp, last_arrival = round(time * _TICK.denominator), stamp, arrived.time
        assert stretch.format is not None
        timed += [(stretch.format, piece, place == 0, ticks[place]) for place, piece in enumerate(pieces)]
    return timed


def _parameter_sets(header: bytes) -> tuple[bytes, int]:
    """The header with start codes, and the size of the lengths that packets have in their place, if they do.

    Cameras send start codes. Files have the record of ISO/IEC 14496-15, which begins with its version, 1.
    """
    if header[:1] != b"\1":
        return header, 0
    units, place = b"", 5
    for count_bits in (0x1F, 0xFF):
        count, place = header[place] & count_bits, place + 1
        for _ in range(count):
            end = place + 2 + int.from_bytes(header[place : place + 2])
            units, place = units + _START_CODE + header[place + 2 : end], end
    return units, (header[4] & 3) + 1


def _with_start_codes(data: bytes, length_bytes: int) -> bytes:
    units, place = [b""], 0
    while (start := place + length_bytes) < len(data):
        place = start + int.from_bytes(data[place:start])
        units.append(data[start:place])
    return _START_CODE.join(units)


def _frames(timed: Sequence[Timed]) -> Iterator[tuple[int, Frame]]:
    for format, run in groupby(timed, key=lambda each: each[0]):
        pieces = [(piece, tick) for _, piece, _, tick in run]
        yield from (_simulated if format.codec == SIMULATED else _decoded)(format, pieces)


def _decoded(format: Format, pieces: Sequence[tuple[Piece, int]]) -> Iterator[tuple[int, Frame]]:
    codec = cast(VideoCodecContext, av.CodecContext.create(format.codec, "r"))
    codec.extradata, codec.pix_fmt, (codec.width, codec.height) = format.header or None, format.pixels, format.size
    decoder, convert = Decoder(codec), Converter(format.orientation)
    for piece, tick in [*pieces, (Piece(0, None, b""), 0)]:
        # Copied into a packet of FFmpeg's own, because decoders read a little past the end.
        packet = av.Packet(len(piece.data))
        if piece.data:
            packet.update(piece.data)
            packet.pts = tick
        for picture in decoder.decode(packet):
            if picture is not None and picture.pts is not None:
                yield picture.pts, convert(picture, 0.0)


def _simulated(format: Format, pieces: Sequence[tuple[Piece, int]]) -> Iterator[tuple[int, Frame]]:
    from watchline.workers.simulation.presets import parse_url

    scene = parse_url(format.header.decode())()
    return ((tick, scene.frame(int(piece.data))) for piece, tick in pieces)


def _for_encoder(frame: Frame) -> av.VideoFrame:
    """H.264 needs even sides, so an odd row or column is left off."""
    columns, rows = frame.size[0] // 2, frame.size[1] // 2
    planes = frame.y[: 2 * rows, : 2 * columns], frame.u[:rows, :columns], frame.v[:rows, :columns]
    picture = av.VideoFrame.from_ndarray(np.concatenate(planes, axis=None).reshape(-1, 2 * columns), "yuv420p")
    picture.color_range = ColorRange.JPEG if frame.full_range else ColorRange.MPEG
    return picture
