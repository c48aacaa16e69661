"""HTTP requests to a destination, and what their answers mean."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from watchline.store.destinations import Destination
from watchline.workers.destinations.addresses import check_address, check_name
from watchline.workers.destinations.sender import Outcome, Sender, connection_failure, tls_context

LONGEST_RETRY_AFTER_SECONDS = 3600.0
_MOST_ANSWER_BYTES = 65536
_ANSWER_BODY_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Answer:
    outcome: Outcome
    status: int | None = None
    body: bytes = field(default=b"", repr=False)


class HttpSender(Sender):
    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self._client = httpx.AsyncClient(
            verify=tls_context("http", destination.options.get("verify_tls", True)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=4),
            timeout=None,
            # A compressed answer could grow past any limit on its size.
            headers={"user-agent": "Watchline", "accept-encoding": "identity"},
        )

    async def close(self, successor: Destination | None) -> None:
        await self._client.aclose()

    async def post(self, url: str, body: str, headers: Mapping[str, str], now: float) -> Answer:
        try:
            request = self._client.build_request("POST", url, content=body, headers=headers)
            request.extensions["trace"] = self._guard
            answer = await self._client.send(request, stream=True, follow_redirects=False)
        except httpx.ConnectError as error:
            return Answer(connection_failure(error))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return Answer(Outcome(f"the connection broke ({type(error).__name__})"))
        outcome = Outcome(
            f"HTTP {answer.status_code}",
            delivered=answer.is_success,
            retry_after_seconds=retry_after_seconds(answer.headers.get("retry-after", ""), now),
        )
        return Answer(outcome, answer.status_code, await _beginning(answer))

    async def _guard(self, step: str, facts: Mapping[str, Any]) -> None:
        """Looks again once connected and before anything is sent, because a name may have changed its address."""
        if step == "connection.connect_tcp.started":
            await check_name(httpx.URL(self.destination.url).raw_host.decode())
        elif step == "connection.connect_tcp.complete":
            check_address(facts["return_value"].get_extra_info("server_addr")[0])


async def _beginning(answer: httpx.Response) -> bytes:
    """Reading it also lets the connection be used again."""
    body = b""
    try:
        with suppress(TimeoutError, httpx.HTTPError):
            async with asyncio.timeout(_ANSWER_BODY_SECONDS):
                async for piece in answer.aiter_raw():
                    body += piece
                    if len(body) > _MOST_ANSWER_BYTES:
                        break
    finally:
        await answer.aclose()
    return body


def retry_after_seconds(header: str, now: float) -> float:
    """The header holds seconds or a date."""
    try:
        seconds = float(header) if header.isdecimal() else parsedate_to_datetime(header).timestamp() - now
    except (ValueError, OverflowError):
        return 0.0
    return min(max(seconds, 0.0), LONGEST_RETRY_AFTER_SECONDS)
