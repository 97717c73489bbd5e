"""The protocols with few or biased known positives, on the table protocol's splits."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from benchmarks import peers
from benchmarks.trial import Trial
from pu_core.data.columns import typed
from pu_core.data.label_columns import find_positives
from pu_core.evaluation.metrics import auc
from pu_core.io.tables.reader import read_file
from pu_core.preparing.cells import as_numbers

_AUDITED_ROWS = 10_000
_REVIEWED_NEGATIVES = 9_700
_FEW = 25
TYPICAL = "typical"
LABELLINGS = (TYPICAL, "column", "obvious", "kinds")
ABSTRACTS = ("kitchenham", "ace_inhibitors")


def _with_few(
    trial: Trial, rows: np.ndarray, n_known: int, scenario: str, odds: np.ndarray | None = None
) -> Trial:
    truth = trial.train_truth[rows]
    known = np.random.default_rng(trial.seed).choice(
        np.flatnonzero(truth), n_known, replace=False, p=None if odds is None else odds / odds.sum()
    )
    return _on(trial, rows, np.isin(np.arange(len(rows)), known), scenario)


def _on(trial: Trial, rows: np.ndarray, labeled: np.ndarray, scenario: str) -> Trial:
    return replace(
        trial,
        key=trial.key | {"scenario": scenario},
        train=trial.train.iloc[rows].reset_index(drop=True),
        labeled=labeled,
        train_truth=trial.train_truth[rows],
    )


def few(trial: Trial) -> Trial:
    """25 positives are known, at random."""
    return _with_few(trial, np.arange(len(trial.train))[:_AUDITED_ROWS], _FEW, "few")


def _chances(trial: Trial, rows: np.ndarray, labelling: str) -> np.ndarray:
    """For each positive among the rows, its chance of being known."""
    truth, inputs = trial.train_truth[rows], trial.train.iloc[rows]
    if labelling == TYPICAL:
        return np.full(truth.sum(), 0.3)
    percentiles = rankdata(peers.arrays(inputs, inputs.head(1))[0], axis=0) / len(rows)
    if labelling == "kinds":
        clusters = KMeans(4, n_init=3, random_state=trial.seed).fit_predict(percentiles[truth])
        return 0.6 * np.isin(clusters, np.argsort(-np.bincount(clusters), kind="stable")[[0, 2]])
    if labelling == "obvious":
        merits = LogisticRegression(max_iter=1000).fit(percentiles, truth).decision_function(percentiles)
    else:
        leanings = np.array([auc(column, truth) - 0.5 for column in percentiles.T])
        telling = np.abs(leanings).argmax()
        merits = np.sign(leanings[telling]) * percentiles[:, telling]
    return 0.6 * (rankdata(merits[truth]) / truth.sum()) ** 2


def biased(trial: Trial) -> Trial:
    """By one column, with a chance of up to 0.9."""
    return replace(labelled(trial, "column", 1.5), key=trial.key | {"scenario": "biased"})


def labelled(trial: Trial, labelling: str, factor: float = 1.0) -> Trial:
    rows = np.arange(len(trial.train))[:_AUDITED_ROWS]
    chances = np.zeros(len(rows))
    chances[trial.train_truth[rows]] = factor * _chances(trial, rows, labelling)
    return _on(trial, rows, np.random.default_rng(trial.seed).random(len(rows)) < chances, labelling)


def rare(trial: Trial, labelling: str = TYPICAL) -> Trial:
    """3% of the rows are positive. 25 of those are known, drawn by the labelling's chances."""
    negatives = np.flatnonzero(~trial.train_truth)[:_REVIEWED_NEGATIVES]
    positives = np.flatnonzero(trial.train_truth)[: max(50, round(len(negatives) * 0.03 / 0.97))]
    rows = np.union1d(negatives, positives)
    odds = _chances(trial, rows, labelling)
    return _with_few(trial, rows, min(_FEW, int((odds > 0).sum())), labelling, odds)


def depression(folder: Path) -> Trial:
    """A systematic review, of which the inclusions that were published by 2005 are known."""
    cells = read_file(folder / "natural" / "depression_review.csv.gz").cells
    inputs, truth = typed(cells[["title", "abstract"]]), find_positives(cells["included"], "1")
    known = truth & (as_numbers(cells["year"]) <= 2005)
    return Trial(
        {"table": "depression", "scenario": "by 2005", "seed": 0}, inputs, known, truth, inputs, truth
    )


def abstracts(folder: Path, name: str, seed: int) -> Trial:
    """Titles and abstracts of a systematic review, of which 10 relevant ones are known."""
    cells = read_file(folder / "texts" / f"{name}.csv.gz").cells
    inputs, truth = typed(cells[["title", "abstract"]]), find_positives(cells["included"], "1")
    whole = Trial({"table": name, "seed": seed}, inputs, truth, truth, inputs, truth)
    return _with_few(whole, np.arange(len(truth)), 10, "abstracts")
