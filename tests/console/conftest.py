import pytest

from tests.browser import chromium, console
from tests.servers import inside


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def api(tmp_path):
    """A server without workers."""
    with inside(tmp_path / "data") as api:
        yield api


@pytest.fixture
def page(browser, api):
    """An admin's. A test fails if it leaves an error in the browser's console."""
    with console(browser, api.root) as page:
        yield page
        assert page.errors == []
