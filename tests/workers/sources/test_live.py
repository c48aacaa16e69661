import base64
import gc
import hashlib
import itertools
import os
import re
import threading
import time
import traceback
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

from tests.clips import remux, write_clip
from tests.rtsp import RtspServer, free_port
from tests.workers.sources.cameras import camera, refusing, send_http, send_mjpeg, silent, silent_after_play
from watchline.vision.errors import InputError
from watchline.workers.sources.live import LiveSource, Patience, probe

PASSWORD = "a@b#c/%23:"
NEVER_LATE = Patience(first_retry_seconds=0.05, late_seconds=60, hopeless_seconds=60)


def take(source, count):
    """The next pictures. A source that does not deliver them is stopped, so that the test fails and does not hang."""
    watchdog = threading.Timer(30, source.stop)
    watchdog.start()
    try:
        with closing(source.pictures()) as pictures:
            return list(itertools.islice(pictures, count))
    finally:
        watchdog.cancel()


def until_offline(url, patience=NEVER_LATE):
    statuses = []
    source = LiveSource(url, statuses.append, patience=patience, sleep=lambda seconds: source.stop())
    return take(source, 10_000), statuses, source.counts


def rise(pictures):
    return (np.diff([picture.time for picture in pictures]) > 0).all()


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_rtsp_with_a_login_gives_frames_in_utc(tmp_path, codec):
    with RtspServer(tmp_path, write_clip(tmp_path / "clip.mp4", codec=codec), password="a@b#c/%23") as server:
        before = time.time()
        source = LiveSource(server.url, patience=NEVER_LATE)
        pictures = take(source, 8)
    assert len(pictures) == 8 and rise(pictures)
    assert before < pictures[0].time < time.time()
    assert pictures[0].frame().size == (160, 120)
    assert source.counts.damaged == 0


def test_rtsp_comes_back_after_the_server_did(tmp_path):
    def on_status(status):
        statuses.append(status.online)
        if len(statuses) < 3:
            server.stop() if status.online else server.start()
        else:
            source.stop()

    statuses = []
    with RtspServer(tmp_path, write_clip(tmp_path / "clip.mp4")) as server:
        source = LiveSource(server.url, on_status, patience=NEVER_LATE)
        assert rise(take(source, 10_000))
    assert statuses == [True, False, True]


@pytest.mark.parametrize("typed", [PASSWORD, quote(PASSWORD, safe="")])
@pytest.mark.parametrize(("scheme", "protocol"), [("rtsp", "RTSP/1.0"), ("http", "HTTP/1.1")])
def test_s1_the_camera_gets_the_exact_password_and_no_one_else_does(scheme, protocol, typed, capfd):
    logins = []
    with camera(refusing(protocol, 'Basic realm="camera"', logins)) as host:
        url = f"{scheme}://admin:{typed}@{host}/stream"
        with pytest.raises(InputError, match="refused the user name or password") as raised:
            probe(url)
        _, statuses, _ = until_offline(url)
    assert {base64.b64decode(login.split()[1]).decode() for login in logins} == {f"admin:{PASSWORD}"}
    assert statuses[0].refused
    shown = "".join([*traceback.format_exception(raised.value), repr(statuses), *capfd.readouterr()])
    assert "b#c" not in shown and "b%23c" not in shown


def test_s1_with_a_digest_login():
    def md5(text):
        return hashlib.md5(text.encode()).hexdigest()

    logins = []
    with camera(refusing("RTSP/1.0", 'Digest realm="r", nonce="n"', logins)) as host:
        until_offline(f"rtsp://admin:{PASSWORD}@{host}/stream")
    fields = dict(re.findall(r'(\w+)="([^"]*)"', logins[0]))
    assert fields["response"] == md5(f"{md5(f'admin:r:{PASSWORD}')}:n:{md5('OPTIONS:' + fields['uri'])}")


@pytest.mark.parametrize("plays", [False, True])
def test_s2_a_silent_camera_goes_offline_and_is_tried_again(plays):
    def count_attempt(seconds):
        if source.counts.connects == 2:
            source.stop()

    methods, statuses = [], []
    with camera(silent_after_play(methods) if plays else silent) as host:
        source = LiveSource(f"rtsp://{host}/", statuses.append, patience=Patience(0.5), sleep=count_attempt)
        assert take(source, 1) == []
    assert [(status.online, status.refused) for status in statuses] == [(False, False)]
    assert "sends nothing" in statuses[0].reason
    assert source.counts.connects == 2 and ("PLAY" in methods) == plays
    assert Patience().silence_seconds < 10


def test_s2_stopping_does_not_wait_for_a_silent_camera():
    def stop_once_connected(connection):
        source.stop()
        released.wait(60)

    released, statuses = threading.Event(), []
    with camera(stop_once_connected) as host:
        source = LiveSource(f"rtsp://{host}/", statuses.append, patience=Patience(silence_seconds=60))
        started = time.monotonic()
        assert take(source, 1) == []
        assert time.monotonic() - started < 15
        released.set()
    assert statuses == []


def test_s3_twelve_hours_down_are_one_offline_and_one_online():
    def behaviour(connection):
        if not waits or sum(waits) >= 12 * 3600:
            send_mjpeg(connection, [(160, 120)] * 5)

    waits, statuses = [], []
    with camera(behaviour) as host:
        # A longer back-off than the default covers the hours in fewer attempts.
        patience = replace(NEVER_LATE, longest_retry_seconds=300)
        source = LiveSource(f"http://{host}/", statuses.append, patience=patience, sleep=waits.append)
        pictures = take(source, 10)
    assert [status.online for status in statuses] == [True, False, True]
    assert len(pictures) == 10 and rise(pictures)
    assert waits[0] < 1 and max(waits) <= 300 and sum(waits[:-1]) < 12 * 3600


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="reads /proc")
def test_s4_two_hundred_reconnects_leak_nothing():
    def usage():
        gc.collect()
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        return np.array([*(len(list(Path("/proc/self", name).iterdir())) for name in ("task", "fd")), resident])

    def measure(seconds):
        if source.counts.connects in (20, 220):
            usages.append(usage())
        if len(usages) == 2:
            source.stop()

    usages = []
    with camera(lambda connection: send_mjpeg(connection, [(640, 480)] * 2)) as host:
        source = LiveSource(f"http://{host}/", patience=NEVER_LATE, sleep=measure)
        assert sum(picture.frame().size == (640, 480) for picture in source.pictures()) == 440
    threads, descriptors, memory = usages[1] - usages[0]
    # One leaked picture for each connection would be 90 MB.
    assert threads <= 2 and descriptors <= 2 and memory < 30e6


def test_s7_a_lost_h265_keyframe_is_counted_and_skipped(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", 40, codec="libx265")
    stream = remux(clip, tmp_path / "lost.ts", lambda index, packet: None if index == 10 else packet).read_bytes()
    with camera(lambda connection: send_http(connection, [stream])) as host:
        pictures, statuses, counts = until_offline(f"http://{host}/")
    assert counts.damaged == 9 and len(pictures) == 30
    assert [status.online for status in statuses] == [True, False]
    assert all(picture.frame().y[65:75].max() > 220 for picture in pictures)


def test_s8_mjpeg_may_change_its_size():
    sizes = [(640, 480)] * 3 + [(320, 240)] * 3
    with camera(lambda connection: send_mjpeg(connection, sizes)) as host:
        pictures, statuses, _ = until_offline(f"http://{host}/video.cgi")
    assert [picture.frame().size for picture in pictures] == sizes
    assert pictures[0].frame().full_range and rise(pictures)
    assert statuses[-1].reason == "the camera closed the connection"


def test_a_slow_consumer_gets_fresh_pictures_and_the_rest_are_counted(tmp_path):
    source = LiveSource(str(write_clip(tmp_path / "clip.mp4", 300, fps=100)), patience=Patience(late_seconds=0.05))
    numbers = []
    with closing(source.pictures()) as pictures:
        for picture in itertools.islice(pictures, 4):
            numbers.append(picture.number)
            time.sleep(0.25)
    assert numbers[-1] > 20
    assert source.counts.dropped >= numbers[-1] - 4


def test_after_a_long_stall_decoding_resumes_at_a_keyframe(tmp_path):
    patience = Patience(late_seconds=0.3, hopeless_seconds=0.3)
    source = LiveSource(str(write_clip(tmp_path / "clip.mp4", 1000, fps=100)), patience=patience)
    with closing(source.pictures()) as pictures:
        next(pictures)
        time.sleep(0.8)
        frame = next(pictures).frame()
    assert source.counts.dropped > 20 and source.counts.damaged == 0
    assert source.counts.decoded < source.counts.dropped
    assert frame.y[65:75].max() > 220


def test_a_file_loops_in_real_time_without_going_offline(tmp_path):
    statuses = []
    source = LiveSource(str(write_clip(tmp_path / "clip.mp4", 5, fps=50)), statuses.append, patience=NEVER_LATE)
    pictures = take(source, 16)
    assert rise(pictures) and pictures[-1].time - pictures[0].time > 0.25
    assert [status.online for status in statuses] == [True]


def test_the_simulator_is_a_source():
    pictures = take(LiveSource("sim://street?seed=2&fps=50&width=320&height=180", patience=NEVER_LATE), 5)
    assert np.diff([picture.time for picture in pictures]) == pytest.approx(0.02, abs=0.01)
    assert pictures[-1].frame().size == (320, 180) and pictures[-1].frame().time == pictures[-1].time


def test_probe_names_the_cause(tmp_path):
    with pytest.raises(InputError, match="connection refused"):
        probe(f"rtsp://127.0.0.1:{free_port()}/")
    with (
        camera(lambda connection: send_http(connection, [b"<html>Sign in</html>"], "text/html")) as host,
        pytest.raises(InputError, match="URL is that of a stream"),
    ):
        probe(f"http://{host}/")
    (tmp_path / "notes.txt").write_text("not a video\n" * 200)
    with pytest.raises(InputError, match="not a readable video file"):
        probe(str(tmp_path / "notes.txt"))


def test_a_camera_cannot_redirect_to_a_local_file(tmp_path):
    def redirect(connection):
        connection.request_head()
        connection.wfile.write(f"HTTP/1.0 302 Found\r\nLocation: {clip.as_uri()}\r\n\r\n".encode())

    clip = write_clip(tmp_path / "private.ts")
    with camera(redirect) as host, pytest.raises(InputError):
        probe(f"http://{host}/")
