"""A camera that is watched for ever: a stream, a file that loops in real time, or the simulator."""

import random
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from watchline.vision.errors import InputError
from watchline.vision.frame import Frame
from watchline.workers.sources.address import check_url, redact
from watchline.workers.sources.clocks import LiveClock
from watchline.workers.sources.connection import Connection, Disconnected
from watchline.workers.sources.decoding import Decoder
from watchline.workers.sources.picture import Converter, Orientation, Picture
from watchline.workers.sources.tap import Tap
from watchline.workers.sources.tape import Tape


@dataclass(frozen=True)
class Status:
    online: bool
    reason: str
    """Why the camera is offline, free of secrets. Empty while it is online."""
    time: float
    refused: bool = False
    """The camera answers, but rejects the URL or the login: waiting is unlikely to help."""


@dataclass
class Counts:
    """Pictures, since the source was made."""

    decoded: int = 0
    dropped: int = 0
    """Left out because the consumer was behind."""
    damaged: int = 0
    connects: int = 0
    """Attempts, successful or not."""


@dataclass(frozen=True)
class Patience:
    """How long a source waits for what."""

    silence_seconds: float = 8.0
    """A camera that sends nothing for this long is offline."""
    undecodable_seconds: float = 30.0
    """So is one that sends no sound picture for this long."""
    first_retry_seconds: float = 0.5
    longest_retry_seconds: float = 10.0
    late_seconds: float = 0.3
    """A picture that waited longer than this is decoded, but not handed on."""
    hopeless_seconds: float = 3.0
    """Once a packet waited longer than this, nothing is even decoded until a fresh keyframe."""


class LiveSource:
    """Iterate `pictures` in one thread, which also decodes and gets the `on_status` calls. Any thread may `stop`."""

    def __init__(
        self,
        url: str,
        on_status: Callable[[Status], None] = lambda status: None,
        *,
        media_dir: Path | None = None,
        tape: Tape | None = None,
        decode: bool = True,
        patience: Patience | None = None,
        sleep: Callable[[float], object] | None = None,
    ) -> None:
        """`on_status` hears of the first state and of each change. `sleep` replaces the wait between attempts.

        The `tape` gets every packet. Without `decode`, only the first picture of each connection is decoded.
        """
        self.counts = Counts()
        self.status: Status | None = None
        self._address = check_url(url, media_dir)
        self._on_status = on_status
        self._patience = patience or Patience()
        self._stopped = threading.Event()
        self._sleep = sleep or self._stopped.wait
        self._clock = LiveClock()
        self._tap, self._decoding = tape and Tap(tape), decode
        self._connection: Connection | None = None

    def pictures(self) -> Generator[Picture, None, None]:
        """Pictures with rising UTC times, across any number of outages, until `stop`."""
        retry_seconds = self._patience.first_retry_seconds
        while not self._stopped.is_set():
            self.counts.connects += 1
            started = time.monotonic()
            try:
                with closing(self._simulate() if self._address.kind == "sim" else self._connect()) as pictures:
                    for picture in pictures:
                        if self.status is None or not self.status.online:
                            self._report(Status(True, "", picture.time))
                        yield picture
            except Disconnected as ending:
                if self._stopped.is_set():
                    return
                # Only a connection that lasted earns a quick retry, or a camera that keeps failing would be hammered.
                was_online = self.status is not None and self.status.online
                if was_online and time.monotonic() - started > self._patience.longest_retry_seconds:
                    retry_seconds = self._patience.first_retry_seconds
                self._report(Status(False, str(ending), self._utc(None, time.monotonic()), ending.refused))
                # Spread out, so that cameras behind one switch do not all return in the same instant.
                self._sleep(retry_seconds * random.uniform(0.8, 1.0))
                retry_seconds = min(2 * retry_seconds, self._patience.longest_retry_seconds)

    def stop(self) -> None:
        self._stopped.set()
        if connection := self._connection:
            connection.interrupt()

    def _report(self, status: Status) -> None:
        if self.status is not None and self.status.online == status.online:
            self.status = replace(status, time=self.status.time)
        else:
            self.status = status
            self._on_status(status)

    def _utc(self, stamp: float | None, arrival: float) -> float:
        return self._clock.tick(stamp, arrival, time.time() - time.monotonic())

    def _connect(self) -> Generator[Picture, None, None]:
        self._clock.restart()
        decoded_before = self.counts.decoded
        try:
            with closing(Connection(self._address, self._patience.silence_seconds)) as self._connection:
                if not self._stopped.is_set():
                    yield from self._decode(self._connection)
        finally:
            self._connection = None
            if self._tap:
                self._tap.disconnect()
        if self.counts.decoded == decoded_before:
            raise Disconnected("none of its pictures can be decoded")

    def _decode(self, connection: Connection) -> Iterator[Picture]:
        counts, patience, tap = self.counts, self._patience, self._tap
        decoder = convert = None
        skipping = False
        last_sound = last_handed_on = time.monotonic()
        for arrival in connection.arrivals():
            if self._stopped.is_set():
                return
            if tap:
                tap.packet(arrival, connection.has_stamps)
            if convert and not self._decoding:
                continue
            packet, now = arrival.packet, time.monotonic()
            waited = now - arrival.monotonic
            decoder = decoder or Decoder(packet.stream.codec_context)
            counts.dropped += arrival.lost_before
            if skipping or arrival.lost_before or waited > patience.hopeless_seconds:
                skipping = not packet.is_keyframe or waited > patience.hopeless_seconds
            if now - last_sound > patience.undecodable_seconds and waited < patience.late_seconds:
                raise Disconnected("none of its pictures can be decoded")
            if skipping:
                counts.dropped += 1
                last_sound = now if waited > patience.late_seconds else last_sound
                decoder.restart()
                continue

            for decoded in decoder.decode(packet):
                if decoded is None:
                    # Joining a stream between two keyframes is no damage.
                    counts.damaged += convert is not None
                    continue
                counts.decoded += 1
                last_sound = now
                if tap:
                    tap.picture(decoded, packet.stream.codec_context)
                stamped = connection.has_stamps and decoded.pts is not None
                utc = self._utc(decoded.time if stamped else None, arrival.monotonic)
                # One picture a second gets through even when decoding alone cannot keep up.
                if waited > patience.late_seconds and now - last_handed_on < 1.0:
                    counts.dropped += 1
                    continue
                convert = convert or Converter(Orientation.of(decoded))
                last_handed_on = now
                yield Picture(utc, counts.decoded + counts.damaged, partial(convert, decoded, utc))

    def _simulate(self) -> Generator[Picture, None, None]:
        from watchline.workers.simulation.presets import parse_url

        scene = parse_url(self._address.location)()

        def render(index: int, utc: float) -> Frame:
            return replace(scene.frame(index), time=utc)

        start, index = time.monotonic(), 0
        while not self._stopped.wait(start + index / scene.fps - time.monotonic()):
            due = start + index / scene.fps
            if missed := max(0, int((time.monotonic() - due - self._patience.late_seconds) * scene.fps)):
                self.counts.dropped += missed
                index += missed
                due = start + index / scene.fps
            self.counts.decoded += 1
            utc = self._utc(None, due)
            if self._tap:
                self._tap.simulated(self._address.location, index, utc)
            yield Picture(utc, index + 1, partial(render, index, utc))
            index += 1


def probe(url: str, media_dir: Path | None = None) -> tuple[int, int]:
    """Connect once and return the picture's size, or raise InputError with the reason."""

    def fail_if_offline(status: Status) -> None:
        if not status.online:
            raise InputError(f"{redact(url)}: {status.reason}") from None

    with closing(LiveSource(url, fail_if_offline, media_dir=media_dir).pictures()) as pictures:
        return next(pictures).frame().size
