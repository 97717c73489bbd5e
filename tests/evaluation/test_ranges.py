"""Ranges and paired intervals, by seeded simulation."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from pu_core.comparison.judging import PairedAucs
from pu_core.evaluation.catalogue import LIFT, PRECISION, RECALL
from pu_core.evaluation.curves import SortedScores
from pu_core.evaluation.grades import Doubt, doubt_about, graded
from pu_core.evaluation.metrics import auc
from pu_core.evaluation.ranges import Estimates
from tests.problems import judged_by


def drawn(rng, n_known, n=3000, prior=0.2, distance=2.0):
    truth = rng.random(n) < prior
    labeled = np.isin(np.arange(n), rng.choice(np.flatnonzero(truth), n_known, replace=False))
    return expit(rng.normal(size=n) + distance * truth - 1.5), labeled, truth


@pytest.mark.parametrize("n_known", [25, 300])
def test_ranges_hold_the_true_metrics(n_known):
    rng, recall, wasted = np.random.default_rng(0), norm.cdf(0.5), 0.8 * norm.sf(1.5)
    precision = 0.2 * recall / (0.2 * recall + wasted)
    truth = {
        "recall": recall,
        "precision": precision,
        "lift": precision / 0.2,
        "accuracy": 1 - wasted - 0.2 * (1 - recall),
        "auc": norm.cdf(2 / np.sqrt(2)),
    }
    runs = [
        Estimates.of(s, judged_by(known, 0.2), None, 0.5)
        for s, known, _ in (drawn(rng, n_known) for _ in range(200))
    ]
    for key, value in truth.items():
        assert np.mean([run.ranges[key][0] <= value <= run.ranges[key][1] for run in runs]) >= 0.9, key
    assert np.mean([np.ptp(run.ranges["recall"]) for run in runs]) < (0.4 if n_known == 25 else 0.12)
    assert np.mean([run.is_prior_ruled_out for run in runs]) < 0.03


def test_a_prior_that_cannot_fit_gives_way_to_metrics_that_agree():
    flagged, labeled = np.arange(40) < 8, np.arange(40) < 5
    estimates = Estimates.of(flagged * 1.0, judged_by(labeled, 0.4), None, 0.5)
    assert estimates.is_prior_ruled_out
    assert [estimates.values[key] for key in ("recall", "precision", "accuracy")] == pytest.approx([1, 1, 1])
    assert estimates.ranges["accuracy"][0] < 0.8  # what it is if the prior is right after all


def test_a_figure_looks_as_firm_as_its_range():
    def shown(metric, value, ends, by_chance=None):
        figure = graded(metric, value, ends, doubt_about(metric, ends, by_chance))
        return figure.headline, figure.spread, figure.doubt

    assert shown(RECALL, 0.62, (0.58, 0.66)) == ("62%", "Range 58% to 66%", None)
    assert shown(RECALL, 0.6, (0.41, 0.77)) == ("41% to 77%", "Best guess 60%", None)
    assert shown(LIFT, 0.0, (0.0, 300)) == (
        "Too few to say",
        "Anywhere from 0.0x to 300.0x",
        Doubt.FEW_POSITIVES,
    )
    assert shown(PRECISION, 0.5, (0.1, 1.0), (0.4, 0.6))[::2] == ("Not settled", Doubt.OPEN_PRIOR)
    assert shown(PRECISION, None, None) == ("n/a", "", None)


@pytest.mark.parametrize("n_known", [40, 300])
def test_the_area_under_the_roc_curve_is_the_tables_auc(n_known):
    rng, gaps = np.random.default_rng(1), []
    for _ in range(20):
        scores, labeled, _ = drawn(rng, n_known, distance=1.0)
        judged = judged_by(labeled, 0.2)
        sweep = SortedScores(scores, judged, 0.5).sweep()
        rates = sweep.false_positive_rate(0.2)
        assert (np.diff(rates) >= -1e-12).all()
        area = 1 - np.trapezoid(rates, sweep.recall)
        gaps.append(area - sweep.observed.metrics(judged.sought)["auc"])
    assert np.abs(gaps).mean() < 0.004


def test_equal_models_tie_and_a_better_one_wins():
    rng, ties, holds = np.random.default_rng(2), [], []
    true_gap = norm.cdf(1.5 / np.sqrt(2 * 1.04)) - norm.cdf(1.5 / np.sqrt(2 * 2))
    for _ in range(600):
        truth = rng.random(600) < 0.1
        shared = rng.normal(size=600) + 1.5 * truth
        first, second, worse = (shared + noise * rng.normal(size=600) for noise in (0.2, 0.2, 1.0))
        ties.append(PairedAucs.on_classes([first, second], truth).best is None)
        paired = PairedAucs.on_classes([worse, first], truth)
        holds.append(paired.gaps[0][0] <= true_gap <= paired.gaps[0][1])
    assert paired.aucs == pytest.approx([auc(worse, truth), auc(first, truth)])
    assert np.mean(ties) >= 0.92
    assert np.mean(holds) >= 0.92
    assert PairedAucs.on_classes([first, first], truth).best is None
    assert PairedAucs.on_classes([rng.random(600), first], truth).best == 1


@pytest.mark.parametrize(("n_positives", "n_negatives"), [(5, 8), (30, 300), (300, 10)])
@pytest.mark.parametrize("distance", [1, 3])
def test_a_models_interval_holds_its_auc_also_if_few_rows_are_ranked_almost_perfectly(
    n_positives, n_negatives, distance
):
    rng, truth = np.random.default_rng(0), np.arange(n_positives + n_negatives) < n_positives
    scores = list(rng.normal(size=(1000, len(truth))) + distance * truth)
    lows, highs = np.transpose(PairedAucs.on_classes(scores, truth).intervals)
    true_auc = norm.cdf(distance / np.sqrt(2))
    assert np.mean((lows <= true_auc) & (true_auc <= highs)) >= 0.92
    assert np.median(highs - lows) < 1.25 / np.sqrt(min(n_positives, n_negatives))
