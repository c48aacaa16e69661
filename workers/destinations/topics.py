"""A destination's MQTT topics, and how Home Assistant learns of them.

Topics hold ids and never names, which may change and may have `/`, `+` or `#` in them.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from watchline.store.destinations import Destination, Source
from watchline.workers.destinations.sender import Message

HOME_ASSISTANT_STATUS = "homeassistant/status"


class Topics:
    def __init__(self, destination: Destination) -> None:
        self._destination, self._prefix = destination, destination.options["topic_prefix"]
        self.node = f"watchline_{destination.key}"
        self.status = f"{self._prefix}/status"
        self.entities = self._entity("+", "+")

    def of(self, message: Message) -> str:
        if message.subject != "event":
            return f"{self._prefix}/{message.subject}"
        return self._events(message.data["camera"], message.data["rule_id"])

    def retained(self, sources: Sequence[Source]) -> dict[str, str]:
        """What the broker should hold for whoever subscribes later."""
        wanted = {}
        for source in sources:
            if self._destination.takes(source.camera, None):
                wanted[self._state(source.camera)] = "online" if source.online else "offline"
                if self._destination.options["home_assistant"]:
                    wanted |= dict(self._discovery(source))
        return wanted

    def _events(self, camera: int, rule: int | None) -> str:
        return f"{self._prefix}/cameras/{camera}/events/{'camera' if rule is None else rule}"

    def _state(self, camera: int) -> str:
        return f"{self._prefix}/cameras/{camera}/state"

    def _entity(self, component: str, name: str) -> str:
        return f"homeassistant/{component}/{self.node}/{name}/config"

    def _discovery(self, source: Source) -> Iterator[tuple[str, str]]:
        camera = source.camera
        device = {"identifiers": [f"{self.node}_camera_{camera}"], "name": source.name, "manufacturer": "Watchline"}

        def entity(component: str, key: str, name: str, topic: str, **more: Any) -> tuple[str, str]:
            shared = {"unique_id": f"{self.node}_{key}", "device": device, "availability_topic": self.status}
            return self._entity(component, key), json.dumps({"name": name, "state_topic": topic} | shared | more)

        online = {"device_class": "connectivity", "payload_on": "online", "payload_off": "offline"}
        yield entity("binary_sensor", f"camera_{camera}", "Stream", self._state(camera), **online)
        yield entity("event", f"own_{camera}", "Camera", self._events(camera, None), event_types=["alarm", "cleared"])
        for rule, name in source.alarm_rules.items():
            if self._destination.takes(camera, rule):
                yield entity("event", f"rule_{rule}", name, self._events(camera, rule), event_types=["alarm"])


def payload(message: Message) -> str:
    """`event_type` is what Home Assistant's event entities read."""
    if message.subject != "event":
        return json.dumps(message.data)
    return json.dumps({**message.data, "event_type": "alarm" if message.data["alarm"] else "cleared"})
