"""Signed requests, after the Standard Webhooks specification."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from http import HTTPStatus

import standardwebhooks

from watchline.workers.destinations.posting import HttpSender
from watchline.workers.destinations.sender import Message, Outcome


class WebhookSender(HttpSender):
    async def send(self, message: Message, now: float) -> Outcome:
        body = json.dumps({"type": message.data["type"], "timestamp": message.data["time"], "data": message.data})
        signer = standardwebhooks.Webhook(self.destination.secret or "")
        headers = {
            "content-type": "application/json",
            "webhook-id": message.id,
            "webhook-timestamp": str(int(now)),
            "webhook-signature": signer.sign(message.id, datetime.fromtimestamp(int(now), UTC), body),
        }
        answer = await self.post(self.destination.url, body, headers, now)
        return replace(answer.outcome, gone=answer.status == HTTPStatus.GONE)
