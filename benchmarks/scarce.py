"""The protocols with few or biased known positives, on the table protocol's splits."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from benchmarks import peers
from benchmarks.trial import Trial
from pu_core.data.columns import typed
from pu_core.data.label_columns import find_positives
from pu_core.evaluation.metrics import auc
from pu_core.io.tables.reader import read_file

_AUDITED_ROWS = 10_000
_REVIEWED_NEGATIVES = 9_700
_FEW = 25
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


def _leaning(trial: Trial, rows: np.ndarray) -> np.ndarray:
    """For each positive, the square of its percentile among the positives in the most telling column."""
    truth, inputs = trial.train_truth[rows], trial.train.iloc[rows]
    columns = peers.arrays(inputs, inputs.head(1))[0].T
    leanings = np.array([auc(column, truth) - 0.5 for column in columns])
    telling = np.abs(leanings).argmax()
    return (rankdata(np.sign(leanings[telling]) * columns[telling][truth]) / truth.sum()) ** 2


def biased(trial: Trial) -> Trial:
    """A positive is known with a chance of up to 0.9, by its leaning."""
    rows = np.arange(len(trial.train))[:_AUDITED_ROWS]
    chances = np.zeros(len(rows))
    chances[trial.train_truth[rows]] = 0.9 * _leaning(trial, rows)
    return _on(trial, rows, np.random.default_rng(trial.seed).random(len(rows)) < chances, "biased")


def rare(trial: Trial, leaning: bool = False) -> Trial:
    """3% of the rows are positive, and 25 of those are known: at random, or by their leaning."""
    negatives = np.flatnonzero(~trial.train_truth)[:_REVIEWED_NEGATIVES]
    positives = np.flatnonzero(trial.train_truth)[: max(50, round(len(negatives) * 0.03 / 0.97))]
    rows = np.union1d(negatives, positives)
    return _with_few(trial, rows, _FEW, "rare", _leaning(trial, rows) if leaning else None)


def abstracts(folder: Path, name: str, seed: int) -> Trial:
    """Titles and abstracts of a systematic review, of which 10 relevant ones are known."""
    cells = read_file(folder / "texts" / f"{name}.csv.gz").cells
    inputs, truth = typed(cells[["title", "abstract"]]), find_positives(cells["included"], "1")
    whole = Trial({"table": name, "seed": seed}, inputs, truth, truth, inputs, truth)
    return _with_few(whole, np.arange(len(truth)), 10, "abstracts")
