"""The log-in, on real servers that listen on loopback."""

import json
import re
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

from oidc_provider_mock import run_server_in_thread

from benchmarks.dashboard import Tab, serving
from pu_core.review.log import VerdictLog
from tests.review.test_bias import TABLE, run_of

SOCKET = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
SOCKET["Sec-WebSocket-Key"] = "A" * 22 + "=="
REQUESTS = [
    *(("GET", path, {}) for path in ("/", "/review", "/favicon.png", "/_stcore/health", "/_stcore/metrics")),
    ("GET", "/_stcore/stream", SOCKET),
    ("PUT", "/_stcore/upload_file/a/b", {}),
    ("POST", "/card", {"X-PU-Studio-Card": "1"}),
]


def app(options):
    return [sys.executable, "-m", "pu_core.cli", *options.split(), "--port"]


def status(url, method, path, headers, body=None, source="127.0.0.1"):
    connection = HTTPConnection("127.0.0.1", urlsplit(url).port, source_address=(source, 0))
    connection.request(method, path, body, headers)
    return connection.getresponse().status


def is_closed(url, *paths, headers=None):
    requests = [*REQUESTS, *(("GET", path, {}) for path in paths)]
    return {status(url, method, path, own | (headers or {})) for method, path, own in requests} <= {401, 403}


def test_nothing_is_served_without_the_token(browser, studio, monkeypatch):
    monkeypatch.setenv("PU_STUDIO_TOKEN", "the-token")
    run = run_of(studio, TABLE[:600])
    with serving(studio.folder, app("--login token")) as url:
        tab = Tab.open(browser, f"{url}/review?run={run.id}&view=team")
        for token in ("another", "the-token"):
            tab.page.get_by_label("Token").fill(token)
            tab.page.keyboard.press("Enter")
            tab.see("That is not the token" if token == "another" else "Your name")
        tab.click("Find more")
        tab.judge("p")
        tab.wait_until_stored()
        tab.click("Your verdicts")
        with tab.page.expect_download() as started:
            tab.button("The verdicts").click()
        download = urlsplit(started.value.url).path
        assert status(url, "GET", download, {"Authorization": "Bearer the-token"}) == 200
        assert is_closed(url, download)
        tab.page.close()


def test_a_proxy_names_the_reviewer_and_whoever_deletes(browser, studio):
    run, user = run_of(studio, TABLE[:600]), {"X-Forwarded-User": "first", "X-Forwarded-For": "192.0.2.1"}
    with serving(studio.folder, app("--login proxy")) as url:
        assert is_closed(url)
        tab = Tab.open(browser, f"{url}/review?run={run.id}", extra_http_headers=user)
        tab.see("Reviewing as first")
        tab.judge("n")
        tab.wait_until_stored()
        tab.go("Data")
        tab.click("Delete")
        tab.click("Delete this data set")
        tab.see("Deleted by first")
        tab.page.close()
        if sys.platform == "linux":  # where all of 127/8 is this computer
            assert status(url, "GET", "/", user | {"X-Forwarded-For": "127.0.0.1"}, source="127.0.0.2") == 403
    assert VerdictLog.of(run.results.dataset).entries()["reviewer"].tolist() == ["first"]


def test_a_provider_lets_in_only_those_on_the_list(browser, studio, tmp_path, monkeypatch):
    run, command = run_of(studio, TABLE[:600]), app("--login oidc --allow-user @team.example")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    monkeypatch.setenv("NO_PROXY", "localhost,127.0.0.1")
    refused = subprocess.run([*command, str(port)], cwd=tmp_path, capture_output=True, text=True)
    assert (refused.returncode, "secrets.toml" in refused.stderr) == (2, True)
    with run_server_in_thread() as provider:
        settings = {
            "redirect_uri": f"http://127.0.0.1:{port}/oauth2callback",
            "server_metadata_url": f"http://localhost:{provider.server_port}/.well-known/openid-configuration",
            **dict.fromkeys(["cookie_secret", "client_id", "client_secret"], "only for this test" * 2),
        }
        (tmp_path / ".streamlit").mkdir()
        lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
        (tmp_path / ".streamlit" / "secrets.toml").write_text("\n".join(["[auth]", *lines]))
        with serving(studio.folder, command, port) as url:
            assert is_closed(url)
            assert is_closed(url, headers={"Cookie": '_streamlit_user={"is_logged_in": true}'})
            for name, words in (
                ("x@other.example", "not on the list"),
                ("x@team.example", "Logged in as x@team"),
            ):
                tab = Tab(browser.new_page())
                tab.page.route(re.compile("^https:"), lambda route: route.abort())  # the mock's style sheet
                tab.page.goto(url)
                tab.page.get_by_placeholder("sub").fill(name)
                tab.button("Authorize").click()
                tab.see(words)
                cookies = "; ".join(
                    f"{each['name']}={each['value']}" for each in tab.page.context.cookies(url)
                )
                assert is_closed(url, headers={"Cookie": cookies}) == ("other" in name)
            tab.page.goto(f"{url}/review?run={run.id}")
            tab.judge("p")
            tab.wait_until_stored()
            tab.page.close()
    assert VerdictLog.of(run.results.dataset).entries()["reviewer"].tolist() == ["x@team.example"]
