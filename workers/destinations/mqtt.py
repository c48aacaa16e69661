"""Events for an MQTT broker, over a connection that stays open so that its end can be announced."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from paho.mqtt.client import MQTTMessage

from watchline.store.destinations import Destination, Source
from watchline.workers.destinations.broker import Broker, BrokerError
from watchline.workers.destinations.sender import Message, Outcome, Sender
from watchline.workers.destinations.topics import HOME_ASSISTANT_STATUS, Topics, payload

_RETAINED_AT_ONCE = 16
"""An alarm waits behind at most this many."""
_UNKNOWN = "?"


class MqttSender(Sender):
    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self._topics = Topics(destination)
        self._broker: Broker | None = None
        self._connecting = asyncio.Lock()
        self._held: dict[str, str] = {}
        """What the broker retains from us, as far as we know."""

    async def send(self, message: Message, now: float) -> Outcome:
        try:
            # A test's short connection must neither displace the lasting one nor announce its own end.
            broker = await self._connected(lasting=message.subject != "test")
            await broker.publish(self._topics.of(message), payload(message))
        except BrokerError as error:
            return error.outcome
        return Outcome("published", delivered=True)

    async def tend(self, sources: Sequence[Source]) -> None:
        with suppress(BrokerError):
            broker = await self._connected(lasting=True)
            await self._retain(broker, self._topics.retained(sources) | {self._topics.status: "online"})

    async def close(self, successor: Destination | None) -> None:
        if (broker := self._broker) is None:
            return
        try:
            with suppress(BrokerError):
                if self._held:
                    kept = self._held if self._goes_on_as(successor) else {}
                    await self._retain(broker, kept | {self._topics.status: "offline"})
        finally:
            broker.close()

    def _goes_on_as(self, successor: Destination | None) -> bool:
        """If so, Home Assistant keeps the entities, with all that its user has made of them."""
        before = self.destination
        return (
            successor is not None
            and successor.url == before.url
            and successor.options["home_assistant"] == before.options["home_assistant"]
        )

    async def _connected(self, *, lasting: bool) -> Broker:
        async with self._connecting:
            if self._broker is None or self._broker.lost:
                name, will = (self._topics.node, self._topics.status) if lasting else ("", None)
                broker = Broker(self.destination, name, will, self._hear)
                try:
                    await broker.connect()
                except BaseException:
                    broker.close()
                    raise
                self._broker = broker
                self._forget()
                if lasting and self.destination.options["home_assistant"]:
                    broker.subscribe(HOME_ASSISTANT_STATUS, self._topics.entities)
            return self._broker

    def _forget(self) -> None:
        """Each topic is then published again, or cleared."""
        self._held = dict.fromkeys(self._held, _UNKNOWN)

    def _hear(self, message: MQTTMessage) -> None:
        if message.topic == HOME_ASSISTANT_STATUS:
            if message.payload == b"online":
                self._forget()
        elif message.retain:
            # From an earlier connection, and perhaps of a rule that was removed since.
            self._held.setdefault(message.topic, _UNKNOWN)

    async def _retain(self, broker: Broker, wanted: dict[str, str]) -> None:
        async def put(topic: str, text: str) -> None:
            self._held[topic] = _UNKNOWN
            # A broker may allow our own topics and refuse Home Assistant's.
            with suppress(BrokerError):
                await broker.publish(topic, text, retain=True)
                if text:
                    self._held[topic] = text
                else:
                    self._held.pop(topic, None)

        # An empty message clears a topic.
        stale = dict.fromkeys(self._held, "") | wanted
        changes = [(topic, text) for topic, text in stale.items() if self._held.get(topic) != text]
        for first in range(0, len(changes), _RETAINED_AT_ONCE):
            await asyncio.gather(*(put(*change) for change in changes[first : first + _RETAINED_AT_ONCE]))
