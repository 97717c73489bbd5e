"""The contract that every method in the registry meets, with each of its models."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import pu_core
from pu_core import InputError
from pu_core.evaluation.metrics import auc
from pu_core.export.model_file import model_bytes, read_model
from pu_core.methods.registry import METHODS
from tests.problems import blobs, customers, quick, quick_settings

pytestmark = pytest.mark.filterwarnings(
    "ignore:(SAR-EM is|This method is|Some unlabeled rows|The reliable|Fewer rows|No row qual):UserWarning"
)
every_method = pytest.mark.parametrize("name", METHODS)
every_model = pytest.mark.parametrize(
    ("name", "settings"),
    [
        pytest.param(name, {"model": model} if model else {}, id=f"{name}-{model}")
        for name, method in METHODS.items()
        for model in (method.settings["model"].choices if "model" in method.settings else [None])
    ],
)
# These two take the labels at face value, by design.
NAIVE = {"biased", "supervised"}


def scores_of(name, X, s, rows=None, **parameters):
    return (
        quick(name, **{"prior": 0.4, **parameters}).fit(X, s).predict_proba(X if rows is None else rows)[:, 1]
    )


@every_model
@pytest.mark.parametrize("sampling", ["single-sample", "case-control"])
def test_distant_blobs_are_separated_with_proper_probabilities(name, settings, sampling):
    n = 3000 if name == "pmpu" else 600  # its margin gives up the known positives that trees score lowest
    X, s, _ = blobs(n)
    if sampling == "case-control":
        X, s = np.vstack([X[s == 1], blobs(n, seed=2)[0]]), np.repeat([1, 0], [s.sum(), n])
    new, _, truth = blobs(seed=1)
    # In so short a run, a policy's decisions settle only at the end.
    longer = {"epochs": 20, "keep": "last"} if name.startswith("policy") else {}
    classifier = quick(name, prior=0.4, sampling=sampling, **longer, **settings).fit(X, s)
    probabilities = classifier.predict_proba(new)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert auc(probabilities[:, 1], truth) > 0.97
    assert name in NAIVE or (classifier.predict(new) == truth).mean() > 0.85


@every_method
def test_where_classes_overlap_and_labels_are_scarce_only_a_correction_finds_the_positives(name):
    """No row is labeled more often than one time in five, so a model of the labels flags nothing."""
    X, s, _ = blobs(2000, prior=0.5, frequency=0.2, distance=3)
    new, _, truth = blobs(4000, prior=0.5, distance=3, seed=1)
    longer = {"epochs": 20} if name.startswith("policy") else {}
    accuracy = (quick(name, prior=0.5, **longer).fit(X, s).predict(new) == truth).mean()
    assert accuracy < 0.55 if name in NAIVE else accuracy > 0.78


@pytest.mark.parametrize("name", ["auto", "nnpu", "upu", "pusb", "dist-pu", "double-pu", "elkan-noto"])
def test_a_method_that_takes_the_prior_follows_it_where_balancing_the_labels_would_not(name):
    """Known positives against as many unlabeled rows would flag about 60% here; the best rule flags 84%."""
    X, s, _ = blobs(3000, prior=0.8, frequency=0.2, distance=2)
    new, _, truth = blobs(4000, prior=0.8, distance=2, seed=1)
    longer = {"epochs": 30} if "epochs" in quick_settings(name) else {}
    classifier = quick(name, prior=0.8, **longer)
    if name == "dist-pu":  # with quick settings, its scores all run to 1 and stay there
        classifier = pu_core.make_classifier(name, prior=0.8, random_state=0)
    assert (quick("bagging").fit(X, s).predict(new) == truth).mean() < 0.82
    assert (classifier.fit(X, s).predict(new) == truth).mean() > 0.83


@every_model
def test_a_seed_fixes_the_scores_and_the_model_file_keeps_them(name, settings):
    table = customers()
    X, s = table[["spend", "visits", "region"]], table["bought"]
    first, second = (quick(name, prior=0.4, **settings).fit(X, s) for _ in range(2))
    restored = read_model(model_bytes(first.model_), "model")
    np.testing.assert_array_equal(second.predict_proba(X), first.predict_proba(X))
    np.testing.assert_array_equal(restored.predict_proba(X), first.predict_proba(X))


@every_method
def test_the_coding_of_the_label_does_not_matter(name):
    X, s, _ = blobs(200)
    expected = scores_of(name, X, s)
    for positive, other in [(1, -1), (True, False), ("Yes", ""), ("x", None)]:
        np.testing.assert_array_equal(scores_of(name, X, [positive if v else other for v in s]), expected)


@every_method
def test_three_label_values_raise_a_question(name):
    with pytest.raises(InputError, match="Which value"):
        quick(name).fit(blobs(90)[0], [1, 0, -1] * 30)


@every_method
@pytest.mark.parametrize(
    ("positives", "counts"),
    [(0, "0 known positives and 50 unlabeled"), (1, "1 known positive and 49"), (50, "and 0 unlabeled rows")],
)
def test_too_few_rows_of_a_kind_are_refused_with_the_counts(name, positives, counts):
    with pytest.raises(InputError, match=f"{counts}.*at least 4"):
        quick(name).fit(blobs(50)[0], (np.arange(50) < positives).astype(int))


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if not method.needs_truth])
def test_a_prior_below_the_labeled_share_names_the_lowest_possible(name):
    with pytest.raises(InputError, match=r"lowest possible value is 25% \(.*prior.0\.25\)"):
        quick(name, prior=0.1).fit(blobs(100)[0], np.arange(100) < 25)


@every_method
def test_units_do_not_change_the_ranking(name):
    X, s, _ = blobs(300, distance=2)
    np.testing.assert_allclose(scores_of(name, 1000 * X + 5000, s), scores_of(name, X, s), atol=1e-4)


@every_method
def test_the_container_does_not_matter(name):
    X, s, _ = blobs(200)
    index = np.random.default_rng(0).permutation(200)
    expected = scores_of(name, X, s)
    np.testing.assert_array_equal(scores_of(name, sparse.csr_matrix(X), s), expected)
    np.testing.assert_array_equal(scores_of(name, pd.DataFrame(X, index), pd.Series(s, index)), expected)


@every_method
def test_twelve_known_positives_train_with_every_seed(name):
    X, _, truth = blobs()
    for seed in range(8):
        s = np.isin(np.arange(600), np.random.default_rng(seed).choice(np.flatnonzero(truth), 12, False))
        scores = _tiny(name).set_params(random_state=seed).fit(X, s).predict_proba(X)
        assert ((scores >= 0) & (scores <= 1)).all()


@every_method
def test_clone_pipeline_and_grid_search(name):
    X, s, truth = blobs(300)
    pipeline = make_pipeline(StandardScaler(), clone(quick(name)))
    grid = {f"{pipeline.steps[-1][0]}__prior": [0.35, 0.45]}
    search = GridSearchCV(pipeline, grid, scoring=pu_core.pu_scorer, cv=2, error_score="raise").fit(X, s)
    assert auc(search.predict_proba(X)[:, 1], truth) > 0.95


@every_method
def test_settings_are_documented_and_read_back(name):
    for setting in METHODS[name].settings.values():
        assert setting.label
        assert setting.help.endswith(".")
        assert setting.parse(setting.show(setting.default)) == setting.default


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("nnpu", {"epochs": 0}, "from 1 to"),
        ("nnpu", {"loss": "hinge"}, '"sigmoid", "logistic"'),
        ("nnpu", {"epoch": 3}, 'no setting "epoch"'),
        ("nnpu", {"sampling": "both"}, "case-control"),
        ("nnpu", {"device": "tpu"}, "no device"),
        ("nnpu", {"random_state": -1}, "seed"),
        ("svm", {}, "no method"),
    ],
)
def test_bad_parameters_are_named(name, parameters, message):
    with pytest.raises(InputError, match=message):
        pu_core.make_classifier(name, **parameters).fit(*blobs(100)[:2])


def _tiny(name):
    fewest = {
        "epochs": 1,
        "warmup_epochs": 1,
        "batches_per_epoch": 2,
        "rounds": 5,
        "folds": 2,
        "bags": 2,
        "iterations": 1,
        "noise": 0.9,
    }
    settings = {key: value for key, value in fewest.items() if key in METHODS[name].settings}
    return quick(name, prior=0.6, sampling="case-control", **settings)


def _departures(estimator):
    other_labels = "labels such as 1 and 2 do not say which is positive, so they are refused"
    wording = "the input is refused, in words meant for an analyst"
    no_negatives = {
        "check_f_contiguous_array_estimator": "in its few random rows, none scores below the spies"
    }
    return (no_negatives if isinstance(estimator, METHODS["spy"].estimator) else {}) | {
        "check_estimators_dtypes": other_labels,
        "check_classifier_data_not_an_array": other_labels,
        "check_classifiers_classes": other_labels,
        "check_fit2d_1feature": other_labels,
        "check_n_features_in_after_fitting": wording,
        "check_classifiers_regression_target": wording,
        "check_classifier_not_supporting_multiclass": wording,
        "check_fit2d_1sample": wording,
        "check_supervised_y_2d": "a column of labels is taken without a warning",
    }


@parametrize_with_checks([_tiny(name) for name in METHODS])
def test_scikit_learn_contract(estimator, check):
    # Not as xfail, which lets a departure end unnoticed, and spends long on each traceback.
    departs = check.func.__name__ in _departures(estimator)
    with pytest.raises((AssertionError, InputError)) if departs else nullcontext():
        check(estimator)
