import subprocess
import sys

import pytest

import pu_core

HEAVY = {"numba", "torch", "xgboost", "plotly", "transformers", "streamlit", "huggingface_hub"}
FIT = (
    "import pu_core, numpy as np; X = np.random.default_rng(0).normal(size=(80, 2));"
    "pu_core.make_classifier({}).fit(X, X[:, 0] > 0.5).predict(X)"
)


def loaded_by(code):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_the_public_names_load_no_heavy_library():
    assert not HEAVY & loaded_by("from pu_core import *; list_methods()")


def test_the_commands_load_no_heavy_library():
    assert not HEAVY & loaded_by("import pu_core.cli.runs, pu_core.cli.models")


def test_a_workspace_opens_without_pandas():
    assert "pandas" not in loaded_by("import pu_core; pu_core.Workspace().recent()")


def test_trees_never_load_torch():
    assert HEAVY & loaded_by(FIT.format("'elkan-noto', rounds=10")) == {"xgboost"}


def test_a_network_trains_with_only_the_basic_libraries():
    absent = [*HEAVY - {"torch"}, "pyarrow", "clevercsv", "chardet", "platformdirs", "filelock", "pydantic"]
    blocked = f"""
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in {absent}:
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent())
"""
    assert "torch" in loaded_by(blocked + FIT.format("'policy-weighter', epochs=1, warmup_epochs=1"))


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="nothing"):
        pu_core.nothing  # noqa: B018


SPY = """
import os, sys
for name in [name for name in os.environ if "TELEMETRY" in name or "USAGE_STATS" in name]:
    del os.environ[name]
class Spy:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.meta_path.insert(0, Spy())
"""


@pytest.mark.parametrize(
    "start",
    [
        "import pu_core, onnxruntime, huggingface_hub.constants as hub; assert hub.HF_HUB_DISABLE_TELEMETRY",
        f"sys.path.append({pu_core.__path__[0]!r}); import preparing.scoring",
    ],
    ids=["the package", "an export"],
)
def test_telemetry_is_off_before_a_library_loads(start):
    assert "onnxruntime" in loaded_by(SPY + start)
