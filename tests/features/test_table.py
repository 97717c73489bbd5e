import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pu_core import InputError
from pu_core.data.columns import typed
from pu_core.evaluation.metrics import auc
from pu_core.export.model_file import model_bytes, read_model
from pu_core.features.drift import DriftReport
from pu_core.features.fitting import fit_column
from pu_core.features.table import TablePreprocessor
from pu_core.preparing.columns import EncodedTextColumn, prepare
from tests.problems import messages, quick

TABLE = pd.DataFrame({"Net income": [10.0, 20.0, None, 1e9], "region": ["a", "b", "a", None]})
FEATURES = TablePreprocessor.fit(typed(pd.concat([TABLE, TABLE])))
number = st.floats(-1e12, 1e12)


@given(st.lists(number, min_size=1, max_size=30), st.lists(number, min_size=2, max_size=30))
def test_numbers_keep_their_order_within_bounds(seen, new):
    prepared = TablePreprocessor.fit(pd.DataFrame({"x": seen})).transform(pd.DataFrame({"x": sorted(new)}))[
        :, 0
    ]
    assert (np.diff(prepared) >= 0).all()
    assert np.abs(prepared).max() < 3.4


def test_gaps_and_categories_get_indicators():
    assert FEATURES.transform(TABLE)[:, 1:].tolist() == [
        [0, 1, 0, 0],
        [0, 0, 0, 1],
        [1, 1, 0, 0],
        [0, 0, 1, 0],
    ]


def surprises_in(rows):
    drift = DriftReport(FEATURES.columns)
    drift.add(FEATURES.select(rows), FEATURES.typed(rows))
    return drift.warnings()


def test_columns_are_matched_by_name_and_values_by_meaning():
    other = pd.DataFrame({"x": 1, "REGION": [" A", "b", "a", "N/A"], "net_income": ["10", "20.0", "", "1e9"]})
    np.testing.assert_array_equal(FEATURES.transform(other), FEATURES.transform(TABLE))
    assert surprises_in(other) == []


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match='lacks 1 column that the model needs: "region"'):
        FEATURES.transform(TABLE.rename(columns={"region": "area"}))


def test_unusable_cells_are_reported():
    first, second = surprises_in(pd.DataFrame({"Net income": ["12", "ask"], "region": ["a", "z"]}))
    assert '"ask"' in first
    assert '"z"' in second


def test_json_round_trip():
    assert TablePreprocessor.from_json(json.loads(json.dumps(FEATURES.to_json()))) == FEATURES


def mixed(n, seed):
    """Each column alone carries the class: by weekday, by one of 800 codes, or by a word."""
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.3
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        7 * rng.integers(90, size=n) + np.where(truth, 5, rng.integers(5, size=n)), "D"
    )
    codes = [f"z{code}" for code in 4 * rng.integers(200, size=n) + np.where(truth, 0, rng.integers(1, 4, n))]
    words = rng.choice(
        [f"w{letter}{other}" for letter in "abcdefghijklmnop" for other in "abcdefghij"], (n, 6)
    )
    notes = [
        " ".join([*row, f"{'prize' if kind else 'hello'}{chr(97 + n % 25)}"])
        for n, (row, kind) in enumerate(zip(words, truth, strict=True))
    ]
    return pd.DataFrame({"date": days.strftime("%d.%m.%Y"), "category": codes, "text": notes}), truth


@pytest.mark.parametrize("kind", ["date", "category", "text"])
def test_dates_many_categories_and_free_text_become_useful(kind):
    (table, truth), (new, new_truth) = mixed(6000, 0), mixed(1000, 1)
    model = quick("biased").fit(table[[kind]], truth & (np.arange(6000) % 2 == 0)).model_
    assert model.preprocessor.kinds == {kind: kind}
    assert auc(read_model(model_bytes(model), "m").predict_proba(new)[:, 1], new_truth) > 0.95


def test_beside_meaning_words_count_only_in_a_language_that_they_know():
    class Blind(EncodedTextColumn):
        def vectors(self, texts):
            return np.zeros((len(texts), 1))

    words = fit_column(typed(messages()[0])["note"])
    rows = pd.DataFrame({"note": ["the parcel came late 12", "Das Paket kam um 12:30", "包裹来晚了"]})
    own, *foreign = prepare([Blind("note", "", [0.0], [[1.0]], words=words)], rows)[:, 1:]
    np.testing.assert_allclose(own, prepare([words], rows)[0])
    np.testing.assert_allclose(foreign, [words.average()] * 2, rtol=1e-6)


def test_a_wide_table_has_fewer_knots_and_a_long_one_is_prepared_alike_in_parts():
    column = pd.Series(np.random.default_rng(0).normal(size=60_000), name="x")
    assert [len(fit_column(column, among).knots) for among in (200, 1000, 5000)] == [200, 40, 16]
    frame = column.to_frame()
    preprocessor = TablePreprocessor.fit(frame)
    np.testing.assert_array_equal(preprocessor.transform(frame)[-50:], preprocessor.transform(frame[-50:]))
