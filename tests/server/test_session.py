import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.test_serve import run
from tests.people import PASSWORD, Browser, signed_in, with_token
from tests.servers import TOKEN, Api
from tests.sites import Gate
from watchline.server import throttle
from watchline.server.throttle import Throttle
from watchline.store import sessions
from watchline.store.callers import Caller

quick = pytest.mark.usefixtures("quick_passwords")


def via(address):
    """The server believes a proxy on loopback."""
    return {"headers": {"X-Forwarded-For": address}}


def test_a_sign_in_sets_a_safe_cookie_and_no_secret_reaches_the_disk(api):
    api.add("users", name="Zoë", password="pässword one", role="Operator")
    token = api.add("tokens", name="vms")["token"]
    with Browser(api) as browser:
        assert browser.read("session") == {"user": None}
        reply = browser.sign_in(" ZOE\u0308", "pa\u0308ssword one")
        assert reply.json()["user"] == {"id": 1, "name": "Zoë", "role": "operator", "cameras": None}
        assert reply.json() == browser.read("session") and api.read("users/1")["last_sign_in"]
        cookie = reply.headers["set-cookie"].lower()
        assert "httponly" in cookie and "samesite=strict" in cookie and "; secure" not in cookie
        secret = browser.cookies[f"watchline_{api.base_url.port}"]
        stored = b"".join(path.read_bytes() for path in api.runtime.folder.path.glob("watchline.db*"))
        assert b"$argon2id$v=19$m=65536,t=3" in stored
        assert not any(text.encode() in stored for text in (secret, token, TOKEN, "ssword one"))

        assert browser.delete("session").status_code == 204 and not browser.cookies
        assert browser.get("rules", headers={"Cookie": f"watchline_{api.base_url.port}={secret}"}).status_code == 401
        behind_tls = browser.post("session", json={"token": TOKEN}, headers={"X-Forwarded-Proto": "https"})
        assert "; secure" in behind_tls.headers["set-cookie"].lower()


def test_a_sign_in_with_a_token_has_its_rights_and_ends_with_it(api):
    made = api.add("tokens", name="kiosk", cameras=[Gate(api).camera])
    with Browser(api) as browser:
        assert browser.post("session", json={"token": "wrong"}).status_code == 401
        assert browser.post("session", json={"token": made["token"], "name": "anna"}).status_code == 422
        browser.post("session", json={"token": made["token"]})
        assert browser.user == {"id": None, "name": "kiosk", "role": "viewer", "cameras": [1]}
        api.delete(f"tokens/{made['id']}")
        assert browser.user is None
        del browser.headers["X-Watchline"]
        assert browser.post("session", json={"token": TOKEN}).status_code == 403


def test_a_session_ends_when_idle_and_lasts_while_used(api):
    now, caller = time.time(), Caller("admin", "admin", None, token=1)
    with api.runtime.database.write() as connection:
        idle, used = (sessions.begin(connection, caller, now - sessions.IDLE_SECONDS + left) for left in (-1, 600))
    with Browser(api) as browser:
        for secret, status in ((idle, 401), (used, 200)):
            cookie = {"Cookie": f"watchline_{api.base_url.port}={secret}"}
            assert browser.get("rules", headers=cookie).status_code == status
    with api.runtime.database.read() as connection:
        assert sessions.identify(connection, used, now + 86400).caller == caller


@quick
def test_a_new_password_signs_the_other_browsers_out(api):
    with signed_in(api) as here, Browser(api) as there:
        there.sign_in()
        for old, new, field in (("wrong", "another password", "old"), (PASSWORD, "short", "new")):
            assert here.post("session/password", json={"old": old, "new": new}).json()["errors"][0]["field"] == field
        assert there.user
        assert here.post("session/password", json={"old": PASSWORD, "new": "another password"}).status_code == 204
        assert here.user and not there.user
        assert there.sign_in().status_code == 401
        api.patch("users/1", json={"name": "Anna B"})
        assert here.user["name"] == "Anna B"
        api.patch("users/1", json={"password": PASSWORD})
        assert not here.user and there.sign_in("anna b").status_code == 200


@quick
def test_guesses_are_limited_even_when_sent_at_once_and_do_not_tell_which_names_exist(api):
    api.add("users", name="anna", password=PASSWORD)
    with Browser(api) as guesser, ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(guesser.sign_in, ["anna", "nobody"] * 8, ["wrong"] * 16))
        for one_name in (replies[::2], replies[1::2]):
            assert sorted(reply.status_code for reply in one_name) == [401] * 5 + [429] * 3
        assert len({reply.text for reply in replies}) == 2
        refused = guesser.sign_in("ANNA")
        assert refused.status_code == 429 and 0 < int(refused.headers["retry-after"]) <= throttle.WINDOW_SECONDS
        assert guesser.post("session", json={"token": TOKEN}).status_code == 200


@quick
def test_guessers_from_many_addresses_do_not_keep_a_user_from_their_usual_one(api):
    api.add("users", name="anna", password=PASSWORD, role="admin")
    with Browser(api) as browser:
        assert browser.sign_in(**via("192.0.2.200")).status_code == 200
        guesses = [browser.sign_in(password="wrong", **via(f"192.0.2.{n}")).status_code for n in range(22)]
        assert guesses == [401] * 20 + [429] * 2
        assert browser.sign_in(**via("192.0.2.200")).status_code == 200


def test_every_wait_ends_and_right_passwords_never_cause_one():
    limit = Throttle()
    assert [limit.attempt("anna", "a", None, now) for now in range(7)] == [0] * 5 + [595, 594]
    assert limit.attempt("anna", "a", None, 600) == 0 and limit.attempt("anna", "a", None, 600.5) == 0.5
    for now in range(700, 800):
        assert limit.attempt("ben", "b", None, now) == 0
        limit.succeeded("ben", "b", now)
    waits = [limit.attempt(f"name {n}", f"2001:db8::{n}", None, 900) for n in range(31)]
    assert waits == [0] * 30 + [600]
    limit.attempt("anna", "a", None, 5000)
    assert len(limit._attempts) == 3


@quick
def test_mistakes_with_users_and_tokens_name_their_field(api):
    anna = {"name": "anna", "password": PASSWORD}
    assert api.add("users", **anna, cameras=[Gate(api).camera])["role"] == "viewer"
    for method, path, sent, field in [
        ("POST", "users", anna | {"name": "ANNA"}, "name"),
        ("POST", "users", {"name": "ben", "password": "hunter2"}, "password"),
        ("POST", "users", anna | {"name": "ben", "cameras": [9]}, "cameras"),
        ("POST", "users", anna | {"name": "ben", "role": "root"}, "role"),
        ("PATCH", "users/1", {"role": "admin"}, "cameras"),
        ("POST", "tokens", {"name": "vms", "role": "admin", "cameras": [1]}, "cameras"),
        ("POST", "tokens", {"name": "admin"}, "name"),
    ]:
        reply = api.request(method, path, json=sent)
        assert reply.json()["errors"][0]["field"] == field and "hunter2" not in reply.text
    assert api.patch("users/1", json={"role": "operator"}).json()["cameras"] == [1]
    assert api.patch("users/1", json={"role": "admin", "cameras": None}).json()["cameras"] is None
    assert set(api.items("users")[0]) == {"id", "name", "role", "cameras", "created", "last_sign_in"}
    assert set(api.items("tokens")[0]) == {"id", "name", "role", "cameras", "created"}
    with Browser(api) as browser:
        for field in ("password", "token"):
            sent = '{"name": "anna", "password": "\\ud800"}' if field == "password" else '{"token": "\\ud800"}'
            assert (
                browser.post("session", content=sent, headers={"Content-Type": "application/json"}).status_code == 422
            )


@quick
def test_the_last_admin_stays(api):
    with with_token(api, "operator"):
        assert api.delete("tokens/1").status_code == 409
    with signed_in(api, role="admin") as anna:
        assert anna.delete("tokens/1").status_code == 204
        assert anna.delete("users/1").status_code == anna.patch("users/1", json={"role": "viewer"}).status_code == 409
        assert anna.user["role"] == "admin"


@quick
def test_the_command_line_is_the_way_back_in(api, capsys, monkeypatch, tmp_path):
    def user(password, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\r\n"))
        return run(capsys, "user", "--data-dir", api.runtime.folder.path, *arguments)

    with signed_in(api, cameras=[Gate(api).camera]) as browser:
        assert user("a new password", "Anna")[0] == 0 and browser.user is None
        assert browser.sign_in(password="a new password").json()["user"]["cameras"] == [1]
        assert user(PASSWORD, "ben")[0] == 0 and browser.sign_in("ben").json()["user"]["role"] == "admin"
    assert "8" in user("short", "ben")[2]
    assert "no server has used" in user(PASSWORD, "ben", "--data-dir", tmp_path / "mistyped")[2]

    making = "token", "--data-dir", api.runtime.folder.path, "--camera"
    assert "every camera" in run(capsys, *making, 1)[2]
    assert "no camera 9" in run(capsys, *making, 9, "--role", "viewer")[2]
    with Api(api.root, run(capsys, *making, 1, "--role", "viewer")[1].strip()) as made:
        assert made.read("session")["user"] == {"id": None, "name": "unnamed", "role": "viewer", "cameras": [1]}
    logged = api.items("audit", actor="(command line)")
    assert [entry["action"] for entry in logged] == ["change_user", "add_user", "add_token"]
