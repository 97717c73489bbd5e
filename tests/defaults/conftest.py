import pytest

from pu_core.cli import main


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
