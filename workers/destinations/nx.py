"""Generic events for Nx Witness, through version 4 of its REST API."""

import asyncio
import json
import math
from http import HTTPStatus
from typing import Any

from watchline.store.destinations import Destination
from watchline.workers.destinations.posting import Answer, HttpSender
from watchline.workers.destinations.sender import Message, Outcome

LOGIN_PAUSE_SECONDS = 60.0
"""After a refused login. The server locks out a user whose password is tried again and again."""
_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY)


def generic_event(destination: Destination, message: Message) -> dict[str, Any]:
    """Its time is only in the description, because versions disagree on the unit of `timestamp`."""
    device = destination.options["external_ids"].get(str(message.data.get("camera")))
    return {
        # A rule that matches the source then hears only of alarms.
        "source": "Watchline" if message.subject == "test" or message.data.get("alarm") else "Analytics status",
        "caption": message.caption,
        "description": message.description,
        "deviceIds": [device] if device else [],
        "state": "instant",
    }


class NxSender(HttpSender):
    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self._token: str | None = None
        self._logging_in = asyncio.Lock()
        self._refusal, self._refused_until = Outcome(""), -math.inf

    async def send(self, message: Message, now: float) -> Outcome:
        for _ in ("with the session that we have", "with a new one"):
            if isinstance(token := await self._session(now), Outcome):
                return token
            answer = await self._call("events/generic", generic_event(self.destination, message), now, token)
            if answer.status != HTTPStatus.UNAUTHORIZED:
                break
            if self._token == token:
                self._token = None
        return answer.outcome

    async def _call(self, path: str, body: dict[str, Any], now: float, token: str | None = None) -> Answer:
        headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {token}"} if token else {})
        return await self.post(f"{self.destination.url.rstrip('/')}/rest/v4/{path}", json.dumps(body), headers, now)

    async def _session(self, now: float) -> str | Outcome:
        """Its token, or why there is none."""
        async with self._logging_in:
            if self._token is not None:
                return self._token
            if now < self._refused_until:
                return self._refusal
            login = {"username": self.destination.options["username"], "password": self.destination.secret}
            answer = await self._call("login/sessions", login, now)
            if answer.status is None:
                return answer.outcome
            if answer.status in _REFUSALS:
                self._refusal = Outcome(f"the user name or the password was refused ({answer.outcome.text})")
                self._refused_until = now + LOGIN_PAUSE_SECONDS
                return self._refusal
            try:
                self._token = str(json.loads(answer.body)["token"])
            except (ValueError, LookupError, TypeError):
                return Outcome(f"no Nx server with REST API v4 answered the login ({answer.outcome.text})")
            return self._token
