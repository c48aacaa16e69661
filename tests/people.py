"""Callers other than the test server's admin."""

from contextlib import contextmanager

from tests.servers import Api

PASSWORD = "correct horse battery"


def with_token(api, role="viewer", cameras=None):
    return Api(api.root, api.add("tokens", name=role, role=role, cameras=cameras)["token"])


class Browser(Api):
    """It keeps cookies, and sends what the console does."""

    def __init__(self, api):
        super().__init__(api.root)
        del self.headers["Authorization"]
        self.headers["X-Watchline"] = "1"

    def sign_in(self, name="anna", password=PASSWORD, **sent):
        return self.post("session", json={"name": name, "password": password}, **sent)

    @property
    def user(self):
        return self.read("session")["user"]


@contextmanager
def signed_in(api, name="anna", role="viewer", cameras=None):
    """Adds the user."""
    api.add("users", name=name, password=PASSWORD, role=role, cameras=cameras)
    with Browser(api) as browser:
        assert browser.sign_in(name).status_code == 200
        yield browser
