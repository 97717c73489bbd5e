import os
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.dashboard import Tab, chromium, find_chromium, serving


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium or Chrome on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser, storage):
    """Home, in a new server. PU_STUDIO_TEST_COMMAND names an installed pu-studio to try instead."""
    installed = os.environ.get("PU_STUDIO_TEST_COMMAND")
    with serving(storage.root, installed and [installed, "--port"]) as url:
        opened = Tab.open(browser, url)
        opened.see("Or try a sample")
        yield opened
        opened.page.close()
    for run in storage.runs():
        run.cancel()
    assert opened.faults == []


class Server:
    def __init__(self, browser, storage, stack):
        self.browser, self.storage, self.stack, self.faults = browser, storage, stack, []
        self.url = stack.enter_context(serving(storage.root))

    def open(self, address):
        tab = Tab.open(self.browser, f"{self.url}/{address}", faults=self.faults)
        expect(tab.page.get_by_role("heading").first).to_be_visible()
        tab.settle()
        return tab

    def in_each_way(self, tab):
        """The same address in a second tab, after a reload, and after a restart."""
        yield (other := tab.second_tab())
        other.page.close()
        tab.reload()
        yield tab
        self.stack.close()
        self.stack.enter_context(serving(self.storage.root, port=urlsplit(self.url).port))
        tab.reload()
        yield tab


@pytest.fixture
def server(browser, storage):
    with ExitStack() as stack:
        yield (served := Server(browser, storage, stack))
        for context in browser.contexts:
            context.close()
    for run in storage.runs():
        run.cancel()
    assert served.faults == []
