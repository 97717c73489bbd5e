import pandas as pd
import pytest

from pu_core.export.scoring import score_rows
from tests.problems import customers, quick

ROWS = customers()[["spend", "region"]].assign(
    at=pd.date_range("2026-01-01", periods=500, freq="7h").astype("str")
)


@pytest.fixture(scope="module")
def model():
    return quick("biased").fit(ROWS, customers()["bought"]).model_


def test_timestamps_that_lost_their_time_of_day_count_as_drift(model):
    assert score_rows(model, ROWS)[1] == []
    (warning,) = score_rows(model, ROWS.assign(at=ROWS["at"].str[:10]))[1]
    assert '"at (time of day)"' in warning


@pytest.mark.parametrize("name", list(ROWS))
def test_a_blank_column_is_reported_however_few_the_rows(model, name):
    assert score_rows(model, ROWS.head(5).assign(**{name: ""}))[1] == [
        f'"{name}" is blank in every row, unlike in training.'
    ]


def test_python_warns_of_cells_that_it_cannot_read(model):
    with pytest.warns(UserWarning, match='"spend", 500 cells held no number'):
        model.predict_proba(ROWS.assign(spend="twelve"))


def test_later_dates_are_no_drift_but_earlier_ones_are(model):
    def moved(days):
        return ROWS.assign(at=(pd.to_datetime(ROWS["at"]) + pd.Timedelta(days=days)).astype("str"))

    assert score_rows(model, moved(200))[1] == []
    assert '"at" are spread' in score_rows(model, moved(-2000))[1][0]
