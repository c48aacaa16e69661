import pytest

from tests.destinations import delivering
from watchline.workers import delivery


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(delivery, "_POLL_SECONDS", 0.05)
    monkeypatch.setattr(delivery, "_TEND_SECONDS", 0)
    monkeypatch.setattr(delivery, "RETRY_PAUSES_SECONDS", (0.1,))


@pytest.fixture
def api(tmp_path):
    with delivering(tmp_path / "data") as api:
        yield api
