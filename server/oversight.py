"""Watches each admitted request to its end: writes the audit log, and stops a reply whose caller has lost the right."""

import json
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import anyio
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import OperationalError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from watchline.server.access import READING_METHODS, address_of, identify, proof_of
from watchline.server.fields import API
from watchline.server.runtime import Runtime
from watchline.store import audit
from watchline.store.audit import Deed
from watchline.store.callers import Caller
from watchline.workers.sources.address import redact

log = logging.getLogger(__name__)

RECHECK_SECONDS = 1.0
"""How long a reply can outlast a change that another process made. One made through this server counts at once."""
_LONGEST_TEXT = 2000
# Only these fields' values are logged, so that a field to come cannot bring a secret into the log.
_TELLING_FIELDS = frozenset(
    {"name", "role", "kind", "type", "enabled", "status", "count", "capacity", "seconds", "dry_run", "start", "end"}
    | {"camera", "cameras", "rules", "areas", "events", "up_to", "to", "profile", "frozen"}
    | {"tracks_days", "events_days", "media_days", "audit_days", "min_free_gb"}
)


def note(request: Request, caller: Caller, action: str) -> None:
    """Have the request logged although its route is open to viewers. It is then a change, also for open streams."""
    request.state.noted = caller, action


def record(runtime: Runtime, deed: Deed) -> None:
    try:
        with runtime.database.write() as connection:
            audit.add(connection, deed, time.time())
    except OperationalError as error:
        log.error("The audit log could not take %r: %s", deed, error.orig)


def _harmless(text: str) -> str:
    """A name may be a pasted URL with its login. Half a surrogate pair could be stored, but never shown."""
    return redact(text[:_LONGEST_TEXT]).encode(errors="replace").decode()


def _details(body: bytes) -> dict[str, Any]:
    """The names of the fields that were sent, and the harmless values."""
    sent = None
    with suppress(ValueError, RecursionError):
        sent = json.loads(body)
    if not isinstance(sent, dict) or not sent:
        return {}
    details: dict[str, Any] = {"fields": [name[:50] for name in sent if name.isidentifier()][:50]}
    for name in sorted(_TELLING_FIELDS & sent.keys()):
        value = sent[name]
        if isinstance(value, list):
            if all(isinstance(one, int) for one in value):
                details[name] = value[:1000]
        elif not isinstance(value, dict):
            details[name] = _harmless(value) if isinstance(value, str) else value
    return details


def _is_export(request: Request, reply: Headers) -> bool:
    # A player fetches a clip in many ranges, of which the first stands for all.
    clip = reply.get("content-type") == "video/mp4" and reply.get("content-range", "bytes 0-").startswith("bytes 0-")
    file = reply.get("content-disposition", "").startswith("attachment")
    return request.method != "HEAD" and (clip or file or request.scope["path"].startswith(f"{API}/export/"))


class Oversight:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self.app, self.runtime = app, runtime
        self.changes = 0
        """Rises with every change, since any might have been one of rights."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(API):
            await self.app(scope, receive, send)
            return
        with anyio.CancelScope() as whole:
            exchange = _Exchange(self, Request(scope), receive, send, whole, self.changes, time.monotonic())
            await self.app(scope, exchange.receive, exchange.send)


@dataclass
class _Exchange:
    oversight: Oversight
    request: Request
    _receive: Receive
    _send: Send
    whole: anyio.CancelScope
    checked_changes: int
    checked_at: float
    body: bytearray = field(default_factory=bytearray)
    endless: bool = False

    async def receive(self) -> Message:
        message = await self._receive()
        self.body += message.get("body", b"")
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            reply = Headers(raw=message.get("headers", []))
            self.endless = reply.get("content-type", "").startswith("text/event-stream")
            if message["status"] < 300:
                await self._audit(reply)
        elif message.get("more_body") and not await self._still_admitted():
            # A stream ends in order. A file breaks off, so that a part of it cannot pass for the whole.
            if self.endless:
                await self._send({"type": "http.response.body"})
            self.whole.cancel()
            await anyio.sleep_forever()
        await self._send(message)

    async def _audit(self, reply: Headers) -> None:
        request = self.request
        caller, action = getattr(request.state, "noted", (getattr(request.state, "admitted", None), None))
        if not isinstance(caller, Caller):
            return
        # What a viewer may post is a question.
        posted = request.method not in READING_METHODS and request.state.need.role in ("operator", "admin")
        if action or posted:
            self.oversight.changes += 1
        elif not _is_export(request, reply):
            return
        target = reply.get("location") or request.scope["path"]
        if query := request.scope["query_string"]:
            target += f"?{unquote(query)}"
        details = {} if action else _details(bytes(self.body))
        action = action or request.scope["route"].name
        deed = Deed(caller.name, action, _harmless(target), address_of(request), details, caller.user, caller.token)
        await run_in_threadpool(record, self.oversight.runtime, deed)

    async def _still_admitted(self) -> bool:
        """Any difference ends the reply. A client that reconnects gets what it may have now."""
        caller, now = getattr(self.request.state, "admitted", None), time.monotonic()
        if not isinstance(caller, Caller):
            return True
        if self.checked_changes == self.oversight.changes and now - self.checked_at < RECHECK_SECONDS:
            return True
        self.checked_changes, self.checked_at = self.oversight.changes, now
        return await run_in_threadpool(identify, self.oversight.runtime, proof_of(self.request)) == caller
