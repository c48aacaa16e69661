"""A small ONVIF camera on loopback, written from the specification."""

import base64
import hashlib
import http.server
import threading
from datetime import UTC, datetime, timedelta
from urllib.request import parse_http_list, parse_keqv_list
from xml.etree import ElementTree

USER, PASSWORD = "viewer", "p@ss:/#<&é"
_ENVELOPE = (
    '<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:ter="http://www.onvif.org/ver10/error"'
    ' xmlns:d="http://www.onvif.org/ver10/device/wsdl" xmlns:m="http://www.onvif.org/ver10/media/wsdl"'
    ' xmlns:t="http://www.onvif.org/ver10/schema"><s:Body>{}</s:Body></s:Envelope>'
)
_FAULT = (
    "<s:Fault><s:Code><s:Value>s:Sender</s:Value><s:Subcode><s:Value>ter:{}</s:Value></s:Subcode></s:Code>"
    "<s:Reason><s:Text>No</s:Text></s:Reason></s:Fault>"
)


def _fields(prefix, **fields):
    return "".join(f"<{prefix}:{name}>{value}</{prefix}:{name}>" for name, value in fields.items())


def _profile(token, width=None, height=None):
    encoder = _fields(
        "t",
        Name="encoder",
        UseCount=1,
        Encoding="H264",
        Resolution=_fields("t", Width=width, Height=height),
        Quality=4,
        RateControl=_fields("t", FrameRateLimit=25, EncodingInterval=1, BitrateLimit=2048),
    )
    video = f'<t:VideoEncoderConfiguration token="e">{encoder}</t:VideoEncoderConfiguration>' if width else ""
    return f'<m:Profiles token="{token}"><t:Name>{token}</t:Name>{video}</m:Profiles>'


class OnvifCamera(http.server.ThreadingHTTPServer):
    """`login` is "token", "digest", or "digest alone" for one that rejects a token. `reply` replaces every answer."""

    def __init__(self, login="token", clock_error=timedelta(), reply=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.login, self.clock_error, self.reply = login, clock_error, reply
        # As behind a router, it knows itself by another name.
        self.streams = {"main": "rtsp://viewer:stored@localhost:8554/main?a=1&amp;b=2", "sub": "rtsp://localhost/sub"}
        self.heard = []

    def now(self):
        return datetime.now(UTC) + self.clock_error

    def answer(self, path, operation, request):
        if path == "/onvif/device_service":
            now = self.now()
            clock = _fields(
                "t",
                Time=_fields("t", Hour=now.hour, Minute=now.minute, Second=now.second),
                Date=_fields("t", Year=now.year, Month=now.month, Day=now.day),
            )
            settings = _fields("t", DateTimeType="Manual", DaylightSavings="false", UTCDateTime=clock)
            media = _fields("t", Media=_fields("t", XAddr="http://localhost:1/onvif/media"))
            return "d", {
                "GetSystemDateAndTime": _fields("d", SystemDateAndTime=settings),
                "GetDeviceInformation": _fields("d", Manufacturer="Acme", Model="Acme Dome 4"),
                "GetCapabilities": _fields("d", Capabilities=media),
            }[operation]
        assert path == "/onvif/media"
        if operation == "GetProfiles":
            return "m", _profile("main", 1920, 1080) + _profile("sub")
        return "m", _fields("m", MediaUri=_fields("t", Uri=self.streams[request.findtext(".//{*}ProfileToken")]))

    def accepts(self, token):
        nonce, created = base64.b64decode(token.findtext("{*}Nonce")), token.findtext("{*}Created")
        digest = base64.b64encode(hashlib.sha1(nonce + (created + PASSWORD).encode()).digest()).decode()
        fresh = abs(datetime.fromisoformat(created) - self.now()) < timedelta(minutes=1)
        return fresh and (token.findtext("{*}Username"), token.findtext("{*}Password")) == (USER, digest)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        camera, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        camera.heard.append(str(self.headers) + body.decode())
        if camera.reply:
            return self._send(*camera.reply)
        request = ElementTree.fromstring(body)
        operation, token = request.find("{*}Body")[0].tag.rpartition("}")[2], request.find(".//{*}UsernameToken")
        if operation != "GetSystemDateAndTime":
            if camera.login != "token" and not self._has_digest():
                return self._send(401, "", {"WWW-Authenticate": 'Digest realm="camera", nonce="4f", qop="auth"'})
            good_token = token is not None and camera.accepts(token)
            if (camera.login == "token" and not good_token) or (camera.login == "digest alone" and token is not None):
                return self._send(400, _ENVELOPE.format(_FAULT.format("NotAuthorized")))
        prefix, answer = camera.answer(self.path, operation, request)
        return self._send(200, _ENVELOPE.format(_fields(prefix, **{f"{operation}Response": answer})))

    def _has_digest(self):
        if not (header := self.headers.get("authorization", "")).startswith("Digest "):
            return False
        given = parse_keqv_list(parse_http_list(header.removeprefix("Digest ")))
        secret, target = _md5(USER, "camera", PASSWORD), _md5("POST", self.path)
        return given["response"] == _md5(secret, "4f", given["nc"], given["cnonce"], "auth", target)

    def _send(self, status, text, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", "application/soap+xml; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
