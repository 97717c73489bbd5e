"""Whether a run's own figures hold the truth, before any verdict. See docs/benchmarks.md.

python -m benchmarks.figures --data DIR --scenario few --scenario biased [--method NAME]...
"""

import argparse
import sys

import pandas as pd

from benchmarks.protocol import add_arguments, print_means, trials
from benchmarks.reviewing import first_run
from benchmarks.trial import Trial
from pu_core.evaluation.catalogue import METRICS
from pu_core.evaluation.metrics import true_metrics
from pu_core.lists.shortlist import Shortlist
from pu_core.methods.registry import DEFAULT_METHOD
from pu_core.priors.words import hidden_count
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results

_LIST_SIZE = 500


def judge_metrics(results: Results, trial: Trial) -> dict[str, float]:
    """The truth is what the exported model achieves on the protocol's test rows."""
    scores, estimates = results.model.predict_proba(trial.test)[:, 1], results.estimates()
    truth = true_metrics(scores, trial.test_truth, results.model.threshold)
    facts = {"AUC": truth["true_auc"] or 0.0, "accuracy": truth["true_accuracy"] or 0.0}
    for metric in METRICS:
        value, ends = truth[metric.true_key], estimates.ranges.get(metric.key)
        if value is not None and ends:
            facts[f"range holds the {metric.key}"] = float(ends[0] <= value <= ends[1])
    low, high = estimates.ranges["recall"]
    excess = (estimates.values["recall"] or 0.0) - (truth["true_recall"] or 0.0)
    return facts | {"width of the recall's range": high - low, "recall too high by": excess}


def judge_counts(results: Results, trial: Trial) -> dict[str, float]:
    hidden, shortlist = trial.train_truth & ~trial.labeled, Shortlist(Ranking(results), _LIST_SIZE)
    finds, forecast = hidden[shortlist.rows.index].sum(), shortlist.forecast
    (low, high), count = forecast.recall_range, hidden_count(results.task.prior, results.labels)
    return {
        "range holds a list's recall": float(low <= finds / hidden.sum() <= high),
        "width of a list's range": high - low,
        "range holds a list's finds": float(forecast.finds[1] <= finds <= forecast.finds[2]),
        "at least N holds": float(count.low <= hidden.sum()),
        "N, of the truth": count.low / hidden.sum(),
        **trial.judge(results.task.prior),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--method", action="append", help=f"default: {DEFAULT_METHOD}")
    arguments = parser.parse_args()
    rows = []
    for trial in trials(arguments):
        for method in arguments.method or [DEFAULT_METHOD]:
            with first_run(trial, method) as results:
                facts = judge_metrics(results, trial) | judge_counts(results, trial)
            rows.append({"name": method, **trial.key, **facts})
            print(rows[-1], file=sys.stderr)
    for scenario, measured in pd.DataFrame(rows).groupby("scenario", sort=False):
        print_means(str(scenario), measured)


if __name__ == "__main__":
    main()
