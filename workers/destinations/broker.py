"""One connection to an MQTT broker, as coroutines.

It is never resumed: the library would then repeat messages by itself, beside the queue that already does.
"""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from watchline.store.destinations import Destination
from watchline.workers.destinations.addresses import check_address, check_name
from watchline.workers.destinations.sender import Outcome, connection_failure, tls_context

_KEEPALIVE_SECONDS = 15
_CONNECTING = 0
"""Stands for the answer to the connection itself, since no message has this number."""


class BrokerError(Exception):
    def __init__(self, text: str) -> None:
        self.outcome = Outcome(text)


def _prepare_socket(_client: Client, _data: object, connected: Any) -> None:
    check_address(connected.getpeername()[0])
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


class Broker:
    def __init__(
        self, destination: Destination, name: str, will_topic: str | None, on_message: Callable[[MQTTMessage], None]
    ) -> None:
        """The broker publishes `offline` to `will_topic` if the connection ends without `close`."""
        self.lost = False
        self._url, self._loop = urlsplit(destination.url), asyncio.get_running_loop()
        self._answers: dict[int, asyncio.Future[ReasonCode | None]] = {}
        # Before version 5, a broker acknowledges even a message that it refuses.
        client = self._client = Client(
            CallbackAPIVersion.VERSION2, name, protocol=MQTTProtocolVersion.MQTTv5, reconnect_on_failure=False
        )
        if destination.options["username"] is not None:
            client.username_pw_set(destination.options["username"], destination.secret)
        if self._url.scheme == "mqtts":
            client.tls_set_context(tls_context("mqtt", destination.options["verify_tls"]))
        if will_topic is not None:
            client.will_set(will_topic, "offline", qos=1, retain=True)
        client.on_socket_open = _prepare_socket
        client.on_connect = lambda _client, _data, _flags, reason, _more: self._hand(self._answer, _CONNECTING, reason)
        client.on_publish = lambda _client, _data, number, reason, _more: self._hand(self._answer, number, reason)
        client.on_disconnect = lambda *_: self._hand(self._lose)
        client.on_message = lambda _client, _data, message: self._hand(on_message, message)

    async def connect(self) -> None:
        """Raises BrokerError."""
        host, port = self._url.hostname or "", self._url.port or (8883 if self._url.scheme == "mqtts" else 1883)
        await check_name(host)
        try:
            await asyncio.to_thread(self._client.connect, host, port, _KEEPALIVE_SECONDS)
        except (OSError, UnicodeError) as error:
            raise BrokerError(connection_failure(error).text) from None
        self._client.loop_start()
        await self._accepted(_CONNECTING, "connection")

    async def publish(self, topic: str, payload: str, *, retain: bool = False) -> None:
        """Returns once the broker has it. Raises BrokerError."""
        sent = self._client.publish(topic, payload, qos=1, retain=retain)
        if sent.rc != MQTTErrorCode.MQTT_ERR_SUCCESS or self.lost:
            raise BrokerError("the connection broke")
        await self._accepted(sent.mid, "message")

    def subscribe(self, *topics: str) -> None:
        self._client.subscribe([(topic, 0) for topic in topics])

    def close(self) -> None:
        """The library's thread then ends by itself."""
        self._client.disconnect()
        self._lose()

    async def _accepted(self, number: int, noun: str) -> None:
        answer = self._answers[number] = self._loop.create_future()
        try:
            reason = await answer
        finally:
            del self._answers[number]
        if reason is None:
            raise BrokerError("the connection broke")
        if reason.is_failure:
            raise BrokerError(f"the broker refused the {noun}: {str(reason).lower()}")

    def _hand(self, work: Callable[..., None], *arguments: object) -> None:
        """From the library's thread to the event loop, which may have ended."""
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(work, *arguments)

    def _answer(self, number: int, reason: ReasonCode | None) -> None:
        if (answer := self._answers.get(number)) and not answer.done():
            answer.set_result(reason)

    def _lose(self) -> None:
        self.lost = True
        for number in self._answers:
            self._answer(number, None)
