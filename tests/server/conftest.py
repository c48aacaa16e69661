import argon2
import pytest

from tests.servers import inside
from watchline.store import users


@pytest.fixture
def api(tmp_path):
    """A server without workers."""
    with inside(tmp_path / "data") as api:
        yield api


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory):
    """For tests that store nothing."""
    with inside(tmp_path_factory.mktemp("data")) as api:
        yield api


@pytest.fixture
def quick_passwords(monkeypatch):
    """The same hash with far less work."""
    monkeypatch.setattr(users, "HASHER", argon2.PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))
