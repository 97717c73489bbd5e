"""The gate, in front of a small app. The real routes are tried in browser/test_login.py."""

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from pu_core.cli import main
from pu_core.locations import PathAllowlist
from pu_core.login import USER_HEADER, Gate, Login, ProxyCheck, TokenCheck, user_in


async def _socket(socket):
    await socket.accept()
    await socket.close()


def client(check, peer="127.0.0.1"):
    page = Route(
        "/{path:path}", lambda request: PlainTextResponse(f"[{user_in(request.headers[USER_HEADER])}]")
    )
    return TestClient(Gate(Starlette(routes=[page, WebSocketRoute("/", _socket)]), check), client=(peer, 1))


def test_only_loopback_goes_without_a_log_in(monkeypatch):
    assert [Login.for_server(each) for each in ("127.0.0.1", "0.0.0.0", None)] == [None, Login(), Login()]
    assert client(None).get("/", headers={USER_HEADER: "someone"}).text == "[]"
    for name, value in Login(way="proxy").environment().items():
        monkeypatch.setenv(name, value)
    assert Login.for_server("127.0.0.1").way == "proxy"
    assert PathAllowlist.for_server("127.0.0.1").folders == ()


def test_a_token_becomes_a_cookie_and_leaves_the_address():
    visitor = client(TokenCheck("sé cret+", False))
    for wrong in (
        {},
        {"params": {"token": ""}},
        {"params": {"token": "sé"}},
        {"headers": {"authorization": "Bearer "}},
    ):
        assert visitor.get("/review", **wrong).status_code == 401
    with pytest.raises(WebSocketDisconnect), visitor.websocket_connect("/"):
        pass
    answer = visitor.get("/review", params={"run": "1", "token": "sé cret+"})
    assert (answer.text, str(answer.url)) == ("[]", "http://testserver/review?run=1")
    cookie = answer.history[0].headers["set-cookie"]
    assert ("HttpOnly" in cookie, "cret" in cookie) == (True, False)
    with visitor.websocket_connect("/"):
        pass
    assert visitor.get("/auth/logout").status_code == 401
    assert visitor.post("/?log-in", data={"token": "sé cret+"}).text == "[]"


def test_a_chosen_token_is_not_shown_and_programs_send_it_as_a_bearer(monkeypatch):
    monkeypatch.setenv("PU_STUDIO_TOKEN", "")
    made, another = TokenCheck.of_environment(), TokenCheck.of_environment()
    assert f"?token={made.token}" in made.welcome("") != another.welcome("")
    monkeypatch.setenv("PU_STUDIO_TOKEN", "chosen")
    check = TokenCheck.of_environment()
    assert "chosen" not in check.welcome("") + repr(check)
    assert client(check).get("/", headers={"authorization": "Bearer chosen"}).text == "[]"


@pytest.mark.parametrize(
    ("peer", "names", "expected"),
    [
        ("10.0.0.7", ["Zoë@a.org"], "[Zoë@a.org]"),
        ("::ffff:10.0.0.7", ["x@a.org"], "[x@a.org]"),
        ("127.0.0.1", ["x@a.org"], "only through its proxy"),
        ("10.0.0.7", [], "did not say"),
        ("10.0.0.7", ["x@a.org", "y@a.org"], "did not say"),
        ("10.0.0.7", ["<b>@b.org"], "&lt;b&gt;@b.org is not on the list"),
    ],
)
def test_a_name_is_trusted_only_from_the_proxy(peer, names, expected):
    check = ProxyCheck(Login(way="proxy", users=("@a.org",), proxies=("10.0.0.0/24",)))
    assert (
        expected
        in client(check, peer).get("/", headers=[(b"x-forwarded-user", each.encode()) for each in names]).text
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--login oidc", "who may enter"),
        ("--host 0.0.0.0 --allow-user x", "names nobody"),
        ("--proxy 10.0.0.7", "--login proxy"),
        ("--login proxy --proxy gateway", "IP address"),
        ("--login proxy --proxy 0.0.0.0/0", "anyone could"),
    ],
)
def test_options_that_would_let_the_wrong_people_in_are_refused(cli, options, words):
    assert words in cli(options, 2)


def test_the_dashboard_stays_on_loopback_and_silent_whatever_streamlit_is_set_to(monkeypatch):
    commands = []
    monkeypatch.setattr("os.execv", lambda *_: None)
    monkeypatch.setattr("subprocess.call", lambda command: commands.append(command) or 0)
    assert main([]) == 0
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(*commands)
