"""Analytics events for Milestone XProtect, after its schema AnalyticsEvent.xsd."""

import re
import uuid
from xml.etree.ElementTree import Element, SubElement, tostring

from watchline.store.destinations import Destination
from watchline.workers.destinations.posting import HttpSender
from watchline.workers.destinations.sender import Message, Outcome

_CAMERA_KIND = "5135BA21-F1DC-4321-806A-6CE2017343C0"
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WARNING = re.compile(rb"Warning: [A-Za-z ]{1,80}")
_UNKNOWN_NAME = b"Warning: Event message not known"


def _add(parent: Element, **children: str | None) -> None:
    """In the order given, which the schema fixes."""
    for tag, text in children.items():
        if text is not None:
            SubElement(parent, tag).text = _NOT_IN_XML.sub("\ufffd", text)


def _event_name(destination: Destination, message: Message) -> str:
    """A heartbeat has its own, or each would raise the alarm."""
    name: str = destination.options["message"]
    return f"{name} heartbeat" if message.subject == "heartbeat" else name


def _source(destination: Destination, message: Message) -> str:
    """XProtect ties every event to a device, so a heartbeat or a test borrows the first camera."""
    known: dict[str, str] = destination.options["external_ids"]
    if message.subject != "event":
        return next(iter(known.values()), "Watchline")
    return known.get(str(message.data["camera"]), message.data["camera_name"])


def analytics_event(destination: Destination, message: Message) -> str:
    data = message.data
    root = Element("AnalyticsEvent", xmlns="urn:milestone-systems")
    header = SubElement(root, "EventHeader")
    _add(header, ID=str(uuid.UUID(message.id.removeprefix("msg_"))), Timestamp=data["time"], Type=data["type"])
    _add(header, Message=_event_name(destination, message), CustomTag=message.caption)
    source, device = SubElement(header, "Source"), _source(destination, message)
    if _GUID.fullmatch(device):
        _add(SubElement(source, "FQID"), ObjectId=device, FolderType="0", Kind=_CAMERA_KIND)
    else:
        _add(source, Name=device)
    _add(root, Description=message.description, Location=data.get("camera_name"))
    if data.get("rule"):
        _add(SubElement(SubElement(root, "RuleList"), "Rule"), Name=data["rule"], Type=data["type"])
    if data.get("class"):
        _add(SubElement(SubElement(root, "ObjectList"), "Object"), Name=data["track"], Type=data["class"])
    _add(SubElement(root, "Vendor"), Name="Watchline")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}'


class MilestoneSender(HttpSender):
    async def send(self, message: Message, now: float) -> Outcome:
        body = analytics_event(self.destination, message)
        answer = await self.post(self.destination.url, body, {"content-type": "text/xml"}, now)
        # The event server answers 200 even to an event that it drops.
        if _UNKNOWN_NAME in answer.body:
            return Outcome(f'XProtect has no analytics event named "{_event_name(self.destination, message)}"')
        if answer.outcome.delivered and (warning := _WARNING.search(answer.body)):
            return Outcome(f"{answer.outcome.text}. {warning[0].decode()}", delivered=True)
        return answer.outcome
