import shutil

import pytest
import streamlit as st
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from pu_core.locations import dashboard_folder
from pu_core.runs import queue


@pytest.fixture
def visit(monkeypatch, tmp_path):
    """Open a page in a new session. Runs stay queued, since no worker starts."""
    monkeypatch.setattr(queue, "wake", lambda _: None)
    # As under st.App; otherwise AppTest would run a page without the shell.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    st.cache_resource.clear()
    # AppTest renders nothing for a file that declares an st.App, so it gets a script that calls main().
    script = tmp_path / "shell.py"
    script.write_text("import app\napp.main()\n")
    shutil.copytree(dashboard_folder() / "pages", tmp_path / "pages", ignore=lambda *_: ["components"])

    def opened(page=None):
        app = AppTest.from_file(str(script), default_timeout=180).run()
        if page:
            app.switch_page(f"pages/{page}.py").run()
        assert not app.exception
        return app

    return opened
