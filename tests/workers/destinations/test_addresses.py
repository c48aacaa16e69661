"""The check is tried on text alone. Where it is applied is shown by having it refuse loopback."""

import pytest

from tests.destinations import port_that
from tests.servers import Receiver
from watchline.server import destination_fields
from watchline.vision.errors import InputError
from watchline.workers.destinations import addresses, broker, posting
from watchline.workers.destinations.addresses import check_address


@pytest.mark.parametrize(
    "host",
    [
        "169.254.7.9",
        "169.254.1801",
        "0xa9fe0709",
        "2851997449",
        "0251.0376.7.9",
        "FE80::1",
        "fe80::1%eth0",
        "::ffff:a9fe:709",
    ],
)
def test_a_link_local_address_is_refused_however_it_is_spelt(host):
    with pytest.raises(InputError, match="link-local"):
        check_address(host)


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "192.168.1.20", "169.255.0.1", "::1", "fd12::5", "vms.example", "bücher"]
)
def test_the_sites_own_network_is_allowed(host):
    assert check_address(host) is None


def refuse_loopback(host):
    if host in ("127.0.0.1", "::1"):
        raise InputError("not allowed")


def test_an_address_is_checked_when_it_is_given(api, monkeypatch):
    monkeypatch.setattr(destination_fields, "check_address", refuse_loopback)
    with Receiver() as receiver:
        for path, more in (("webhooks", {}), ("destinations", {"kind": "milestone"})):
            assert api.post(path, json={"url": receiver.url} | more).json()["detail"] == "url: not allowed"


@pytest.mark.parametrize("checkers", [[addresses], [posting, broker]], ids=["before connecting", "once connected"])
def test_a_name_is_checked_by_the_address_that_it_has_just_then(api, monkeypatch, checkers):
    with Receiver() as receiver, port_that("hangs") as port:
        api.add("webhooks", url=receiver.url.replace("127.0.0.1", "localhost"), enabled=False)
        api.add("destinations", kind="mqtt", url=f"mqtt://localhost:{port}", enabled=False)
        for module in checkers:
            monkeypatch.setattr(module, "check_address", refuse_loopback)
        for number in (1, 2):
            assert api.post(f"destinations/{number}/test").json() == {"ok": False, "outcome": "not allowed"}
        assert receiver.requests == []
