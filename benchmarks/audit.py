"""An audit of 200 with few or biased known positives: its ranges, and the model that learns from it.

python -m benchmarks.audit --data DIR [--draws N]
"""

import argparse
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import scarce
from benchmarks.protocol import add_arguments, print_means, trials
from benchmarks.reviewing import answer, finished, first_run, holds
from benchmarks.trial import Trial
from pu_core.data.labels import Labels
from pu_core.evaluation.audit import Count, hidden_positives
from pu_core.evaluation.metrics import auc
from pu_core.lists.shortlist import measured_forecast
from pu_core.review.audit import USUAL_SIZE, Audited, AuditPlan
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.studio.workspace import Workspace

_LIST_SIZE = 500
_MOST_EXTENSIONS = 8


def answered_audit(
    plan: AuditPlan, truth: np.ndarray, rng: np.random.Generator, size: int = USUAL_SIZE
) -> Labels:
    reviews = plan.drawn(size, rng)
    verdicts = {"positive": reviews.audited & truth, "negative": reviews.audited & ~truth}
    return plan.labels.with_reviews(replace(reviews, **verdicts))


def judge_extending(results: Results, trial: Trial, n_draws: int) -> dict[str, float]:
    """Each audit starts with 100 rows, and gains 200 until its range is half as wide as its best guess."""
    ranked, rng = Ranking(results), np.random.default_rng([trial.seed, 2])
    truth = trial.train_truth[results.positions]
    n_hidden, draws = (truth & results.labels.unlabeled).sum(), []
    for _ in range(n_draws):
        labels, looks = results.labels, []
        for size in (100, *[USUAL_SIZE] * _MOST_EXTENSIONS):
            labels = answered_audit(AuditPlan.of(ranked, labels), truth, rng, size)
            count = hidden_positives(labels.reviews, labels.unlabeled)
            looks.append(holds(count, n_hidden))
            if count.high - count.low <= count.value / 2:
                break
        draws.append((looks[-1], min(looks), len(looks)))
    names = ("an extended audit holds", "all its looks hold", "its looks")
    return dict(zip(names, np.mean(draws, axis=0), strict=True))


def judge_audit(ranked: Ranking, labels: Labels, trial: Trial) -> dict[str, float]:
    audited, truth = Audited(ranked.results, labels), trial.train_truth
    scores = ranked.results.rows["unseen_score"].to_numpy()
    flagged = scores >= ranked.results.model.threshold
    true_metrics = {"auc": auc(scores, truth), "recall": flagged[truth].mean()}
    if flagged.any():
        true_metrics["precision"] = truth[flagged].mean()
    facts = trial.judge(audited.task.prior)
    for key, true_value in true_metrics.items():
        low, high = audited.metrics(ranked.threshold).intervals[key]
        facts[f"range holds the {key}"] = float(low <= true_value <= high)
    finds = Count(*measured_forecast(ranked, audited, _LIST_SIZE).finds)
    return facts | {
        "range holds a list's finds": holds(finds, truth[ranked.ranking.index[:_LIST_SIZE]].sum())
    }


def judge_model(results: Results, trial: Trial, when: str) -> dict[str, float]:
    scores = results.model.predict_proba(trial.test)[:, 1]
    return {
        f"accuracy {when}": float(((scores >= results.model.threshold) == trial.test_truth).mean()),
        f"AUC {when}": auc(scores, trial.test_truth),
    }


def measure(trial: Trial, n_draws: int) -> dict[str, float]:
    with first_run(trial) as results:
        ranked, rng = Ranking(results), np.random.default_rng([trial.seed, 1])
        plan = AuditPlan.of(ranked, results.labels)
        draws = [
            judge_audit(ranked, answered_audit(plan, trial.train_truth, rng), trial) for _ in range(n_draws)
        ]
        facts = {f"{key} before": value for key, value in trial.judge(results.task.prior).items()}
        facts |= pd.DataFrame(draws).mean().to_dict() | judge_model(results, trial, "before")
        plan.start(USUAL_SIZE, [])
        answer(results, trial, Verdicts.now(results).pending_rows)
        spec = Workspace(results.storage.root).run(results.run.id).next_run()
        return facts | judge_model(finished(results.storage, spec), trial, "after")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--draws", type=int, default=50, help="audits for each table, seed and labelling")
    arguments = parser.parse_args()
    rows = []
    for whole in trials(arguments):
        for trial in (scarce.few(whole), scarce.biased(whole)):
            rows.append({"name": "auto", **trial.key, **measure(trial, arguments.draws)})
            print(rows[-1], file=sys.stderr)
    for scenario, results in pd.DataFrame(rows).groupby("scenario", sort=False):
        print_means(str(scenario), results)


if __name__ == "__main__":
    main()
