"""Driving the dashboard in headless Chromium, for the browser tests and the timings."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Locator, Page, Request, expect, sync_playwright

PATIENCE_SECONDS = 600  # it only ends a hang; on a busy machine, converting the image encoder takes minutes
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
    "--disable-gpu-compositing",  # an imitated GPU is slower than none
]
_servers: dict[str, subprocess.Popen[bytes]] = {}


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)


@contextmanager
def serving(home: Path, command: list[str] | None = None, port: int = 0) -> Iterator[str]:
    """Serve the workspace `home` from outside the checkout, by default on a free port. Give its address."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    command = [*(command or [sys.executable, "-m", "pu_core.cli", "--port"]), str(port)]
    environment = {**os.environ, "PU_STUDIO_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"}
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, cwd=home.parent, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            _servers[url] = server
            _wait_for_health(server, url)
            yield url
        finally:
            server.terminate()


def kill(url: str) -> None:
    """End a server that is `serving` without warning."""
    _servers[url].kill()
    _servers[url].wait()


def _wait_for_health(server: subprocess.Popen[bytes], url: str) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            with suppress(HTTPError):  # a log-in refuses even this
                direct.open(f"{url}/_stcore/health", timeout=5).close()
            return
        time.sleep(0.05)
    raise RuntimeError("the dashboard did not start")


@dataclass
class Tab:
    """A browser tab, worked as a user would. `faults` collects script errors and foreign requests."""

    page: Page
    faults: list[str] = field(default_factory=list)

    @classmethod
    def open(
        cls,
        browser: Browser,
        url: str,
        width: int = 1280,
        height: int = 900,
        faults: list[str] | None = None,
        **options: Any,
    ) -> "Tab":
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        tab = cls(page, [] if faults is None else faults)
        tab.page.set_default_timeout(1000 * PATIENCE_SECONDS)
        tab.page.on("pageerror", lambda error: tab.faults.append(str(error)))

        def note(request: Request) -> None:
            if re.match(f"https?://(?!{re.escape(urlsplit(url).netloc)}/)", request.url):
                tab.faults.append(f"request to {request.url}")

        tab.page.on("request", note)  # a route would switch the browser's cache off
        tab.page.goto(url)
        return tab

    def settle(self) -> None:
        self.page.wait_for_timeout(300)
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        if (crash := self.page.get_by_test_id("stException")).count():
            raise AssertionError(crash.first.inner_text())

    def see(self, text: str) -> None:
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def see_in_help(self, caption: str, text: str) -> None:
        line = self.page.get_by_test_id("stMarkdown").filter(has_text=caption).first
        for _ in range(30):  # a chart or a table that loads late moves the button from under the pointer
            self.page.mouse.move(0, 0)
            line.get_by_role("button", name="Help").hover()
            self.settle()
            self.page.wait_for_timeout(500)
            if self.page.get_by_text(text).locator("visible=true").count():
                return
        raise AssertionError(f"the help beside {caption} lacks {text}")

    def go(self, title: str) -> None:
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()
        expect(
            self.page.get_by_role("heading", name="PU Studio" if title == "Home" else title, exact=True)
        ).to_be_visible()
        self.settle()

    def button(self, text: str) -> Locator:
        return self.page.locator("button:visible").filter(has_text=text).first

    def click(self, text: str) -> None:
        self.button(text).click()
        self.settle()

    def double_click(self, text: str) -> None:
        """The second click comes once the page has answered the first, which is when it does harm."""
        button = self.button(text)
        button.click(trial=True)
        self.settle()  # or the button may move after it was measured
        box, mouse = button.bounding_box(), self.page.mouse
        assert box is not None
        mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        for count in (1, 2):
            mouse.down(click_count=count)
            mouse.up(click_count=count)
            self.settle()

    def reload(self) -> None:
        self.page.reload()
        expect(self.page.get_by_role("heading").first).to_be_visible()
        self.settle()

    def second_tab(self, **options: Any) -> "Tab":
        """Another tab at this address. Its faults count as this one's."""
        browser = self.page.context.browser
        assert browser is not None
        other = Tab.open(browser, self.page.url, faults=self.faults, **options)
        expect(other.page.get_by_role("heading").first).to_be_visible()
        other.settle()
        return other

    def choose(self, label: str, option: str) -> None:
        self.page.get_by_test_id("stSelectbox").filter(has_text=label).get_by_role("combobox").first.click()
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def fill(self, label: str, text: str) -> None:
        box = self.page.locator(f'input[aria-label^="{label}"]')
        box.fill(text)
        box.press("Enter")
        self.settle()

    def upload(self, path: Path | list[Path], label: str = "A table") -> None:
        self.page.get_by_test_id("stFileUploader").filter(has_text=label).locator(
            "input"
        ).first.set_input_files(path)

    def download(self, text: str, folder: Path) -> Path:
        with self.page.expect_download() as started:
            self.button(text).click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def shown_rows(self) -> list[int]:
        """Those on the review card, once it has any."""
        rows = self.page.locator('#rows[data-rows]:not([data-rows=""])').get_attribute("data-rows")
        return list(map(int, str(rows).split(",")))

    def judge(self, key: str) -> int:
        """Press a key on the card, and give the row that it was meant for."""
        row = self.shown_rows()[0]
        self.page.keyboard.press(key)
        return row

    def wait_until_stored(self) -> None:
        expect(self.page.locator("#deck")).to_have_attribute("data-unsent", "0")

    def wait_for_points(self, more_than: int = 0) -> int:
        """Wait until the first chart's first curve has more points than given, and count them."""
        script = """n => {
            const count = document.querySelector('.js-plotly-plot')?._fullData?.[0]?.x?.length;
            return count > n && count;
        }"""
        return int(self.page.wait_for_function(script, arg=more_than).json_value())
