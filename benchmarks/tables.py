"""Accuracy on seven public tables, by the protocol in docs/benchmarks.md.

python -m benchmarks.tables --data DIR [--method NAME[:KEY=VALUE,...]]... [--peers] [--scenario NAME]
"""

import argparse
import sys
import time

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.protocol import add_arguments, classifier_for, print_means, trials
from benchmarks.trial import Trial
from pu_core.data.masking import LabelMasking
from pu_core.evaluation.metrics import auc
from pu_core.files import Json
from pu_core.methods.registry import CEILING, METHODS


def measure(entry: str, trial: Trial) -> Json:
    started, facts = time.process_time(), {}
    if entry in (peers.XGBOOST, *peers.CLASSIFIERS):
        try:
            scores = peers.scores(entry, trial.train, trial.labeled, trial.test, trial.seed)
        except ValueError as refusal:  # with very few positives; the peer's mean is then of its other runs
            print(f"{entry} refused: {refusal}", file=sys.stderr)
            return {}
    else:
        classifier = classifier_for(entry, trial.seed, device="cpu", sampling=trial.sampling)
        classifier.fit(trial.train, trial.train_truth if classifier.needs_truth else trial.labeled)
        scores = classifier.predict_proba(trial.test)[:, 1]
        facts = trial.judge(classifier.prior_estimate_) if classifier.finds_prior() else {}
    seconds = time.process_time() - started  # of all cores together
    # What a comparison would see: a fifth of the table, with its labels hidden too.
    shown = slice(2 * len(scores) // 3)
    _, labeled = LabelMasking(0.3, seed=trial.seed + 1).apply(trial.test_truth[shown])
    return {
        "AUC": auc(scores, trial.test_truth),
        "accuracy": float(((scores >= 0.5) == trial.test_truth).mean()),
        "seconds": seconds,
        "proxy": auc(scores[shown], labeled),
        **facts,
    }


def cost_of_choosing(results: pd.DataFrame) -> float:
    """The true AUC that is lost, on average, by choosing the winner without negatives."""
    rivals = results[~results["name"].isin([CEILING, peers.XGBOOST])].groupby(["table", "seed"])
    return float(np.mean([runs["AUC"].max() - runs["AUC"][runs["proxy"].idxmax()] for _, runs in rivals]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--method", action="append", help="default: every method")
    arguments = parser.parse_args()

    rows = []
    for trial in trials(arguments):
        for entry in [
            *(arguments.method or [name for name in METHODS if not METHODS[name].needs_loyalty]),
            peers.XGBOOST,
            *(peers.CLASSIFIERS if arguments.peers else ()),
        ]:
            rows.append({"name": entry, **trial.key, **measure(entry, trial)})
            print(rows[-1], file=sys.stderr)
    for scenario, results in pd.DataFrame(rows).groupby("scenario", sort=False):
        print_means(str(scenario), results.drop(columns="proxy"))
        print(f"\nTrue AUC lost by choosing without negatives: {cost_of_choosing(results):.4f}")


if __name__ == "__main__":
    main()
