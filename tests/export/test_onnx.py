import json
import shutil
import subprocess
import sys
from dataclasses import asdict, replace
from importlib import metadata

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from packaging.requirements import Requirement

from benchmarks import reasons as faithfulness
from pu_core import InputError
from pu_core.export import onnx_graph
from pu_core.export.model_file import model_bytes, read_model
from pu_core.export.onnx_folder import export_onnx
from pu_core.export.onnx_graph import onnx_bytes
from pu_core.features.encoder import ENGLISH_ENCODER
from pu_core.preparing import scoring as script
from tests.features.test_table import mixed
from tests.problems import blobs, circles, messages, quick, spec_for
from tests.shapes import bars, saved, skip_without_encoder, sorted_files, tiny_encoder, written

# With -S, Python knows no installed package. This gives it back the listed ones.
ONLY_THESE = """import runpy, sys
from importlib.machinery import PathFinder
class Listed:
    def find_spec(name, *_):
        return PathFinder.find_spec(name, [{folders}[name]]) if name in {folders} else None
sys.meta_path.append(Listed)
sys.argv[0] = "score.py"
runpy.run_path("score.py", run_name="__main__")"""


def with_only_its_requirements(folder, *arguments):
    """Run an export's script in a Python that has nothing but the listed packages and what they require."""
    folders, seen = {}, set()
    wanted = list(map(Requirement, (folder / "requirements.txt").read_text().split()))
    while wanted:
        package = metadata.distribution(wanted.pop().name)
        if package.name not in seen:
            seen.add(package.name)
            needs = map(Requirement, package.requires or [])
            wanted += [each for each in needs if not each.marker or each.marker.evaluate({"extra": ""})]
            folders |= {
                file.parts[0].partition(".")[0]: str(package.locate_file("")) for file in package.files
            }
    assert not folders.keys() & {"torch", "transformers", "sklearn", "pyarrow", "pu_core"}
    script = ONLY_THESE.format(folders=folders)
    subprocess.run([sys.executable, "-S", "-E", "-c", script, *arguments], cwd=folder, check=True)
    return pd.read_csv(folder / "out.csv")["score"]


def test_raw_rows_of_every_kind_score_alike_without_the_package(tmp_path):
    (table, truth), (new, _) = mixed(1500, 0), mixed(400, 1)
    table["spend"], new["spend"] = np.arange(1500) * 1.5, ["$1,200.50", "", "ask", "7"] * 100
    model = quick("auto").fit(table, truth & (np.arange(1500) % 2 == 0)).model_
    written(tmp_path, export_onnx(model)[0])
    new.iloc[:, ::-1].rename(columns=str.upper).to_csv(tmp_path / "new.csv", sep=";", index=False)
    scores = with_only_its_requirements(tmp_path, "new.csv", "out.csv")
    with pytest.warns(UserWarning, match="ask"):
        expected = model.predict_proba(new)[:, 1]
    np.testing.assert_allclose(scores, expected, atol=1e-5)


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


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A model of two numbers and a date, and its export's folder."""
    X, s, _ = blobs()
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(len(X)) % 50 + 100 * s, "D")
    table = pd.DataFrame({"a": 1000 + 200 * X[:, 0], "b": X[:, 1], "day": days})
    model = replace(quick("biased", model="linear").fit(table, s).model_, id_column="key")
    return model, written(tmp_path_factory.mktemp("export"), export_onnx(model)[0])


def scored_by(folder, data, out):
    script.main(folder, [str(data), str(out)])
    return pd.read_csv(out, dtype={"id": str})


NEW = b"key,a,b,day\n+447000000000,1,2,\n-5,2,3,\n+1 (555) 010-0000,3,4,\n+1+cmd,4,5,\n"


@pytest.mark.parametrize(
    ("out", "refusal"),
    [
        ("new.csv", "named twice"),
        ("sub/../new.csv", "named twice"),
        ("other.csv", "no file of scores"),
        ("notes.csv", "no file of scores"),
        ("photo.png", "no file of scores"),
        ("scores.xlsx", "writes CSV"),
    ],
)
def test_the_script_replaces_no_file_but_one_of_scores(exported, tmp_path, out, refusal):
    files = {
        "new.csv": NEW,
        "other.csv": NEW,
        "sub/a": b"",
        "notes.csv": b"id,score,predicted,my note\n1,0.5,1,call\n",
        "photo.png": saved(bars(1)[0][0]),
    }
    written(tmp_path, files)
    with pytest.raises(SystemExit, match=refusal):
        scored_by(exported[1], tmp_path / "new.csv", tmp_path / out)
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_the_script_replaces_its_own_scores_and_leaves_signed_ids_alone(exported, tmp_path):
    written(tmp_path, {"new.csv": NEW})
    for _ in range(2):
        ids = scored_by(exported[1], tmp_path / "new.csv", tmp_path / "out.csv")["id"]
    assert ids.tolist() == ["+447000000000", "-5", "+1 (555) 010-0000", "'+1+cmd"]


@pytest.mark.filterwarnings("always")
def test_the_script_reads_as_the_model_was_trained_and_skips_totals(exported, storage, tmp_path, capsys):
    data = replace(spec_for(storage).data, spellings=(("a", "thousands"), ("day", "day-first")))
    model = replace(exported[0], origin={"data": json.loads(json.dumps(asdict(data)))})
    new = b"key,a,b,day\nx,1.200,2,01/04/2026\ny,900,3,02/03/2026\nTotal,2.100,5,\n"
    written(tmp_path, {**export_onnx(model)[0], "new.csv": new})
    meant = pd.DataFrame({"a": [1200, 900], "b": [2, 3], "day": ["2026-04-01", "2026-03-02"]})
    scores = scored_by(tmp_path, tmp_path / "new.csv", tmp_path / "out.csv")["score"]
    np.testing.assert_allclose(scores, model.predict_proba(meant)[:, 1], rtol=1e-4)
    assert 'Skipped below the table: "Total"' in capsys.readouterr().err


@pytest.mark.filterwarnings("always")
def test_the_script_skips_what_is_no_image_and_keeps_the_models_scale(tmp_path, capsys):
    images, s, _ = bars(40, side=8)
    deep = images.astype(np.uint16) * 257
    model = quick("nnpu", prior=0.4, network="cnn", epochs=1).fit(deep, s).model_
    written(tmp_path, export_onnx(model)[0])
    dim = deep[0] // 20
    clutter = {"broken.png": b"x", "._dim.png": b"x", "__MACOSX/._dim.png": b"x", ".cache/a.png": saved(dim)}
    written(tmp_path / "new", {"dim.png": saved(dim), **clutter})
    scores = scored_by(tmp_path, tmp_path / "new", tmp_path / "out.csv")["score"]
    np.testing.assert_allclose(
        scores, model.predict_proba([np.round(dim / 257).astype(np.uint8)])[:, 1], 1e-5
    )
    told = "Warning: Skipped 2 files. ._dim.png: hidden; broken.png: damaged, or not an image.\n"
    assert capsys.readouterr().err == told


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
    other = replace(model.scorer, intercept=model.scorer.intercept + 0.01)
    monkeypatch.setattr(onnx_graph, "onnx_bytes", lambda _, width: onnx_bytes(other, width))
    with pytest.raises(InputError, match="not offered"):
        export_onnx(model)


def test_a_graph_model_scores_with_a_file_of_edges(tmp_path):
    (nodes, edges), (new, new_edges) = circles(), circles(200, seed=1)
    pairs = np.column_stack([edges[end].str[1:].astype(int) for end in edges])
    fitted = quick("biased").fit(nodes[list("abc")], nodes["bought"], edges=pairs)
    model = replace(fitted.model_, id_column="id")
    written(tmp_path, export_onnx(model)[0])
    new = new.sample(frac=1, random_state=0)
    new.to_csv(tmp_path / "new.csv", index=False)
    new_edges.to_csv(tmp_path / "edges.csv", index=False, sep=";")
    scores = with_only_its_requirements(tmp_path, "new.csv", "out.csv", "edges.csv")
    np.testing.assert_allclose(scores, model.predict_proba(new, new_edges)[:, 1], atol=1e-4)


def test_an_image_encoder_goes_into_the_export(tmp_path):
    images, s, _ = bars(60)
    deep = images.astype(np.uint16) * 257
    model = quick("auto", encoder=tiny_encoder(tmp_path / "encoder"), image_size=16).fit(deep, s).model_
    dim = images // 20
    expected = model.predict_proba(dim)[:, 1]
    written(tmp_path, export_onnx(model)[0])
    written(tmp_path / "new", sorted_files(dim.astype(np.uint16) * 257, np.zeros(60)))
    shutil.rmtree(tmp_path / "encoder")
    np.testing.assert_allclose(with_only_its_requirements(tmp_path, "new", "out.csv"), expected, atol=1e-3)


def test_a_text_encoder_goes_into_the_export_and_its_words_are_faithful(tmp_path):
    table, s, truth = messages(200)
    try:
        model = quick("auto", text_encoder=ENGLISH_ENCODER).fit(table, s).model_
    except InputError:
        skip_without_encoder()
    written(tmp_path, export_onnx(model)[0])
    new = pd.DataFrame({"key": range(4), "note": ["I want my money back", "", "Größe 42 😀", "box " * 400]})
    new.to_csv(tmp_path / "new.csv", index=False)
    scores = with_only_its_requirements(tmp_path, "new.csv", "out.csv")
    np.testing.assert_allclose(
        scores, read_model(model_bytes(model), "m").predict_proba(new)[:, 1], atol=1e-3
    )
    named, other = faithfulness.of_words(model, table[truth][:10])
    assert named > max(1, 3 * other)
