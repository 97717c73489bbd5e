"""The traps of an analyst's job, one by one.

That true classes and test rows reach neither training nor the choice of a step is in runs/test_execute.py,
and that comparisons share splits and a prior is in runs/test_comparison.py.
"""

import numpy as np
import pandas as pd
import pytest

import pu_core
from pu_core.data import roles
from pu_core.data.columns import typed
from pu_core.data.definition import Choices, DatasetDefinition
from pu_core.data.findings import check_data
from pu_core.data.splitter import Splitter
from pu_core.datasets.building import Build
from pu_core.evaluation.catalogue import metrics_for
from pu_core.evaluation.metrics import auc
from pu_core.features.table import TablePreprocessor
from pu_core.lists.shortlist import Shortlist
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from tests.problems import (
    built,
    customers,
    finished_run,
    report_of,
    spec_for,
    stored_dataset,
    stored_source,
    texts,
)

SHOP = customers(2000).assign(visits=lambda table: table["visits"] + table.index / 1e7)  # no two alike
KNOWN_ROWS, NOISE = SHOP["bought"] == 1, np.random.default_rng(1).random(2000)


def findings_of(storage, table, **data):
    spec = spec_for(storage, table, data=data).data
    return check_data(
        storage.content.dataset(spec), spec, roles.profile_columns(storage.content.table(spec.table))
    )


@pytest.mark.parametrize(
    "leak",
    [
        np.where(KNOWN_ROWS, "2026-03-14", ""),
        np.where(KNOWN_ROWS, np.nan, NOISE),
        np.where(KNOWN_ROWS & (NOISE < 0.2), NOISE, np.nan),
        np.where(KNOWN_ROWS, 1 + NOISE, 0),
        np.where(KNOWN_ROWS & (NOISE < 0.6), "charged back", "open"),
        KNOWN_ROWS + 0.25 * np.random.default_rng(2).normal(size=2000),
    ],
)
def test_a_leak_is_left_out_and_named(storage, leak):
    build = built(storage, stored_dataset(storage, SHOP.assign(leak=leak), label="bought"))
    assert list(build.spec.features) == ["region", "spend", "visits"]
    assert '"leak" is left out' in texts(build.findings)


@pytest.mark.parametrize(
    "honest", [SHOP["truth"] + 0.1 * NOISE, NOISE * SHOP["truth"].where(NOISE < 0.2).replace(0, np.nan)]
)
def test_a_column_that_only_tells_the_classes_apart_is_no_leak(storage, honest):
    build = built(storage, stored_dataset(storage, SHOP.assign(honest=honest), label="bought"))
    assert ("honest" in build.spec.features, build.findings) == (True, [])


def test_a_column_that_some_unlabeled_rows_fill_too_stays_and_can_be_left_out(storage):
    (finding,) = findings_of(storage, SHOP.assign(case=np.where(KNOWN_ROWS | (NOISE < 0.1), NOISE, np.nan)))
    assert '"case" may give the label away' in finding.notice.text
    assert finding.mend(Choices()).roles == {"case": roles.IGNORE}


def test_ids_and_row_order_are_left_out_but_unique_measurements_are_not(storage):
    table = SHOP.sort_values("bought").assign(line=np.arange(2000), weight=NOISE, shop="A")
    features = spec_for(storage, table).data.features
    assert list(features) == ["region", "spend", "visits", "weight"]
    forced = findings_of(storage, table, features=features | {"line": "number", "shop": "category"})
    assert [(finding.notice.text.split('"')[1], finding.remedy) for finding in forced] == [
        ("line", "Leave it out"),
        ("shop", "Leave it out"),
    ]


def test_duplicates_stay_on_one_side_or_can_be_dropped(storage):
    table = pd.concat([SHOP, SHOP.head(600).assign(bought=0)], ignore_index=True)
    parts = Results(storage, finished_run(storage, table)).rows["part"].to_numpy()
    assert (parts[:600] == parts[2000:]).all()
    assert (parts == "test").mean() == pytest.approx(0.2, abs=0.01)
    (finding,) = findings_of(storage, table[::-1])
    definition = DatasetDefinition(
        stored_source(storage, table[::-1]), choices=finding.mend(Choices("bought"))
    )
    kept = Build("shop", definition, storage.content).dataset.labels
    assert (len(kept), kept.n_labeled) == (2000, KNOWN_ROWS.sum())


def test_a_split_follows_a_group_or_time_or_says_why_it_cannot(storage):
    table = SHOP.assign(
        account=np.arange(2000) % 150, day=pd.Timestamp("2026") + pd.to_timedelta(NOISE * 99, "D")
    )
    by_group = Results(storage, finished_run(storage, table, data={"group": "account"})).rows["part"]
    assert by_group.groupby(table["account"]).nunique().max() == 1
    by_time = table["day"].groupby(
        Results(storage, finished_run(storage, table, data={"time": "day"})).rows["part"]
    )
    assert (
        by_time.max()["training"]
        <= by_time.min()["validation"]
        <= by_time.max()["validation"]
        <= by_time.min()["test"]
    )
    assert (
        'Splitting by "shop"'
        in finished_run(storage, table.assign(shop="A"), data={"group": "shop"}).failure().message
    )


@pytest.mark.parametrize(
    ("method", "options"), [("auto", {}), ("biased", {"cross_fit": True, "settings": {"depth": 8}})]
)
def test_a_row_is_ranked_without_its_own_label(storage, method, options):
    """Where labels are noise, a model that saw a row's label scores it by that label, and no other can."""
    table = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 6)))
        .add_prefix("x")
        .assign(bought=(NOISE[:1200] < 0.3) * 1)
    )
    results = Results(storage, finished_run(storage, table, method, **options))
    labeled = results.rows["labeled"].to_numpy()
    assert auc(results.rows["unseen_score"], labeled) < 0.55 < auc(results.rows["score"], labeled)
    assert "did not train on it" in Ranking(results).order_in_words()


def test_an_in_sample_ranking_says_so(storage):
    assert "trained on these rows" in Ranking(Results(storage, finished_run(storage))).order_in_words()


def test_preprocessing_is_fitted_on_training_rows_only(storage):
    rows = Results(storage, finished_run(storage, SHOP)).rows
    run = finished_run(
        storage, SHOP.assign(visits=SHOP["visits"].where(rows["part"] == "training", 1e6 + NOISE))
    )
    measured = pu_core.load_model(run.frame_path(run.outcome().best_step))
    assert max(measured.preprocessor.columns[-1].knots) < 100


def test_a_rate_learned_from_labels_does_not_hold_the_rows_own_label():
    inputs, labeled = typed(pd.DataFrame({"zip": [f"z{n % 700}" for n in range(2000)]})), NOISE < 0.3
    features, prepared = TablePreprocessor.fit(inputs).for_training(inputs, labeled, Splitter(), 0)
    assert auc(prepared[:, -1], labeled) < 0.55 < auc(features.transform(inputs)[:, -1], labeled)


def test_every_figure_says_its_basis_and_the_report_its_calibration(storage):
    results = Results(storage, finished_run(storage, SHOP, "nnpu"))
    assert [metric.label for metric in metrics_for(results.task) if not metric.needs_prior] == [
        "Recall",
        "Lift",
    ]
    assert [figure.notes[0] for figure in Shortlist(Ranking(results), 50).figures()] == [
        "Rests on the prior",
        "Seen on known positives",
        "Seen on known positives",
    ]
    assert b"not calibrated probabilities" in report_of(Shortlist(Ranking(results), 50))


def test_the_wrong_positive_value_draws_a_warning(storage):
    data = spec_for(storage, SHOP, data={"positive": "0", "truth": None}).data
    assert "Most rows are known positives" in texts(storage.content.dataset(data).warnings)


def test_a_german_customer_number_is_an_id(storage):
    numbers = 100_000 + np.random.default_rng(0).permutation(800_000)[:2000]
    assert spec_for(storage, SHOP.iloc[:, 1:].assign(Kundennummer=numbers)).data.id == "Kundennummer"
