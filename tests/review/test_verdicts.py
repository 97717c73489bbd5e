from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.data.masking import LabelMasking
from pu_core.data.roles import IGNORE, VERDICT, profile_columns
from pu_core.execution.execute import execute
from pu_core.io.tables.reader import read_table
from pu_core.ranking.ranked import RankedRows
from pu_core.ranking.shortlist import Shortlist
from pu_core.reporting.lists import review_in_words
from pu_core.review.verdicts import read_verdicts, record, reviewed_table, verdicts_of
from pu_core.workspace.results import Results
from tests.problems import finished_run


@pytest.fixture
def results(workspace):
    return Results(workspace, finished_run(workspace))


def from_file(results, *rows):
    lines = [f"{int(RankedRows(results).ranking.iloc[place, 0])};{verdict}" for place, verdict in rows]
    return read_verdicts(
        results, read_table("\n".join(["Customer ID;Verdict ", *lines]).encode(), "done.csv")
    )


def test_the_next_run_knows_the_positives_and_lists_no_negative(results, workspace):
    top = RankedRows(results).ranking.index[:6]
    record(results, pd.Series("unsure", top))
    record(results, pd.Series(["positive"] * 3 + ["negative"] * 2, top[:5]))
    assert "3 positive, 2 negative, 1 unsure. Of the decided rows, 60%" in review_in_words(
        verdicts_of(results)
    )

    cells = reviewed_table(results)
    assert profile_columns(cells)[VERDICT].role == IGNORE
    data = replace(results.spec.data, table=workspace.add_table(cells))
    run = workspace.create_run(replace(results.spec, data=data), claimed=True)
    execute(workspace, run)
    again = Results(workspace, run)
    assert np.flatnonzero(again.rows["labeled"] & ~results.rows["labeled"]).tolist() == sorted(top[:3])
    assert set(RankedRows(again).ranking.index) - set(Shortlist(RankedRows(again), 1000).rows.index) == set(
        top[3:5]
    )


def test_verdicts_come_back_as_a_spreadsheet_saves_them(results):
    verdicts = from_file(results, (4, "YES"), (0, " Negative"), (1, ""), (2, "unsure"))
    rows = RankedRows(results).ranking.index
    assert verdicts.to_dict() == {rows[4]: "positive", rows[0]: "negative", rows[2]: "unsure"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([(0, "yes"), (1, "later")], '"later"'), ([(0, "yes"), (0, "no")], "different verdicts")],
)
def test_unclear_verdicts_are_refused(results, rows, cause):
    with pytest.raises(InputError, match=cause):
        from_file(results, *rows)


def test_verdicts_on_another_list_are_refused(results):
    with pytest.raises(InputError, match="x77"):
        read_verdicts(results, read_table(b"customer_id,verdict\nx77,yes\n", "done.csv"))


def test_benchmark_labels_cannot_be_reviewed(workspace):
    run = finished_run(workspace, data={"label": "truth", "truth": None, "hiding": LabelMasking(0.3)})
    with pytest.raises(InputError, match="every class is known"):
        record(Results(workspace, run), pd.Series("positive", [0]))
