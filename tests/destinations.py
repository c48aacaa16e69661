"""Destinations on loopback: a real MQTT broker, and stand-ins for two video management systems."""

import getpass
import http.server
import json
import re
import secrets
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from datetime import datetime
from xml.etree import ElementTree

from paho.mqtt.client import CallbackAPIVersion, Client

from tests.parts import program
from tests.rtsp import free_port
from tests.servers import inside, until

USER, PASSWORD = "watchline", "hunter2 & <co>"
GUID = r"[a-fA-F0-9]{8}(-[a-fA-F0-9]{4}){3}-[a-fA-F0-9]{12}"


@contextmanager
def delivering(folder):
    """A server that delivers, without workers."""
    with inside(folder) as api:
        api.runtime.courier.start()
        try:
            yield api
        finally:
            api.runtime.courier.stop()


@contextmanager
def port_that(does):
    """One of our own, which "refuses" connections, or "hangs" after accepting them."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if does == "hangs":
            held.listen(128)
        yield held.getsockname()[1]


def certificate(folder):
    """Self-signed, as a VMS has it when new. Returns its file and that of its key."""
    files = folder / "certificate.pem", folder / "key.pem"
    options = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=localhost"]
    subprocess.run(
        [program("openssl"), *options, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True
    )
    return files


class Mosquitto:
    """It lets in USER, who may use every topic but `private/#`."""

    def __init__(self, folder):
        found = shutil.which("mosquitto", path="/usr/sbin") or program("mosquitto")
        self._program, self.port, self.tls_port = found, free_port(), free_port()
        self.url, self._settings = f"mqtt://127.0.0.1:{self.port}", folder / "mosquitto.conf"
        subprocess.run([program("mosquitto_passwd"), "-b", "-c", folder / "users", USER, PASSWORD], check=True)
        (folder / "rights").write_text(f"user {USER}\ntopic deny private/#\ntopic readwrite #\n")
        public, key = certificate(folder)
        self._settings.write_text(
            f"user {getpass.getuser()}\npassword_file {folder / 'users'}\nacl_file {folder / 'rights'}\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile {public}\nkeyfile {key}\nlistener {self.port} 127.0.0.1\n"
        )

    def start(self):
        self._process = subprocess.Popen([self._program, "-c", self._settings], stderr=subprocess.DEVNULL)

        def listening():
            assert self._process.poll() is None, "mosquitto has ended"
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", self.port)) == 0

        until(listening)

    def stop(self):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def listener(self):
        """A client whose `heard` has each topic and payload, and `latest` the last payloads that were not empty."""
        client, subscribed = Client(CallbackAPIVersion.VERSION2), threading.Event()
        client.heard, client.latest = [], {}

        def hear(_client, _data, message):
            client.heard.append((message.topic, message.payload.decode()))
            client.latest = {topic: text for topic, text in dict(client.heard).items() if text}

        client.username_pw_set(USER, PASSWORD)
        client.on_message, client.on_subscribe = hear, lambda *_: subscribed.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", 1)
        client.loop_start()
        try:
            assert subscribed.wait(60)
            yield client
        finally:
            client.disconnect()
            client.loop_stop()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        status, text = self.server.answer(self.path, self.headers, self.rfile.read(int(self.headers["content-length"])))
        self.send_response(status)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class _System(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.events = f"http://127.0.0.1:{self.server_port}", []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class XProtect(_System):
    """The event server. It checks the order and the presence of elements as AnalyticsEvent.xsd has them."""

    NAMESPACE = "{urn:milestone-systems}"
    CHILDREN = (
        (
            "AnalyticsEvent",
            "EventHeader Description? StartTime? EndTime? Location? Count? RuleList? ObjectList? Vendor?",
        ),
        ("EventHeader", "ID Timestamp Class? Type? Version? Priority? Name? Message CustomTag? Source?"),
        ("Source", "Name? Description? FQID?"),
        ("FQID", "ServerId? ParentId? ObjectId? ObjectIdString? FolderType Kind"),
        ("RuleList", "Rule*"),
        ("Rule", "ID? Name? Type? PolygonList?"),
        ("ObjectList", "Object*"),
        ("Object", "ID? Name? Type? Description? Confidence? Value?"),
        ("Vendor", "Name?"),
    )

    def __init__(self, *names):
        super().__init__()
        self.names = set(names)

    def answer(self, path, headers, body):
        try:
            root = ElementTree.fromstring(body)
            assert headers["content-type"] == "text/xml" and root.tag == f"{self.NAMESPACE}AnalyticsEvent"
            self._check(root)
        except (AssertionError, ValueError, ElementTree.ParseError):
            return 400, "Bad request"
        if root.findtext("EventHeader/Message") not in self.names:
            return 200, "Warning: Event message not known"
        self.events.append(root)
        return 200, "OK"

    def _check(self, element):
        assert element.tag.startswith(self.NAMESPACE)
        element.tag = element.tag.removeprefix(self.NAMESPACE)
        for child in element:
            self._check(child)
        allowed = re.sub(r"(\w+)([?*]?) ?", r"(\1,)\2", dict(self.CHILDREN).get(element.tag, ""))
        assert re.fullmatch(allowed, "".join(f"{child.tag}," for child in element))
        assert element.tag not in ("ID", "ObjectId", "Kind") or re.fullmatch(GUID, element.text)
        assert element.tag != "Timestamp" or datetime.fromisoformat(element.text).tzinfo


class NxWitness(_System):
    """Logins and generic events of REST API v4, over TLS."""

    def __init__(self, context):
        super().__init__()
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url, self.sessions, self.logins = self.url.replace("http", "https"), set(), 0

    def answer(self, path, headers, body):
        sent = json.loads(body)
        if path == "/rest/v4/login/sessions":
            self.logins += 1
            if (sent["username"], sent["password"]) != (USER, PASSWORD):
                return 401, '{"errorId": "unauthorized"}'
            self.sessions.add(token := f"vms-{secrets.token_hex()}")
            return 200, json.dumps({"username": USER, "token": token})
        if path != "/rest/v4/events/generic":
            return 404, "{}"
        if headers.get("authorization", "").removeprefix("Bearer ") not in self.sessions:
            return 401, '{"errorId": "sessionExpired"}'
        if sent.keys() - {"source", "caption", "description", "deviceIds", "state", "timestamp"}:
            return 422, '{"errorId": "invalidParameter"}'
        self.events.append(sent)
        return 200, "{}"
