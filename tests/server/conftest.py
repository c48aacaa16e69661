import pytest

from tests.servers import inside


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
