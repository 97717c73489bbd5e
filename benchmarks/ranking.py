"""What it costs to rank the unlabeled rows by a model that trained on them.

python -m benchmarks.ranking --data DIR [--method NAME[:KEY=VALUE,...]]... [--rows N]
"""

import argparse
import sys

import numpy as np
import pandas as pd

from benchmarks.protocol import add_arguments, classifier_for, print_means, trials
from benchmarks.trial import Trial
from pu_core.data.labels import Labels
from pu_core.data.splitter import Splitter
from pu_core.evaluation.metrics import auc
from pu_core.methods.registry import METHODS
from pu_core.records import Json
from pu_core.training.pipeline import TrainingData, train


def measure(entry: str, trial: Trial, n_rows: int) -> Json:
    """The AUC of the hidden positives against the other unlabeled rows."""
    inputs, labeled = trial.train.head(n_rows).reset_index(drop=True), trial.labeled[:n_rows]
    classifier = classifier_for(entry, trial.seed, device="cpu", sampling=trial.sampling)
    data = TrainingData(inputs, Labels.plain(labeled, trial.sampling))
    result = train(classifier, data, Splitter(), trial.seed, cross_fit=True)
    assert result.out_of_fold_scores is not None
    own = result.model.score_inputs(result.inputs.frame)
    unseen = np.where(np.isnan(result.out_of_fold_scores), own, result.out_of_fold_scores)
    trained_on, out_of_fold = (
        auc(each[~labeled], trial.train_truth[:n_rows][~labeled]) for each in (own, unseen)
    )
    return {"out of fold": out_of_fold, "cost": out_of_fold - trained_on}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--method", action="append", help="default: every method for plain PU")
    parser.add_argument("--rows", type=int, default=3000, help="of the training part; small tables cost most")
    arguments = parser.parse_args()
    plain = [name for name, method in METHODS.items() if not (method.needs_loyalty or method.needs_truth)]
    rows = []
    for trial in trials(arguments):
        for entry in arguments.method or plain:
            rows.append({"name": entry, **trial.key, **measure(entry, trial, arguments.rows)})
            print(rows[-1], file=sys.stderr)
    for scenario, results in pd.DataFrame(rows).groupby("scenario", sort=False):
        print_means(str(scenario), results)


if __name__ == "__main__":
    main()
