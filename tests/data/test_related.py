"""Tables of events, summarised up to a cut-off."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pu_core.cli import main
from pu_core.data.related.events import RelatedTable
from pu_core.data.related.recipe import PositiveEvent
from pu_core.data.related.relating import MainTable
from pu_core.runs.results import Results
from tests.problems import customers, orders_of

COLUMNS = ["id", "day", "spent", "item"]
PEOPLE = pd.DataFrame(
    {"id": ["a", "b", "c"], "since": ["2026-01-01", "2025-12-01", "2026-01-01"]}, dtype="str"
)
EVENTS = [
    ("a", "2025-12-31", "10", "Tea"),
    ("A", "2025-12-02", "20", "tea "),
    ("a", "2025-10-10", "", "Coffee"),
    ("a", "2025-01-01", "30", "Coffee"),
    ("b", "2025-11-01", "5", "Tea"),
    ("b", "2025-12-01", "7", "Tea"),
    ("b", "2026-01-01", "99", "Cake"),
    ("z", "2025-12-01", "1", "Tea"),
]


def related(events, cutoff="2026-01-01", **options):
    rows = pd.DataFrame(events, columns=COLUMNS, dtype="str")
    return MainTable(PEOPLE, "id", cutoff).learn(RelatedTable("orders", [rows[:3], rows[3:]]), **options)


def test_summaries_match_a_calculation_by_hand():
    made = related(EVENTS, positive_event=PositiveEvent("ITEM", ("cake",)))
    expected = {
        "days since the last event": [1, 31, np.nan],
        "days since the first event": [365, 61, np.nan],
        "events in the last 30 days": [2, 0, 0],
        "events in the last 90 days": [3, 2, 0],
        "events overall": [4, 2, 0],
        "spent in the last 30 days": [30, 0, 0],
        "average spent overall": [20, 6, np.nan],
        "different item values overall": [2, 1, 0],
        "share of item “tea” overall": [0.5, 1, np.nan],
    }
    pd.testing.assert_frame_equal(made.features[list(expected)], pd.DataFrame(expected, dtype=float))
    assert made.positives.tolist() == [False, True, False]
    assert (
        "6 events before the cut-off are summarised; left out are 1 at or after it, 1 of unknown IDs"
        in made.report
    )
    assert related(EVENTS, "since").features["events overall"].tolist() == [4, 1, 0]


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(
            st.sampled_from("abc"),
            st.sampled_from([0, 1, 86_400, 10**7]),
            st.text("19x", max_size=3),
            st.text("xy", max_size=2),
        )
    ),
    st.sampled_from(["2026-01-01", "since"]),
    st.randoms(use_true_random=False),
)
def test_nothing_at_or_after_the_cutoff_reaches_a_feature(later, cutoff, random):
    ends = pd.to_datetime(
        PEOPLE.set_index("id")["since"] if cutoff == "since" else pd.Series(cutoff, [*"abc"])
    )
    events = EVENTS + [
        (who, str(ends[who] + pd.Timedelta(seconds=delay)), *rest) for who, delay, *rest in later
    ]
    random.shuffle(events)
    with_later, without = related(events, cutoff), related(EVENTS, cutoff)
    pd.testing.assert_frame_equal(with_later.features, without.features)
    assert with_later.recipe == without.recipe


def test_each_row_of_one_id_has_its_own_cutoff():
    people = pd.DataFrame(
        {"id": ["b", "b", "a"], "since": ["2025-12-01", "2026-01-01", "2026-01-01"]}, dtype="str"
    )
    orders = RelatedTable("orders", [pd.DataFrame(EVENTS, columns=COLUMNS, dtype="str")])
    assert MainTable(people, "id", "since").learn(orders).features["events overall"].tolist() == [1, 2, 4]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = customers(400)[["customer_id", "bought", "truth"]]
    table.to_csv("people.csv", index=False)
    orders_of(table).to_csv("orders.csv", index=False)

    def command(line):
        quick = " --method biased --set model=linear --prior 0.4 --out m.pumodel" * line.startswith("train")
        code, printed = main((line + quick).split()), capsys.readouterr()
        return code, printed.out + printed.err

    return command


def test_a_model_keeps_its_recipe_and_scores_raw_events(run, storage):
    customers(400)[["customer_id", "region"]].to_csv("homes.csv", index=False)
    tables = "--events orders.csv --events homes.csv"
    assert (
        run(
            f"train people.csv --label bought {tables} --events-time day --cutoff 2026-01-01 "
            "--save-spec s.json"
        )[0]
        == 0
    )
    results = Results(storage, storage.runs()[0])
    assert results.outcome.metrics["true_auc"] > 0.95
    assert {"region", "orders: spent in the last 30 days"} <= set(results.model.columns)

    orders = pd.read_csv("orders.csv", dtype=str).sample(frac=1, random_state=0).rename(columns=str.upper)
    orders.assign(SPENT=orders["SPENT"].str.replace(".", ",")).to_csv("new.csv", index=False, sep=";")
    score = "score m.pumodel people.csv --out s.csv --events homes.csv --events new.csv --reasons 1"
    assert run(f"{score} --cutoff 2026-01-01")[0] == 0
    scored = pd.read_csv("s.csv")
    np.testing.assert_allclose(scored["score"], results.rows["score"], atol=1e-6)
    assert scored["reason 1"].str.startswith("orders: ").any()
    assert run(f"{score} --cutoff 2025-06-01")[0] == 0
    assert not np.allclose(pd.read_csv("s.csv")["score"], scored["score"], atol=0.01)
    assert "Choose a cut-off" in run(score)[1]
    assert "(--events)" in run("score m.pumodel people.csv --out s.csv")[1]
    assert (
        "trained on 400"
        in run(f"evaluate m.pumodel --on people.csv --truth truth {tables} --cutoff 2026-01-01")[1]
    )

    orders.assign(ITEM="Cake").to_csv("new.csv", index=False)
    assert (
        run("train people.csv --spec s.json --events new.csv --events homes.csv --cutoff 2026-02-01")[0] == 0
    )
    assert Results(storage, storage.runs()[0]).model.columns == results.model.columns


def test_the_positives_can_come_from_the_events(run, storage):
    pd.read_csv("people.csv", dtype=str)[["customer_id"]].to_csv("ids.csv", index=False)
    assert run("train ids.csv --events orders.csv --cutoff 2026-01-01 --positive-event item=tea")[0] == 0
    late = pd.read_csv("orders.csv").query("day >= '2026-01-01' and item == 'Tea'")
    assert np.flatnonzero(Results(storage, storage.runs()[0]).labels.labeled).tolist() == sorted(
        set(late["customer_id"])
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--cutoff bought_on", "That is a leak"),
        ("--cutoff bought_or_today", "That is a leak"),
        ("--cutoff soon", "no date and no column"),
        ("--cutoff 2020-01-01", "no event before the cut-off"),
        ("--cutoff 2026-01-01 --events-id item", "No ID in"),
        ("--cutoff 2026-01-01 --events-time item", "holds no dates"),
        ("", "Choose a cut-off"),
    ],
)
def test_what_cannot_be_summarised_is_refused(run, options, cause):
    table = pd.read_csv("people.csv", dtype=str)
    days = pd.Series(pd.date_range("2025-06-01", periods=400, freq="12h").date).where(table["bought"] == "1")
    table.assign(bought_on=days, bought_or_today=days.fillna("2026-02-01")).to_csv("people.csv", index=False)
    code, printed = run(f"train people.csv --label bought --events orders.csv {options}")
    assert code == 2
    assert cause in printed
