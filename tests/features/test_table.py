import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pu_core import InputError
from pu_core.data.columns import typed
from pu_core.features.table import TableFeatures

TABLE = pd.DataFrame({"Net income": [10.0, 20.0, None, 1e9], "region": ["a", "b", "a", None]})
FEATURES = TableFeatures.fit(typed(TABLE))
number = st.floats(-1e12, 1e12)


@given(st.lists(number, min_size=1, max_size=30), st.lists(number, min_size=2, max_size=30))
def test_numbers_keep_their_order_within_bounds(seen, new):
    prepared = TableFeatures.fit(pd.DataFrame({"x": seen})).transform(pd.DataFrame({"x": sorted(new)}))[:, 0]
    assert (np.diff(prepared) >= 0).all()
    assert np.abs(prepared).max() < 3.4


def test_gaps_and_categories_get_indicators():
    assert FEATURES.transform(TABLE)[:, 1:].tolist() == [
        [0, 1, 0, 0],
        [0, 0, 0, 1],
        [1, 1, 0, 0],
        [0, 0, 1, 0],
    ]


def test_columns_are_matched_by_name_and_values_by_meaning():
    other = pd.DataFrame({"x": 1, "REGION": [" A", "b", "a", "N/A"], "net_income": ["10", "20.0", "", "1e9"]})
    np.testing.assert_array_equal(FEATURES.transform(other), FEATURES.transform(TABLE))
    assert FEATURES.surprises(other) == []


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match='lacks 1 column that the model needs: "region"'):
        FEATURES.transform(TABLE.rename(columns={"region": "area"}))


def test_unusable_cells_are_reported():
    first, second = FEATURES.surprises(pd.DataFrame({"Net income": ["12", "ask"], "region": ["a", "z"]}))
    assert '"ask"' in first
    assert '"z"' in second


def test_json_round_trip():
    assert TableFeatures.from_json(json.loads(json.dumps(FEATURES.to_json()))) == FEATURES
