import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.export import onnx_folder
from pu_core.export.onnx_folder import export_onnx
from pu_core.export.onnx_graph import onnx_bytes
from tests.features.test_table import mixed
from tests.problems import blobs, quick
from tests.shapes import bars, written

WITHOUT_THE_PACKAGE = """import runpy, sys
sys.modules.update(dict.fromkeys(["pu_core", "sklearn", "xgboost", "torch", "scipy"]))
sys.argv = ["score.py", "new.csv", "out.csv"]
runpy.run_path("score.py", run_name="__main__")"""


def test_raw_rows_of_every_kind_score_alike_without_the_package(tmp_path):
    (table, truth), (new, _) = mixed(1500, 0), mixed(400, 1)
    table["spend"], new["spend"] = np.arange(1500) * 1.5, ["$1,200.50", "", "ask", "7"] * 100
    model = quick("auto").fit(table, truth & (np.arange(1500) % 2 == 0)).model_
    written(tmp_path, export_onnx(model)[0])
    new.iloc[:, ::-1].rename(columns=str.upper).to_csv(tmp_path / "new.csv", sep=";", index=False)
    subprocess.run([sys.executable, "-c", WITHOUT_THE_PACKAGE], cwd=tmp_path, check=True)
    with pytest.warns(UserWarning, match="ask"):
        expected = model.predict_proba(new)[:, 1]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["score"], expected, atol=1e-5)


def test_the_script_keeps_ids_and_says_what_it_cannot_read(tmp_path):
    X, s, _ = blobs()
    model = quick("biased").fit(pd.DataFrame(X, columns=["a", "b"]), s).model_
    written(tmp_path, export_onnx(replace(model, id_column="key"))[0])

    def run(content):
        (tmp_path / "new.csv").write_text(content)
        child = subprocess.run(
            [sys.executable, "score.py", "new.csv", "out.csv"], cwd=tmp_path, capture_output=True, text=True
        )
        assert "Traceback" not in child.stderr
        return child.returncode, child.stderr

    assert "is no number" in run("key,a,b\n007,1,twelve\n=1,2,3\n")[1]
    assert pd.read_csv(tmp_path / "out.csv")["id"].tolist() == ["007", "'=1"]
    assert "whole number or a decimal" in run("a;b\n36.851;1\n")[1]
    assert run("a\n1\n") == (1, 'There is no column "b". Choose one of "a".\n')


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("nnpu", {"network": "resnet18", "epochs": 1, "batches_per_epoch": 1, "warmup_epochs": 0}),
        ("contrastive", {"network": "cnn", "epochs": 1}),
    ],
)
def test_convolutional_networks_export_with_their_pixels(name, settings):
    images, s, _ = bars(40, side=8)
    assert export_onnx(quick(name, prior=0.4, **settings).fit(images, s).model_)[1] < 1e-4


def test_the_case_control_rescaling_matches():
    X, s, _ = blobs(distance=2)
    model = quick("elkan-noto", sampling="case-control").fit(X, s).model_
    prepared = model.preprocessor.transform(X)
    (scores,) = onnxruntime.InferenceSession(onnx_bytes(model.scorer, 2)).run(None, {"prepared": prepared})
    np.testing.assert_allclose(scores, model.scorer.score(prepared), atol=1e-5)


def test_an_export_that_disagrees_is_not_offered(monkeypatch):
    model = quick("biased", model="linear").fit(*blobs()[:2]).model_
    monkeypatch.setattr(
        onnx_folder,
        "_preparing_source",
        lambda own=onnx_folder._preparing_source: own().replace("np.interp(", "2 * np.interp("),
    )
    with pytest.raises(InputError, match="not offered"):
        export_onnx(model)
