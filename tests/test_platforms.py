"""What differs on Windows and macOS, with stand-ins for the system."""

import io
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

import start
from pu_core import InputError, files
from pu_core.cli import main
from pu_core.locations import PathAllowlist
from tests.problems import customers, finished_run


@pytest.mark.parametrize(
    ("card", "build", "said"),
    [
        ("NVIDIA GeForce RTX 4090, 8.9, 581.29", "cu130", "RTX 4090"),
        ("NVIDIA GeForce RTX 4090, 8.9, 560.35.03", "cu126", "cu126"),
        ("NVIDIA GeForce GTX 1080, 6.1, 581.29", "cu126", "GTX 1080"),
        ("NVIDIA GeForce RTX 5090, 12.0, 572.16", "", "needs driver 580"),
        ("Tesla K80, 3.7, 470.57", "", "too old"),
        ("", "", "No NVIDIA card"),
    ],
)
def test_the_build_of_torch_fits_the_card_and_its_driver(card, build, said):
    chosen, words = start.choose_build(card)
    assert chosen == build
    assert said in words


def test_a_cuda_build_that_cannot_be_had_gives_way_to_the_usual_one(tmp_path, monkeypatch, capsys):
    commands = []
    monkeypatch.setattr(start, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(start, "nvidia_card", lambda: "NVIDIA GeForce GTX 1080, 6.1, 581.29")
    monkeypatch.setattr(start.venv, "create", lambda *_, **__: None)
    monkeypatch.setattr(
        start.subprocess, "call", lambda command, **_: commands.append(command) or "--index-url" in command
    )
    monkeypatch.setattr(sys, "platform", "win32")
    start.install("requirements.txt")
    assert ["torch==2.14.1+cu126" in each for each in commands[:3]] == [False, True, False]
    assert (commands[3][3], commands[4][-1]) == ("uninstall", "xgboost==3.2.0")
    assert commands[0][-2:] == ["--upgrade", "pip"]
    assert ("tries again" in capsys.readouterr().out, list(tmp_path.glob("*.installed"))) == (True, [])


@pytest.mark.parametrize(
    ("system", "python", "machine", "said"),
    [
        ("linux", (3, 15), "x86_64", "3.11 to 3.14"),
        ("darwin", (3, 12), "x86_64", "Apple silicon"),
        ("darwin", (3, 12), "arm64", "macOS 14"),
        ("win32", (3, 12), "arm64", "x86-64"),
    ],
)
def test_a_system_without_wheels_is_told_so_before_pip_runs(monkeypatch, system, python, machine, said):
    monkeypatch.setattr(start, "sys", SimpleNamespace(platform=system, version_info=python))
    monkeypatch.setattr(start.platform, "machine", lambda: machine)
    monkeypatch.setattr(start.platform, "mac_ver", lambda: ("13.6",))
    monkeypatch.setattr(start.sysconfig, "get_platform", lambda: f"win-{machine}")
    assert said in start.unsupported()


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (99, b"old")])
def test_a_file_that_is_open_elsewhere_is_waited_for_and_then_named(tmp_path, monkeypatch, refusals, content):
    path, rename, attempts = tmp_path / "list.csv", Path.replace, iter(range(100))
    path.write_bytes(b"old")

    def as_on_windows(source, target):
        if next(attempts) < refusals:
            raise PermissionError
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    with pytest.raises(InputError, match="open in another program") if content == b"old" else nullcontext():
        files.write_bytes(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]


def test_a_stored_table_is_replaced_only_if_it_is_damaged(storage):
    table = customers().astype("str")
    path = storage.content.table_path(digest := storage.content.add_table(table))
    before = path.stat().st_ino
    storage.content.add_table(table)
    assert path.stat().st_ino == before
    path.write_bytes(b"damaged")
    storage.content.add_table(table)
    assert len(storage.content.table(digest)) == len(table)


def test_output_that_cannot_hold_a_letter_does_not_crash(storage, monkeypatch):
    finished_run(storage).rename("Łódź")
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["runs"]) == 0
    output.seek(0)
    assert "\\u0141ód" in output.read()


def test_a_visitors_network_path_is_refused_before_it_is_resolved(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.realpath", lambda *_, **__: pytest.fail("resolved"))
    with pytest.raises(InputError, match="reads only paths in"):
        PathAllowlist((tmp_path,)).checked(Path(r"\\example.invalid\share\data.csv"))
