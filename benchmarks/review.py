"""The review queue: what it finds, and how well it knows what remains. See docs/benchmarks.md.

python -m benchmarks.review --data DIR [--abstracts | --depression] [--stopping] [--peers]
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks import peers, scarce
from benchmarks.protocol import add_arguments, classifier_for, print_by_scenario, trials
from benchmarks.reviewing import answer, first_run, holds
from benchmarks.trial import Trial
from pu_core.data.labels import Labels
from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.data.splitter import Splitter
from pu_core.files import Json
from pu_core.review.live_queue import LiveQueue
from pu_core.review.progress import BATCH_SIZE, GOALS
from pu_core.runs.ranking import Ranking
from pu_core.training.pipeline import TrainingData, train

_JUDGED_ROUNDS = (1, 3, 8)

# Given the positives so far and the confirmed negatives, it scores every row.
Ranker = Callable[[np.ndarray, np.ndarray], np.ndarray]


def stopping(reviewer: LiveQueue, trial: Trial, growth: float) -> Json:
    """Go on in batches of 100, or of a share of the rows so far, until each goal's stop is allowed."""
    results, facts = reviewer.results, dict[str, float]()
    wanted = {f"read at {GOALS[2]}", *([] if growth else ["read for buscarpy"])}
    while (progress := reviewer.current().progress).unreviewed and not wanted <= facts.keys():
        read = progress.reviewed / (progress.reviewed + progress.unreviewed)
        recall = (progress.known + progress.found) / trial.train_truth[results.positions].sum()
        for goal in GOALS:
            if replace(progress, goal=goal).goal_met and f"read at {goal}" not in facts:
                facts |= {f"read at {goal}": read, f"stop is right at {goal}": float(recall >= goal)}
        if (replace(progress, goal=GOALS[2]).p_value or 0) < 0.05:
            facts.setdefault("read for buscarpy", read)
        size = max(100, round(growth * progress.reviewed))
        answer(results, trial, reviewer.current().queue.next_rows(results, size))
    return (
        {f"read at {goal}": 1.0 for goal in GOALS[:3]}
        | {"read for buscarpy": np.nan if growth else 1.0}
        | facts
    )


def review(trial: Trial, n_rounds: int, growth: float | None = None) -> Json:
    facts, seconds = {}, []
    with first_run(trial) as results:
        n_hidden = int((trial.train_truth[results.positions] & results.labels.unlabeled).sum())
        reviewer = LiveQueue(Ranking(results))
        update = reviewer.current()
        facts["range holds before"] = holds(update.progress.remaining, n_hidden)
        for number in range(1, n_rounds + 1):
            expected, found = update.progress.next_batch, update.progress.found
            answer(results, trial, update.queue.next_rows(results, BATCH_SIZE))
            started = time.perf_counter()
            update = reviewer.current()
            seconds.append((time.perf_counter() - started, holds(expected, update.progress.found - found)))
            remaining, left = update.progress.remaining, n_hidden - update.progress.found
            if number in _JUDGED_ROUNDS:
                facts[f"range holds, round {number}"] = holds(remaining, left)
                facts[f"error, round {number}"] = abs(remaining.value - left) / trial.train_truth.sum()
                facts[f"width, round {number}"] = (remaining.high - remaining.low) / trial.train_truth.sum()
        if growth is not None:
            facts |= stopping(reviewer, trial, growth)
    facts["seconds"], facts["next batch's range holds"] = np.mean(seconds, axis=0)
    return {"found": update.progress.found, "share found": update.progress.found / n_hidden, **facts}


def review_by(ranker: Ranker, trial: Trial, n_rounds: int) -> Json:
    reviewed, truth = np.zeros(len(trial.labeled), dtype=bool), trial.train_truth
    for _ in range(n_rounds):
        scores = ranker(trial.labeled | (reviewed & truth), reviewed & ~truth)
        rows = np.flatnonzero(~trial.labeled & ~reviewed)
        reviewed[rows[np.argsort(-scores[rows], kind="stable")[:BATCH_SIZE]]] = True
    found = int((reviewed & truth).sum())
    return {"found": found, "share found": found / (truth & ~trial.labeled).sum()}


def auto_on_finds(trial: Trial) -> Ranker:
    """Train `auto` again after each batch, with the finds as known positives."""

    def rank(positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
        data = TrainingData(trial.train, Labels.plain(positive, SINGLE_SAMPLE))
        scores = train(classifier_for("auto", trial.seed), data, Splitter(), trial.seed).out_of_fold_scores
        assert scores is not None
        return scores

    return rank


def xgboost(trial: Trial) -> Ranker:
    X = peers.arrays(trial.train, trial.train.head(1))[0]
    trees = peers.xgboost()
    return lambda positive, negative: trees.fit(X, positive).predict_proba(X)[:, 1]


def asreview_recipe(trial: Trial) -> Ranker:
    """Rebuilt from its default settings. It needs negatives, so 100 random rows stand in at first."""
    texts = trial.train.astype("str").fillna("").agg(" ".join, axis=1)
    X = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95).fit_transform(texts)

    def rank(positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
        rows = positive | negative
        if not negative.any():
            rows[np.random.default_rng(trial.seed).choice(np.flatnonzero(~rows), 100, replace=False)] = True
        classes = positive[rows]
        weights = np.where(classes, 1, classes.sum() / (9.8 * (~classes).sum()))
        return LinearSVC(C=0.11).fit(X[rows], classes, weights / weights.mean()).decision_function(X)

    return rank


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--abstracts", action="store_true", help="the two systematic reviews")
    parser.add_argument("--depression", action="store_true", help="a review whose early papers are known")
    parser.add_argument("--stopping", action="store_true", help="go on until a stop at 95%% is allowed")
    parser.add_argument("--labelling", action="append", choices=scarce.LABELLINGS)
    arguments = parser.parse_args()
    growth = 0.0
    if arguments.depression:
        chosen, n_rounds, rivals = iter([scarce.depression(arguments.data)]), 8, {}
    elif arguments.abstracts:
        chosen = (
            scarce.abstracts(arguments.data, name, seed)
            for name in scarce.ABSTRACTS
            for seed in arguments.seeds
        )
        n_rounds, rivals = 6, {"ASReview's recipe": asreview_recipe}
    else:
        labellings, growth = arguments.labelling or scarce.LABELLINGS, 0.35
        chosen = (scarce.rare(trial, each) for trial in trials(arguments) for each in labellings)
        n_rounds, rivals = 8, {"auto, trained again on the finds": auto_on_finds, "XGBoost": xgboost}
    rows = []
    for trial in chosen:
        rows.append(
            {
                "name": "the queue",
                **trial.key,
                **review(trial, n_rounds, growth if arguments.stopping else None),
            }
        )
        for name, rival in rivals.items() if arguments.peers else ():
            rows.append({"name": name, **trial.key, **review_by(rival(trial), trial, n_rounds)})
        print(*rows[-1 - arguments.peers * len(rivals) :], sep="\n", file=sys.stderr)
    print_by_scenario(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
