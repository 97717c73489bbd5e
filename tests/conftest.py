import os

import pytest
from hypothesis import settings

from pu_core.runs import queue
from pu_core.runs.workspace import Workspace

# Tests run side by side, on small data, where more threads only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_workspace(tmp_path, monkeypatch):
    """No test may reach the user's workspace, or leave a worker standing by."""
    monkeypatch.setenv("PU_STUDIO_HOME", str(tmp_path / "workspace"))
    yield
    queue.rest(Workspace(tmp_path / "workspace"))


@pytest.fixture
def workspace():
    return Workspace.open()
