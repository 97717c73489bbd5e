import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit

from benchmarks.double import mixture
from pu_core import InputError
from pu_core.comparison.groups import comparison_groups
from pu_core.comparison.leaderboard import leaderboard
from pu_core.comparison.planning import plan
from pu_core.data.labels import make_labels
from pu_core.data.sampling import GivenPrior
from pu_core.data.tasks import DoubleTask
from pu_core.evaluation.metrics import EvaluationSet, evaluate
from pu_core.execution.execute import execute
from pu_core.lists.cut_off import across_priors
from pu_core.methods.neural.double_pu import DOUBLE_LOSSES, corrected_risk, double_risks
from pu_core.methods.neural.risk import NNPU, UPU, partial_risks
from pu_core.runs.plots import run_charts
from pu_core.runs.points import Points
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from tests.problems import finished_run, quick, readers, spec_for


def risks(population, interested, loyal, prior, loyal_prior, loss):
    samples = [(population, 1), (interested, prior), (loyal, loyal_prior)]
    logits = torch.tensor([*population, *interested, *loyal], dtype=torch.float64)
    weights = torch.block_diag(
        *(torch.full((1, len(rows)), share / len(rows), dtype=torch.float64) for rows, share in samples)
    )
    return double_risks(logits, *weights, DOUBLE_LOSSES.get(loss, lambda margin: (margin <= 0).double()))


def numbers(tensors):
    """Under Wine, torch crashes when a tensor is compared with `pytest.approx`."""
    return [float(tensor) for tensor in tensors]


def test_the_three_risks_by_hand():
    case = ([2, 1, -1, -2], [2, 1], [1], 0.5, 0.25)
    assert numbers(risks(*case, "logistic")) == pytest.approx([0.031732, 0.110047, 0.328315], abs=1e-6)
    assert sum(numbers(risks(*case, "zero-one"))) == pytest.approx(0.25)


@pytest.mark.parametrize("loss", DOUBLE_LOSSES)
def test_their_sum_is_the_supervised_risk(loss):
    supervised = DOUBLE_LOSSES[loss](torch.tensor([2.0, -1, 1, 2])).mean().item()
    assert sum(numbers(risks([2, 1, -1, -2], [2, 1], [1], 0.5, 0.25, loss))) == pytest.approx(supervised)


@pytest.mark.parametrize(
    ("correction", "risk", "descended"), [("none", -35, -35), ("paper", -10, 25), ("both", 0, 35)]
)
def test_memorising_is_bounded_only_by_correcting_both_brackets(correction, risk, descended):
    terms = risks([-50], [50], [-50], 0.5, 0.2, "logistic")
    assert numbers(corrected_risk(terms, correction, 1, 1)) == pytest.approx([risk, descended], abs=1e-6)


@pytest.mark.parametrize("interested", [[2.0, 0.5], [9.0, 8.0]])
def test_without_loyal_rows_it_is_upu_and_nnpu(interested):
    population = [1.0, -1.0, -2.0]
    terms = risks(population, interested, [0], 0.4, 0, "logistic")
    plain = partial_risks(
        torch.tensor(interested), torch.tensor(population), torch.full((3,), 1 / 3), 0.4, "logistic"
    )
    for correction, other in (("none", UPU()), ("both", NNPU())):
        expected = numbers(other.objective(0.4).combine(*plain))
        assert numbers(corrected_risk(terms, correction, 1, 1)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("loss", "supervised"),
    [("logistic", 0.2484), ("sigmoid", 0.1986), ("hinge", 0.1767), ("zero-one", 0.0627)],
)
def test_the_risk_is_unbiased_on_the_mixture(loss, supervised):
    (population, _, _), (rows, interested, loyal) = mixture(0, 150_000), mixture(1, 150_000)
    scores = [
        (each.to_numpy() @ [1, -0.5] - 0.3).tolist() for each in (population, rows[interested], rows[loyal])
    ]
    assert sum(numbers(risks(*scores, 0.5, 0.2, loss))) == pytest.approx(supervised, abs=0.008)


def fitted(name, table=None, **settings):
    table = readers(8000) if table is None else table
    return quick(name, **settings).fit(table[["x", "y"]], table["bought"], loyal=table["card"])


def accuracy(classifier):
    new = readers(4000, seed=1)
    return (classifier.predict(new[["x", "y"]]) == new["truth"]).mean()


@pytest.mark.parametrize(
    ("name", "settings"),
    [("auto", {}), *(("double-pu", {"loss": loss, "epochs": 20}) for loss in DOUBLE_LOSSES)],
)
def test_with_both_priors_estimated_the_targets_are_found(name, settings):
    classifier = fitted(name, **settings)
    assert (classifier.prior_, classifier.loyal_prior_) == pytest.approx((0.5, 0.2), abs=0.03)
    assert (
        classifier.loyal_prior_estimate_.low < classifier.loyal_prior_ < classifier.loyal_prior_estimate_.high
    )
    assert accuracy(classifier) > 0.93


@pytest.mark.parametrize("name", ["double-pu", "auto"])
def test_three_separate_samples_work_too(name):
    (population, _, _), (rows, interested, loyal) = mixture(2, 6000), mixture(3, 9000)
    parts = [population, rows[:4000][interested[:4000]], rows[4000:][loyal[4000:]]]
    kinds = np.repeat([0, 1, 2], list(map(len, parts)))
    table = pd.concat(parts).set_axis(["x", "y"], axis=1).assign(bought=kinds == 1, card=kinds == 2)
    with pytest.warns(UserWarning, match="separate sample"):
        classifier = fitted(name, table, sampling="case-control")
    assert (classifier.prior_, classifier.loyal_prior_) == pytest.approx((0.5, 0.2), abs=0.04)
    assert accuracy(classifier) > 0.92


def test_costs_move_the_decision():
    flagged = [
        fitted("double-pu", prior=0.5, loyal_prior=0.2, missed_cost=cost)
        .predict(readers()[["x", "y"]])
        .mean()
        for cost in (0.1, 1.0, 10.0)
    ]
    assert flagged[0] + 0.02 < flagged[1] < flagged[2] - 0.02


@pytest.mark.parametrize(
    ("loyal_prior", "cause"), [(0.5, "impossible together"), (0.01, "already known"), (-1, "is a share")]
)
def test_an_impossible_pair_is_refused_with_the_reason(loyal_prior, cause):
    with pytest.raises(InputError, match=cause):
        fitted("double-pu", prior=0.5, loyal_prior=loyal_prior)


def test_a_few_loyal_rows_give_no_estimate_and_a_complete_list_needs_none():
    table = readers(2000)
    few = table.assign(card=table["card"] * (table["card"].cumsum() <= 13))
    with pytest.warns(UserWarning, match="cannot be estimated from 13"):
        assert fitted("double-pu", few, prior=0.5).loyal_prior_ == pytest.approx(
            0.5 * 13 / few["bought"].sum()
        )
    counted = fitted("double-pu", table, prior=0.5, loyalty_complete=True).loyal_prior_
    assert counted == pytest.approx(0.5 * table["card"].sum() / table["bought"].sum())


def test_loyal_rows_outside_the_interested_list_are_explained():
    labeled, loyal = np.array([1, 1, 0, 0], bool), np.array([1, 0, 1, 0], bool)
    labels, (said,) = make_labels(labeled, "single-sample", loyal)
    assert labels.loyal.tolist() == [True, False, False, False]
    assert "lacks 1 of the 2 loyal rows" in said
    merged, (said,) = make_labels(labeled, "single-sample", loyal & ~labeled)
    assert merged.labeled.tolist() == [True, True, True, False]
    assert "interested as well" in said


def test_with_complete_lists_the_estimated_figures_are_the_true_ones():
    rows, interested, loyal = mixture(0, 3000)
    scores = expit(rows.to_numpy() @ [1, -0.5])
    labels, _ = make_labels(interested, "single-sample", loyal)
    task = DoubleTask(GivenPrior.of(interested.mean()), GivenPrior.of(loyal.mean()))
    metrics = evaluate(
        scores,
        EvaluationSet.of(labels, task),
        interested & ~loyal,
        0.5,
    )
    for name in ("recall", "precision", "accuracy", "auc"):
        assert metrics[name] == pytest.approx(metrics[f"true_{name}"])


def test_a_comparison_brings_the_baselines_and_judges_them_on_targets(storage):
    base = spec_for(storage, readers(2500), "double-pu")
    for spec in plan(base, storage.content.dataset(base.data), ["double-pu"], 1):
        execute(storage, storage.create_run(spec, claimed=True))
    (group,) = comparison_groups(storage, storage.runs())
    standings = {each.configuration.name: each for each in leaderboard(group, group.usual_prior, "accuracy")}
    assert {"Double PU", "Two PU models in sequence", "Supervised ceiling"} < set(standings)
    assert standings["Plain PU on interest"].verdict == "worse"
    for standing in standings.values():
        assert standing.metrics["accuracy"] == pytest.approx(standing.metrics["true_accuracy"], abs=0.07)
    results = standings["Double PU"].configuration.finished[0]
    assert "The three risks" in [title for title, *_ in run_charts(results.run.events())]
    sizes = across_priors(results).dropna().groupby("prior")["size"].mean()
    assert sizes.iloc[0] < sizes.iloc[-1]
    places = Points(results).inputs.groupby(Points(results).coloured["group"].to_numpy()).mean()
    np.testing.assert_allclose(places, [[-2, -1], [0, 2.5], [2, 0]], atol=0.5)


def test_someone_known_to_be_loyal_is_on_no_list_even_if_not_known_to_be_interested(storage):
    table = readers()
    outside = table.index[(table["truth"] == 1) & (table["bought"] == 0)][:20]
    table.loc[outside, "card"] = 1
    ranking = Ranking(
        Results(storage, finished_run(storage, table, "double-pu", prior=0.5, loyal_prior=0.2))
    ).ranking
    assert set(ranking.index) == set(table.index[table["bought"] == 0]) - set(outside)
