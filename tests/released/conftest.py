import json
import zipfile
from pathlib import Path

import pytest


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Work in the folder that the release 0.1.0 left: its workspace, its synthetic inputs and its outputs.

    Returns what that release said of them. The archive is never made again.
    """
    with zipfile.ZipFile(Path(__file__).parent / "workspace.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "expected" / "index.json").read_bytes())
