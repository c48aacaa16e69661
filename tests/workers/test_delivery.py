import base64
import threading
import time
from contextlib import closing
from dataclasses import replace
from email.utils import formatdate

import pytest
import standardwebhooks

from tests.destinations import port_that
from tests.servers import Receiver, until
from watchline.migrations import open_database
from watchline.server.destination_fields import blank
from watchline.server.event_view import as_json
from watchline.store import cameras, deliveries, destinations, events
from watchline.store.deliveries import GIVE_UP_SECONDS
from watchline.store.occurrence import Occurrence
from watchline.store.paging import EVERYTHING
from watchline.vision.settings import AnalysisSettings
from watchline.workers import delivery
from watchline.workers.delivery import TAKEN_SECONDS, Courier
from watchline.workers.destinations import lane, posting


class Office:
    """A courier whose clock stands still until the test moves it."""

    def __init__(self, database):
        self.database, self.now = database, time.time()
        with database.write() as connection:
            cameras.add(connection, "Tür <1>", "sim://street", 0, analysis=AnalysisSettings())
        self.start()

    def start(self):
        self.courier = Courier(self.database, as_json, lambda: self.now)
        self.courier.start()

    def webhook(self, url, **fields):
        with self.database.write() as connection:
            return destinations.add(connection, replace(blank("webhook"), url=url, **fields), 0)

    def queue(self, count=1):
        with self.database.write() as connection:
            new = [events.add(connection, 1, 1, Occurrence("line", self.now, True)) for _ in range(count)]
            return deliveries.enqueue(connection, new, self.now, self.now + TAKEN_SECONDS)

    def alarm(self, count=1):
        self.courier.send(self.queue(count))

    def log(self, webhook=1):
        with self.database.read() as connection:
            return deliveries.find(connection, webhook, None, EVERYTHING)

    def attempted(self, times):
        until(lambda: self.log()[0].attempts == times)
        return self.log()[0]


@pytest.fixture
def office(tmp_path, monkeypatch):
    monkeypatch.setattr(delivery, "_POLL_SECONDS", 0.02)
    with closing(open_database(tmp_path / "w.db")) as database:
        office = Office(database)
        yield office
        office.courier.stop()


def test_a_retry_keeps_its_id_and_is_signed_anew(office):
    statuses = [500, 200]
    with Receiver(lambda message: (statuses.pop(0), {})) as receiver:
        secret = office.webhook(receiver.url.replace("//", "//vms:p%40ss@")).secret
        office.alarm()
        assert office.attempted(1).outcome == "HTTP 500"
        office.now += 2
        assert office.attempted(2).state == "delivered"
    (first, _), (second, _) = receiver.requests
    assert first["webhook-id"] == second["webhook-id"]
    assert int(second["webhook-timestamp"]) == int(first["webhook-timestamp"]) + 2
    assert base64.b64decode(first["authorization"].split()[1]) == b"vms:p@ss"
    for headers, body in receiver.requests:
        assert standardwebhooks.Webhook(secret).verify(body, headers)["data"]["camera_name"] == "Tür <1>"


def test_a_redirect_is_a_failure_and_not_followed(office):
    with Receiver() as elsewhere, Receiver(lambda message: (307, {"Location": elsewhere.url})) as receiver:
        office.webhook(receiver.url)
        office.alarm()
        assert office.attempted(1).state == "pending"
        assert elsewhere.requests == []


def test_gone_disables_the_webhook(office):
    with Receiver(lambda message: (410, {})) as receiver:
        office.webhook(receiver.url)
        office.alarm()
        assert office.attempted(1).state == "failed"
    assert office.queue() == []


def test_retry_after_is_honoured(office):
    with Receiver(lambda message: (429, {"Retry-After": "120"})) as receiver:
        office.webhook(receiver.url)
        office.alarm()
        assert office.attempted(1).due == office.now + 120


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), (formatdate(1090, usegmt=True), 90), (formatdate(5, usegmt=True), 0), ("soon", 0), ("9" * 400, 3600)],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert posting.retry_after_seconds(header, 1000) == seconds


def test_a_dead_destination_is_retried_for_a_day(office):
    with port_that("refuses") as port:
        office.webhook(f"http://127.0.0.1:{port}/")
        office.alarm()
        assert office.attempted(1).outcome == "cannot connect: connection refused"
        office.now += GIVE_UP_SECONDS - 1
        assert office.attempted(2).state == "pending"
        office.now += 60
        until(lambda: office.log()[0].state == "failed")


def test_a_heartbeat_is_tried_once_and_does_not_fill_the_log(office, monkeypatch):
    monkeypatch.setattr(deliveries, "SIGNALS_KEPT", 3)
    with Receiver(lambda message: (500, {})) as receiver:
        office.webhook(receiver.url, heartbeat_seconds=60)
        for beat in range(1, 6):
            until(lambda beat=beat: [(e.id, e.state) for e in office.log()[-1:]] == [(beat, "failed")])
            office.now += 60 if beat < 5 else 30
    assert [event["type"] for event in receiver.events] == ["heartbeat"] * 5
    assert [entry.id for entry in office.log()] == [3, 4, 5]


def test_a_silent_destination_times_out(office, monkeypatch):
    monkeypatch.setattr(delivery, "ATTEMPT_SECONDS", 0.1)
    over = threading.Event()
    with Receiver(lambda message: over.wait() and (200, {})) as receiver:
        office.webhook(receiver.url)
        office.alarm()
        assert "no answer" in office.attempted(1).outcome
        over.set()


def test_what_was_queued_but_never_sent_goes_out_after_a_restart(office):
    with Receiver() as receiver:
        office.webhook(receiver.url)
        office.queue(20)
        office.courier.stop()
        office.start()
        until(lambda: all(entry.state == "delivered" for entry in office.log()))
    assert sorted(event["id"] for event in receiver.events) == list(range(1, 21))


def test_neither_hanging_retries_nor_a_hanging_destination_hold_up_a_fresh_alarm(office, monkeypatch):
    monkeypatch.setattr(delivery, "ATTEMPT_SECONDS", 600)
    over = threading.Event()
    backlog = 50
    with (
        Receiver(lambda message: (message["data"]["id"] > backlog or over.wait()) and (200, {})) as choking,
        Receiver(lambda message: over.wait() and (200, {})) as hanging,
    ):
        office.webhook(choking.url)
        office.webhook(hanging.url)
        office.queue(backlog)
        office.now += TAKEN_SECONDS
        until(lambda: len(choking.requests) == delivery.RETRIES_AT_ONCE)
        fresh = lane.FRESH_AT_ONCE + 5
        office.alarm(fresh)
        until(lambda: [entry.state for entry in office.log()] == ["pending"] * backlog + ["delivered"] * fresh)
        assert not any(entry.attempts for entry in office.log(2))
        over.set()
