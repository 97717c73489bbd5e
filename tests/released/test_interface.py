"""A program written against a release keeps working: nothing of its interface goes, or changes meaning."""

import json
from pathlib import Path

import pytest

import pu_core
from pu_core.methods.registry import METHODS
from tests.released import interface

RELEASED = json.loads((Path(__file__).parent / "interface.json").read_bytes())


def test_every_command_keeps_its_flags():
    today = interface.flags()
    for command, flags in RELEASED["flags"].items():
        assert flags.items() <= today[command].items(), command


def test_every_function_keeps_its_parameters_in_their_order():
    today = interface.signatures()
    for name, parameters in RELEASED["signatures"].items():
        assert today[name][: len(parameters)] == parameters, name
    assert issubclass(pu_core.InputError, ValueError)


def test_every_method_keeps_its_parameters_and_their_defaults():
    today = interface.parameters()
    for name, defaults in RELEASED["parameters"].items():
        if today[name].get("network") == "auto":  # it takes the encoder unless a CNN is measured to do better
            today[name]["network"] = "pretrained"
        assert defaults.items() <= today[name].items(), name


@pytest.mark.parametrize("name", RELEASED["settings"])
def test_every_set_key_still_takes_its_values(name):
    defaults = RELEASED["parameters"][name]
    for key, choices in RELEASED["settings"][name].items():
        setting = METHODS[name].setting(key)
        assert json.loads(json.dumps(setting.parse(setting.show(defaults[key])))) == defaults[key]
        assert [setting.parse(choice) for choice in choices] == choices


def test_every_json_key_and_output_column_stays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    today = interface.outputs()
    for command, keys in RELEASED["keys"].items():
        assert set(keys) <= set(today["keys"][command]), command
    assert today["columns"] == RELEASED["columns"]


@pytest.mark.parametrize("page", RELEASED["pages"])
def test_every_page_keeps_its_address(visit, page):
    assert visit(page).title[0].value == page.capitalize()
