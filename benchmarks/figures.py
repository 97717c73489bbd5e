"""Whether a run's own figures hold the truth, before any verdict. See docs/benchmarks.md.

python -m benchmarks.figures --data DIR --scenario typical --scenario obvious [--method NAME]...
"""

import argparse
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.audit import judge_extending
from benchmarks.protocol import add_arguments, print_by_scenario, trials
from benchmarks.reviewing import first_run, holds
from benchmarks.trial import Trial
from pu_core.evaluation.catalogue import METRICS
from pu_core.evaluation.metrics import true_metrics
from pu_core.lists.sample import ListSample
from pu_core.lists.shortlist import Shortlist
from pu_core.methods.registry import DEFAULT_METHOD
from pu_core.priors.words import hidden_count
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results

_LIST_SIZE = 500
_AUDITS = 20


def judge_metrics(results: Results, trial: Trial) -> dict[str, float]:
    """The truth is what the exported model achieves on the protocol's test rows."""
    scores, estimates = results.model.predict_proba(trial.test)[:, 1], results.estimates()
    truth = true_metrics(scores, trial.test_truth, results.model.threshold)
    facts = {"AUC": truth["true_auc"] or 0.0, "accuracy": truth["true_accuracy"] or 0.0}
    for metric in METRICS:
        value, ends = truth[metric.true_key], estimates.ranges.get(metric.key)
        if value is not None and ends:
            facts[f"range holds the {metric.key}"] = float(ends[0] <= value <= ends[1])
    (low, high), true_recall = estimates.if_typical["recall"], truth["true_recall"] or 0.0
    return facts | {"if typical, it holds the recall": float(low <= true_recall <= high)}


def judge_counts(results: Results, trial: Trial) -> dict[str, float]:
    hidden, shortlist = trial.train_truth & ~trial.labeled, Shortlist(Ranking(results), _LIST_SIZE)
    finds, forecast = hidden[shortlist.rows.index].sum(), shortlist.forecast
    (low, high), count = forecast.recall_range, hidden_count(results.prior, results.labels)
    return {
        "range holds the count": holds(count, hidden.sum()),
        "if typical, it holds the count": holds(
            hidden_count(results.task.prior, results.labels), hidden.sum()
        ),
        "width of the count's range": (count.high - count.low) / trial.train_truth.sum(),
        "range holds a list's recall": float(low <= finds / hidden.sum() <= high),
        "range holds a list's finds": float(forecast.finds[1] <= finds <= forecast.finds[2]),
        "30 of the list hold its finds": np.mean(
            [sample_holds(shortlist, hidden, seed) for seed in range(20)]
        ),
    }


def sample_holds(shortlist: Shortlist, hidden: np.ndarray, seed: int) -> float:
    listed, reviews = shortlist.rows.index.to_numpy(), shortlist.results.labels.reviews
    is_drawn = np.isin(np.arange(len(hidden)), ListSample.of(listed, reviews, seed).due_rows)
    answered = replace(reviews, positive=is_drawn & hidden, negative=is_drawn & ~hidden)
    return holds(ListSample.of(listed, answered, seed).finds(), hidden[listed].sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--method", action="append", help=f"default: {DEFAULT_METHOD}")
    arguments = parser.parse_args()
    rows = []
    for trial in trials(arguments):
        for method in arguments.method or [DEFAULT_METHOD]:
            with first_run(trial, method) as results:
                facts = (
                    judge_metrics(results, trial)
                    | judge_counts(results, trial)
                    | judge_extending(results, trial, _AUDITS)
                )
            rows.append({"name": method, **trial.key, **facts})
            print(rows[-1], file=sys.stderr)
    print_by_scenario(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
