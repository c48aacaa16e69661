"""Small cameras on loopback that misbehave on request."""

import socketserver
import threading
from contextlib import contextmanager, suppress

import cv2

from tests.clips import moving_square

_SDP = b"v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"


class _Handler(socketserver.StreamRequestHandler):
    def request_head(self):
        """The method and the headers of the next request, or None at the end."""
        lines = []
        while line := self.rfile.readline().decode().strip():
            lines.append(line)
        if not lines:
            return None
        return lines[0].split()[0], {name.lower(): value for name, value in (line.split(": ", 1) for line in lines[1:])}

    def handle(self):
        with suppress(ConnectionError):
            self.server.behaviour(self)


@contextmanager
def camera(behaviour):
    """Yields `host:port`. `behaviour` is called with the handler of each connection."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.behaviour, server.daemon_threads, server.block_on_close = behaviour, True, False
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
            thread.join()


def silent(connection):
    connection.rfile.read()


def silent_after_play(methods):
    def behaviour(connection):
        while head := connection.request_head():
            method, headers = head
            methods.append(method)
            body = _SDP if method == "DESCRIBE" else b""
            transport = "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n" if method == "SETUP" else ""
            reply = f"RTSP/1.0 200 OK\r\nCSeq: {headers['cseq']}\r\nSession: 1\r\n{transport}"
            connection.wfile.write(f"{reply}Content-Length: {len(body)}\r\n\r\n".encode() + body)

    return behaviour


def refusing(protocol, challenge, logins):
    """Refuses everyone, and keeps the Authorization headers."""

    def behaviour(connection):
        while head := connection.request_head():
            logins.extend(value for name, value in head[1].items() if name == "authorization")
            reply = f"{protocol} 401 Unauthorized\r\nCSeq: {head[1].get('cseq')}\r\nWWW-Authenticate: {challenge}\r\n"
            connection.wfile.write(f"{reply}Content-Length: 0\r\n\r\n".encode())

    return behaviour


def send_http(connection, chunks, content_type="application/octet-stream"):
    connection.request_head()
    connection.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode())
    for chunk in chunks:
        connection.wfile.write(chunk)


def send_mjpeg(connection, sizes):
    def part(index, size):
        jpeg = cv2.imencode(".jpg", moving_square(index, size))[1].tobytes()
        return b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)

    parts = (part(index, size) for index, size in enumerate(sizes))
    send_http(connection, parts, "multipart/x-mixed-replace; boundary=frame")
