"""No model file or export holds a training row, or a value that only one row has."""

import io
import json
import zipfile

import numpy as np
import onnx
import pandas as pd
import pytest
from safetensors import numpy as safetensors
from scipy.spatial.distance import cdist

from pu_core.data.columns import typed
from pu_core.export.model_file import model_bytes
from pu_core.export.onnx_graph import onnx_bytes
from pu_core.features.table import TablePreprocessor
from pu_core.methods.registry import METHODS
from pu_core.scorers.kernel import centres_among, neighbourhoods
from tests.problems import blobs, quick

X, S, _ = blobs(150, columns=5)
PEOPLE = pd.DataFrame(X, columns=list("abcde")).assign(
    contact=[f"secret{n}@example.org" if n % 5 == 0 else "ab"[n % 2] for n in range(150)],
    note=[
        f"we had a long call on day {n % 7} with secret{chr(97 + n % 26)}{chr(97 + n // 26)}"
        for n in range(150)
    ],
)
CASES = [(name, {}) for name, method in METHODS.items() if not method.needs_loyalty]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("name", "settings"), [*CASES, ("pc-pul", {"final": "svm"})])
def test_no_method_keeps_a_row(name, settings):
    model = quick(name, prior=0.4, **settings).fit(PEOPLE, S).model_
    rows = model.preprocessor.transform(PEOPLE)
    archive = zipfile.ZipFile(io.BytesIO(model_bytes(model)))
    graph = onnx.load_from_string(onnx_bytes(model.scorer, rows.shape[1])).graph
    arrays = [
        *safetensors.load(archive.read("weights.safetensors")).values(),
        *map(onnx.numpy_helper.to_array, graph.initializer),
    ]
    matrices = [each for array in arrays if array.ndim == 2 for each in (array, array.T)]
    # By angle, since an export holds multiples; and in the five numbers, which training leaves as they are.
    for matrix in (each for each in matrices if each.shape[1] == rows.shape[1]):
        assert not (np.abs(1 - cdist(matrix[:, :5], rows[:, :5], "cosine")) > 1 - 1e-9).any()
    manifest = archive.read("manifest.json").decode()
    assert "secret" not in manifest
    assert not any(repr(value) in manifest for value in X.ravel().tolist())


@pytest.mark.parametrize(("n_rows", "copies"), [(1, 30), (9, 1), (9, 20), (35, 10), (3000, 1)])
def test_a_centre_is_never_a_row_however_few_or_repeated_they_are(n_rows, copies):
    rows = np.repeat(np.random.default_rng(1).normal(size=(n_rows, 20)).astype(np.float32), copies, axis=0)
    groups = neighbourhoods(rows, 0)
    members = rows[np.array(groups, dtype=int).ravel()]
    assert len(np.unique(members, axis=0)) == 10 * len(groups) == 10 * min(n_rows // 10, 200)
    assert cdist(centres_among(rows, 0), rows).min() > 0.5


@pytest.mark.parametrize("copies", [1, 10])
def test_among_many_categories_one_rows_own_is_not_kept(copies):
    codes = [f"secret{n}" if n % 3 == 0 else f"z{n % 200}" for n in range(1200)]
    table = pd.concat([pd.DataFrame({"code": pd.Categorical(codes), "x": np.arange(1200.0)})] * copies)
    model = quick("biased", model="linear").fit(table, table["x"] % 7 == 0).model_
    assert len(model.preprocessor.columns[0].rates) == 200
    assert "secret" not in json.dumps(model.preprocessor.to_json())


def test_a_column_of_nothing_but_names_and_the_largest_float_can_be_prepared():
    table = typed(pd.DataFrame({"name": ["ann", "bo", "cy"], "x": [1, 2, np.finfo(float).max]}))
    preprocessor = TablePreprocessor.fit(table)
    assert preprocessor.columns[0].values == [""]
    assert np.isfinite(preprocessor.transform(table)).all()
