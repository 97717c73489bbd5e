import io
import json
import pickle
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pu_core import InputError
from pu_core.export import model_file
from pu_core.export.model_file import model_bytes, read_model
from pu_core.export.score_file import csv_bytes
from tests.problems import blobs, quick


@pytest.fixture(scope="module")
def content():
    return model_bytes(quick("biased", model="linear").fit(*blobs()[:2]).model_)


def with_manifest(content, **changes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        new.writestr("manifest.json", json.dumps(json.loads(old.read("manifest.json")) | changes))
        new.writestr("weights.safetensors", old.read("weights.safetensors"))
    return buffer.getvalue()


@given(st.data())
def test_a_file_cut_short_is_called_damaged(content, data):
    with pytest.raises(InputError, match="damaged"):
        read_model(content[: data.draw(st.integers(0, len(content) - 1))], "m.pumodel")


def test_parts_that_do_not_fit_are_refused_on_load(content):
    one_column = {
        "kind": "table",
        "columns": [{"kind": "category", "name": "a", "values": ["x"], "complete": True}],
    }
    for changes in ({"features": one_column}, {"scorer": {"kind": "os.system"}}):
        with pytest.raises(InputError, match="damaged"):
            read_model(with_manifest(content, **changes), "m.pumodel")


def test_a_newer_or_oversized_model_says_so(content, monkeypatch):
    with pytest.raises(InputError, match="newer PU Studio"):
        read_model(with_manifest(content, format=99), "m.pumodel")
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="limit"):
        read_model(content, "m.pumodel")


def test_a_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    with pytest.raises(InputError, match="not a PU Studio model"):
        read_model(pickle.dumps(Trap()), "m.pumodel")
    assert not (tmp_path / "ran").exists()


def test_text_that_begins_like_a_formula_stays_text():
    table = pd.DataFrame({"=id": ["=1+1", "@x", "-12", "007"], "score": [-0.5, 0, 0, 1]})
    assert csv_bytes(table).decode().split() == ["'=id,score", "'=1+1,-0.5", "'@x,0.0", "-12,0.0", "007,1.0"]
    assert csv_bytes(pd.DataFrame({"id": ["+447000000000", "-1+1"]})) == b"id\n+447000000000\n'-1+1\n"
