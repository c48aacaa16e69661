"""One signed request to a webhook, and what its answer means."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx
import standardwebhooks

from watchline.store.webhooks import Webhook

ATTEMPT_SECONDS = 15.0
LONGEST_RETRY_AFTER_SECONDS = 3600.0
_MOST_ANSWER_BYTES = 65536
_ANSWER_BODY_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str
    """For the delivery log. It holds nothing from the URL or from the answer's body."""
    delivered: bool = False
    gone: bool = False
    retry_after_seconds: float = 0.0


async def post(client: httpx.AsyncClient, webhook: Webhook, message: str, body: str, now: float) -> Outcome:
    signature = standardwebhooks.Webhook(webhook.secret).sign(message, datetime.fromtimestamp(int(now), UTC), body)
    headers = {
        "content-type": "application/json",
        "user-agent": "Watchline",
        "webhook-id": message,
        "webhook-timestamp": str(int(now)),
        "webhook-signature": signature,
    }
    try:
        request = client.build_request("POST", webhook.url, content=body, headers=headers)
        async with asyncio.timeout(ATTEMPT_SECONDS):
            answer = await client.send(request, stream=True, follow_redirects=False)
    except TimeoutError:
        return Outcome(f"no answer within {ATTEMPT_SECONDS:.0f} s")
    except httpx.ConnectError as error:
        return Outcome(f"cannot connect: {error}")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return Outcome(f"the connection broke ({type(error).__name__})")
    await _discard(answer)
    return Outcome(
        f"HTTP {answer.status_code}",
        delivered=answer.is_success,
        gone=answer.status_code == httpx.codes.GONE,
        retry_after_seconds=retry_after_seconds(answer.headers.get("retry-after", ""), now),
    )


async def _discard(answer: httpx.Response) -> None:
    """Only the status counts, but a connection can be used again only if its answer was read."""
    try:
        with suppress(TimeoutError, httpx.HTTPError):
            async with asyncio.timeout(_ANSWER_BODY_SECONDS):
                async for _ in answer.aiter_raw():
                    if answer.num_bytes_downloaded > _MOST_ANSWER_BYTES:
                        break
    finally:
        await answer.aclose()


def retry_after_seconds(header: str, now: float) -> float:
    """The header holds seconds or a date."""
    try:
        seconds = float(header) if header.isdecimal() else parsedate_to_datetime(header).timestamp() - now
    except (ValueError, OverflowError):
        return 0.0
    return min(max(seconds, 0.0), LONGEST_RETRY_AFTER_SECONDS)
