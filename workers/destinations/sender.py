"""What every kind of destination is given, and what it gives back."""

import os
import socket
import ssl
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import httpx

from watchline.store.deliveries import Subject
from watchline.store.destinations import Destination, Source


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    """`msg_` and 32 hexadecimal digits, the same on every attempt."""
    subject: Subject
    data: Mapping[str, Any]
    """The event as the API shows it. A heartbeat or a test has only `type` and `time`."""

    @property
    def caption(self) -> str:
        return str(self.data.get("rule") or self.data["type"])

    @property
    def description(self) -> str:
        """For a person to read."""
        data = self.data
        if self.subject != "event":
            return f"Watchline {self.subject} at {data['time']}"
        facts = [data.get(name) for name in ("class", "direction", "area_name", "reason")]
        detail = f" ({', '.join(map(str, filter(None, facts)))})" if any(facts) else ""
        return f"{data['camera_name']}: {self.caption}{detail} at {data['time']}, event {data['id']}"


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str
    """For the delivery log. It holds no secret, and so nothing from the URL."""
    delivered: bool = False
    gone: bool = False
    retry_after_seconds: float = 0.0


class Sender(ABC):
    """One destination's connections, within one event loop. Whoever calls it limits the time."""

    def __init__(self, destination: Destination) -> None:
        self.destination = destination

    @abstractmethod
    async def send(self, message: Message, now: float) -> Outcome:
        """Raises InputError if the destination turns out to have a forbidden address."""

    @abstractmethod
    async def close(self, successor: Destination | None) -> None:
        """`successor` is the destination as it stands now, or None if it was removed or disabled."""

    async def tend(self, sources: Sequence[Source]) -> None:
        """Called every few seconds, for a kind that keeps its destination up to date between events."""
        return


@cache
def tls_context(protocol: Literal["http", "mqtt"], verify: bool) -> ssl.SSLContext:
    """One for each protocol, because the HTTP library sets its own name in the context."""
    return httpx.create_ssl_context(verify=verify)


def connection_failure(error: BaseException) -> Outcome:
    """Names the first cause, which libraries wrap in words such as "all connection attempts failed"."""
    while not isinstance(error, ssl.SSLError) and (cause := error.__cause__ or error.__context__):
        error = cause.exceptions[0] if isinstance(cause, ExceptionGroup) else cause
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = f"its certificate is not trusted ({error.verify_message})"
    elif isinstance(error, ssl.SSLError):
        reason = "TLS failed: is the port one without TLS?"
    elif isinstance(error, socket.gaierror | UnicodeError):
        reason = "its host name is not known"
    elif isinstance(error, OSError) and error.errno:
        reason = os.strerror(error.errno).lower()
    else:
        reason = type(error).__name__
    return Outcome(f"cannot connect: {reason}")
