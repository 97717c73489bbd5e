"""`fit` and a run are one pipeline."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import pu_core
from pu_core import InputError
from pu_core.cli import main
from pu_core.data.columns import typed
from pu_core.data.labels import Labels
from pu_core.data.splitter import Splitter
from pu_core.evaluation.metrics import auc
from pu_core.export.model_file import model_bytes, read_model
from pu_core.methods.registry import METHODS
from pu_core.runs.folder import State
from pu_core.runs.results import Results
from pu_core.training.pipeline import TrainingData, train
from tests.problems import blobs, circles, customers, finished_run, quick, readers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROLES = ["customer_id", "id", "bought", "card", "truth"]


def shop():
    """With columns that are not in the order of their names, and some duplicates."""
    table = customers(400)
    copies = table.head(30).assign(customer_id=lambda rows: "c" + rows["customer_id"])
    return pd.concat([table, copies], ignore_index=True)


def run_and_fit(storage, table, name, data=None, links=None, prior=None, **arguments):
    run = finished_run(storage, table, name, data=data, edges=links, seed=3, prior=prior)
    assert run.state() == State.FINISHED, run.failure()
    results = Results(storage, run)
    X = table.drop(columns=ROLES, errors="ignore")
    classifier = quick(name, random_state=3, prior=prior).fit(X, table["bought"], **arguments)
    scores = classifier.predict_proba(X, arguments.get("edges"))[:, 1]
    np.testing.assert_allclose(results.rows["score"], scores, atol=1e-9)
    return results, classifier


@pytest.mark.parametrize("name", [n for n, m in METHODS.items() if not (m.needs_truth or m.needs_loyalty)])
def test_fit_and_a_run_give_the_same_model(storage, name):
    # Estimating the prior is the same code for all, and takes most of the time.
    prior = None if name in ("auto", "nnpu", "elkan-noto", "tedn", "vpu", "pc-pul") else 0.45
    results, classifier = run_and_fit(storage, shop(), name, prior=prior)
    if classifier.prior_ is not None:
        assert results.model.origin["prior"] == results.outcome.prior == pytest.approx(classifier.prior_)


@pytest.mark.parametrize("name", ["auto", "double-pu", "nnpu"])
def test_they_agree_in_double_pu(storage, name):
    table = readers()
    results, classifier = run_and_fit(storage, table, name, loyal=table["card"])
    assert results.outcome.loyal_prior == pytest.approx(classifier.loyal_prior_)


@pytest.mark.parametrize("name", ["auto", "nnpu"])
def test_they_agree_with_groups_time_and_edges(storage, name):
    table = shop().assign(shop=lambda rows: rows.index % 17, day=lambda rows: rows.index * 7 % 90)
    run_and_fit(storage, table, name, {"time": "day"}, time=table["day"])
    run_and_fit(storage, table, name, {"group": "shop"}, groups=table["shop"])
    nodes, links = circles()
    run_and_fit(storage, nodes, name, links=links, edges=links.map(lambda node: int(node[1:])))


def test_the_manifest_records_the_prior_that_calibrated_the_model(storage):
    results = Results(storage, finished_run(storage, customers(1500), "auto"))
    # Out-of-fold chances add up to the prior that calibrated them.
    assert results.rows["unseen_score"].mean() == pytest.approx(results.model.origin["prior"], abs=0.005)


def test_fit_warns_of_few_positives():
    X, s, _ = blobs(100)
    with pytest.warns(UserWarning, match=f"only {s.sum()} known positives"):
        quick("biased").fit(X, s)
    with warnings.catch_warnings(action="error"):
        quick("biased").fit(*blobs(600)[:2])


def by_group(n_groups=120, size=6, seed=0):
    """Labels that belong to groups, and columns that tell a row's group and nothing else."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(n_groups), size)
    X = pd.DataFrame(
        {
            "account": [f"a{group}" for group in groups],
            "note": [f"w{group} wrote to us {row}" for row, group in enumerate(groups)],
            "level": rng.normal(size=n_groups)[groups] + 1e-6 * rng.normal(size=len(groups)),
        }
    )
    return X, (rng.random(n_groups) < 0.3)[groups], groups


@pytest.mark.parametrize("argument", ["groups", "time"])
@pytest.mark.parametrize("name", METHODS)
def test_every_fold_and_held_out_part_follows_groups_and_time(name, argument, monkeypatch):
    X, s, groups = by_group()
    folds, holdout, divided = Splitter.folds, Splitter.holdout, []

    def check(splitter, parts):
        keys = splitter.groups if argument == "groups" else splitter.times
        assert splitter.column == argument
        assert (pd.Series(parts).groupby(keys).nunique() == 1).all()
        assert argument == "groups" or (np.diff(parts[np.argsort(keys)]) >= 0).all()
        divided.append(parts)
        return parts

    def checked_holdout(splitter, labeled, seed):
        kept, held = holdout(splitter, labeled, seed)
        check(splitter, np.isin(np.arange(len(labeled)), held) * 1)
        return kept, held

    monkeypatch.setattr(Splitter, "folds", lambda self, *given: check(self, folds(self, *given)))
    monkeypatch.setattr(Splitter, "holdout", checked_holdout)
    # Every method estimates its prior by the same code, so three of them stand for all.
    prior = {"auto": {}, "nnpu": {}, "upu": {"prior_estimator": "tice"}}.get(name, {"prior": 0.6})
    quick(name, **prior).fit(X, s, features=["account"], **{argument: groups})
    assert len(divided) >= 2  # the category's encoding and the text's, at least


def test_with_groups_out_of_fold_scores_cannot_recognise_a_row_by_its_group():
    X, s, groups = by_group()

    def out_of_fold_auc(splitter):
        data = TrainingData(typed(X), Labels.plain(s, "single-sample"))
        return auc(train(quick("auto"), data, splitter, 0).out_of_fold_scores, s)

    assert out_of_fold_auc(Splitter()) > 0.95
    assert out_of_fold_auc(Splitter.of(pd.Series(groups, name="account"), None, None)) < 0.65


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": [1, 2]}, "groups has the shape"),
        ({"groups": ["one"] * 100}, 'Splitting by "groups" leaves'),
        ({"time": ["early", "late"] * 50}, "dates or numbers"),
    ],
)
def test_groups_and_times_that_cannot_be_followed_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        quick("auto").fit(*blobs(100)[:2], **arguments)


def test_time_may_be_dates_in_any_container():
    X, s, _ = blobs(200)
    days = pd.date_range("2026-01-01", periods=200)
    expected = quick("biased").fit(X, s, time=np.arange(200)).predict_proba(X)
    for time in (days, days.tz_localize("UTC"), list(days.strftime("%d %b %Y")), days.to_series()):
        np.testing.assert_array_equal(quick("biased").fit(X, s, time=time).predict_proba(X), expected)


def test_the_order_of_the_columns_changes_no_score_and_an_array_follows_the_order_of_training():
    table = customers()
    X = table[["visits", "region", "spend"]]
    classifier = quick("biased").fit(X, table["bought"])
    expected = quick("biased").fit(X.iloc[:, ::-1], table["bought"]).predict_proba(X)
    np.testing.assert_array_equal(classifier.predict_proba(X.to_numpy()), expected)
    restored = read_model(model_bytes(classifier.model_), "model")
    np.testing.assert_array_equal(restored.predict_proba(X.to_numpy()), expected)


@pytest.mark.parametrize("name", METHODS)
def test_set_params_gives_what_make_classifier_gives(name):
    declared = METHODS[name].settings
    for key, value in [(each.name, choice) for each in declared.values() for choice in each.choices]:
        expected = pu_core.make_classifier(name, **{key: value}).get_params()
        classifier = clone(pu_core.make_classifier(name)).set_params(**{key: value})
        assert classifier.get_params() == expected
        default = pu_core.make_classifier(name).get_params()
        assert classifier.set_params(**{key: default[key]}).get_params() == default


def test_a_chosen_setting_outlasts_a_preset_even_if_it_equals_the_default():
    chosen = pu_core.make_classifier("nnpu", epochs=60, batch_size=32)
    paper = clone(chosen).set_params(network="paper")
    assert (paper.epochs, paper.batch_size, paper.learning_rate) == (60, 32, 1e-5)


def test_a_grid_search_winner_is_saved_and_scores_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = customers()
    X = table[["spend", "visits", "region"]]
    search = GridSearchCV(quick("elkan-noto", prior=0.4), {"depth": np.array([2, 3])}, cv=2)
    search.fit(X, table["bought"])
    with pytest.raises(InputError, match="best_estimator_"):
        pu_core.save_model(search, "m.pumodel")
    with pytest.raises(InputError, match="not fitted"):
        pu_core.save_model(quick("auto"), "m.pumodel")
    pu_core.save_model(search.best_estimator_, "m.pumodel")
    table.to_csv("shop.csv", index=False)
    assert main(["score", "m.pumodel", "shop.csv", "--out", "scores.csv"]) == 0
    np.testing.assert_allclose(pd.read_csv("scores.csv")["score"], search.predict_proba(X)[:, 1], atol=1e-9)
    origin = pu_core.load_model("m.pumodel").origin
    assert (origin["method"], origin["prior"], origin["prior_source"]) == ("elkan-noto", 0.4, "given")


def test_help_gives_each_methods_paper_and_settings():
    for name, method in METHODS.items():
        text = pu_core.make_classifier(name).__doc__
        assert method.paper in text
        assert all(f"\n{setting} : " in text for setting in method.settings)
