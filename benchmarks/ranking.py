"""What it costs to rank the unlabeled rows by a model that trained on them.

python -m benchmarks.ranking --data DIR [--method NAME[:KEY=VALUE,...]]... [--rows N] [--images SET]
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks import images
from benchmarks.protocol import add_arguments, classifier_for, print_means, trials
from benchmarks.trial import Trial
from pu_core.data.frames import read_rows
from pu_core.data.labels import Labels
from pu_core.data.masking import LabelMasking
from pu_core.data.sampling import CASE_CONTROL
from pu_core.data.splitter import Splitter
from pu_core.evaluation.metrics import auc
from pu_core.files import Json
from pu_core.methods.registry import METHODS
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


def image_trials(arguments: argparse.Namespace) -> Iterator[Trial]:
    """By the policyPU paper's protocol."""
    pictures, truth, _, _ = images.load(arguments.data, arguments.images)
    for seed in arguments.seeds:
        rows, labeled = LabelMasking(None, 300, 900, 0.3, seed).apply(truth)
        inputs = read_rows(pictures[rows], labeled, CASE_CONTROL)[0].inputs
        key = {"table": arguments.images, "scenario": CASE_CONTROL, "seed": seed}
        yield Trial(key, inputs, labeled, truth[rows], inputs[:0], truth[:0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--method", action="append", help="default: every method for plain PU")
    parser.add_argument("--rows", type=int, default=3000, help="of the training part; small tables cost most")
    parser.add_argument("--images", choices=images.POSITIVE_CLASSES, help="in place of the tables")
    arguments = parser.parse_args()
    plain = [name for name, method in METHODS.items() if not (method.needs_loyalty or method.needs_truth)]
    rows = []
    for trial in (image_trials if arguments.images else trials)(arguments):
        for entry in arguments.method or plain:
            rows.append({"name": entry, **trial.key, **measure(entry, trial, arguments.rows)})
            print(rows[-1], file=sys.stderr)
    for scenario, results in pd.DataFrame(rows).groupby("scenario", sort=False):
        print_means(str(scenario), results)


if __name__ == "__main__":
    main()
