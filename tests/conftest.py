import gc
import os
import shutil
import sys

import pytest
import streamlit as st
from hypothesis import settings
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from pu_core.cli import main
from pu_core.execution import queue
from pu_core.locations import dashboard_folder
from pu_core.runs.storage import Storage
from pu_core.studio.workspace import Workspace
from tests.waiting import PATIENCE_SECONDS

# Tests run side by side, on small data, where more threads only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare the garbage collector thousands of test items, and the libraries, on each of its rounds."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _own_workspace(tmp_path, monkeypatch):
    """No test may reach the user's workspace, or leave a worker standing by."""
    monkeypatch.setenv("PU_STUDIO_HOME", str(tmp_path / "workspace"))
    yield
    queue.rest(Storage(tmp_path / "workspace"))


@pytest.fixture(autouse=True)
def _no_run_goes_silent(monkeypatch):
    """On a busy machine a heartbeat can be late. A test that needs a silent one sets its time back."""
    monkeypatch.setattr("pu_core.runs.folder.SILENCE_SECONDS", 10**6)


@pytest.fixture
def studio():
    return Workspace()


@pytest.fixture
def storage(studio):
    return studio.storage


@pytest.fixture
def visit(monkeypatch, tmp_path):
    """Open a page in a new session. Runs stay queued, since no worker starts."""
    monkeypatch.setattr(queue, "wake", lambda _: None)
    # Streamlit makes the page the main module, which any process that a later test spawns would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    # As under st.App; otherwise AppTest would run a page without the shell.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    # Each session would search every installed package for components. Ours are not packaged so.
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)
    st.cache_resource.clear()
    st.config.set_option("server.address", "127.0.0.1")
    # AppTest renders nothing for a file that declares an st.App, so it gets a script that calls main().
    script = tmp_path / "shell.py"
    script.write_text("import app\napp.main()\n")
    shutil.copytree(dashboard_folder() / "pages", tmp_path / "pages", ignore=lambda *_: ["components"])

    def opened(page=None, **address):
        app = AppTest.from_file(str(script), default_timeout=PATIENCE_SECONDS).run()
        app.query_params.update(address)
        if page:
            app.switch_page(f"pages/{page}.py").run()
        assert not app.exception
        return app

    return opened


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in a folder of its own, and return what it printed on both streams."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        code = main(line.split())
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed.out + printed.err

    return call
