from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from pu_core import InputError
from pu_core.comparison.groups import comparison_groups
from pu_core.comparison.leaderboard import advice, as_table, grid_table, leaderboard
from pu_core.comparison.planning import paper_plan, plan
from pu_core.data.dataset import build_dataset
from pu_core.data.masking import LabelMasking
from pu_core.evaluation.curves import SortedScores
from pu_core.runs.folder import State
from pu_core.runs.outcome import Failure
from tests.problems import customers, finished_run, judged_by, spec_for


@given(st.integers(0, 1000))
def test_a_sweep_agrees_with_direct_figures_and_weights_are_repeats(seed):
    rng = np.random.default_rng(seed)
    labeled, scores, repeats = np.arange(40) < 10, rng.random(40).round(1), rng.integers(1, 4, 40)
    ranking = SortedScores(scores, judged_by(labeled, 0.4, "single-sample"), 0.5)
    direct = judged_by(labeled.repeat(repeats), 0.4).observe(scores.repeat(repeats), 0.5)
    assert vars(ranking.sweep(repeats).observed) == pytest.approx(vars(direct))
    assert ranking.sweep().average_precision(0.25) == pytest.approx(average_precision_score(labeled, scores))


def test_a_plan_adds_the_yardsticks_and_repeats_only_what_a_prior_changes(storage):
    base = replace(spec_for(storage), settings={"gamma": 0.5})
    dataset = build_dataset(storage.content.table(base.data.table), base.data)
    specs = plan(base, dataset, ["NNPU", "nnpu"], 2, [0.3, 0.4])
    first = [
        ("nnpu", 0.3, {"gamma": 0.5}),
        ("nnpu", 0.4, {"gamma": 0.5}),
        ("biased", 0.3, {}),
        ("supervised", 0.3, {}),
    ]
    assert [(spec.method, spec.prior, spec.settings) for spec in specs] == 2 * first
    assert "supervised" not in [spec.method for spec in plan(base, replace(dataset, truth=None), ["auto"], 1)]
    with pytest.raises(InputError, match="lowest possible"):
        plan(base, dataset, ["nnpu"], 1, [0.01])


def test_the_paper_grid_leaves_out_what_the_data_cannot_fill(storage):
    base, truth = spec_for(storage), np.arange(2000) < 900
    cells = {
        (spec.data.hiding.n_labeled, spec.data.hiding.unlabeled_prior)
        for spec in paper_plan(base, truth, {}, 1)
    }
    assert cells == {(300, 0.3), (300, 0.5)}
    labels = [spec.label() for spec in paper_plan(base, truth, {"network": "cnn"}, 1)]
    assert {"TIcE + nnPU, network cnn", "KM2 + nnPU, network cnn"} <= set(labels)
    with pytest.raises(InputError, match="570 positives"):
        paper_plan(base, truth[-1200:], {}, 1)


def rescored(run, change):
    rows = pd.read_parquet(run.rows_path)
    rows.assign(test_score=change(rows["test_score"].to_numpy())).to_parquet(run.rows_path)


def test_verdicts(storage):
    rng, table = np.random.default_rng(0), customers(2000)
    changes = {
        2: lambda scores: scores,
        3: lambda scores: scores + 1e-4 * rng.random(2000),
        4: lambda scores: scores + 2 * rng.random(2000),
        5: lambda scores: 0 * scores,
    }
    for seed in (0, 1):
        finished_run(storage, table, "supervised", seed=seed, prior=0.4)
        for number, change in changes.items():
            rescored(
                finished_run(storage, table, settings={"depth": 2, "epochs": number}, seed=seed, prior=0.4),
                change,
            )
    (group,) = comparison_groups(storage, storage.runs())
    rows = leaderboard(group, group.usual_prior)
    assert [s.verdict for s in rows] == [
        "best",
        "tied with the best",
        "worse",
        "learned nothing",
        "ceiling",
    ]
    assert leaderboard(group, 0.4, "accuracy")[-2].verdict == "learned nothing"
    assert "cannot tell it from 1 other," in advice(rows)
    for row in rows[:3]:
        low, high = row.intervals["auc"]
        assert low - 0.02 < row.metrics["true_auc"] < high + 0.02
    assert {"AUC *", "True AUC", "Recall", "PR AUC *"} <= set(as_table(group, rows))


def test_runs_on_other_data_or_splits_are_kept_apart_and_a_failure_spares_the_rest(storage):
    for method in ("biased", "elkan-noto"):
        finished_run(storage, method=method)
    finished_run(storage, method="spy", seed=5)
    finished_run(storage, customers(seed=1))
    storage.create_run(spec_for(storage, method="nnpu"), claimed=True).end(
        State.FAILED, Failure(message="No.")
    )
    first, second = comparison_groups(storage, storage.runs())
    assert [configuration.name for configuration in first.ranked] == ["Unlabeled as negative", "Elkan-Noto"]
    assert [configuration.failures for configuration in first.configurations] == [[], [], [], ["No."]]
    assert len(second.configurations) == 1
    held = [configuration.finished[0].test_rows["row"].tolist() for configuration in first.ranked]
    assert held[0] == held[1]
    assert "Folds" in first.differences().index


def test_the_papers_table_has_a_column_for_each_drawn_problem(storage):
    for seed in (0, 1):
        for share in (0.3, 0.5):
            drawn = {
                "label": "truth",
                "truth": None,
                "sampling": "case-control",
                "hiding": LabelMasking(None, 50, 150, share, seed),
            }
            finished_run(storage, data=drawn, seed=seed)
    table = grid_table(comparison_groups(storage, storage.runs()))
    assert list(table) == ["n 50, share 0.3", "n 50, share 0.5"]
    assert "±" in table.iloc[0, 0]
