import os

import pytest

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
