"""Quality from known positives and unlabeled rows alone.

Everything here assumes that the rows were not trained on, and that the known positives are typical
of all positives.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pu_core.data.label_columns import find_positives
from pu_core.data.labels import Labels
from pu_core.data.sampling import ClassPriors
from pu_core.data.tasks import Task

_LARGE_EXCESS = 0.25  # of the recall, over the most that the prior allows


def auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive outscores another row, ties counting half."""
    return float(placements(np.sort(scores[positive]), scores[~positive]).mean())


def placements(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each score, the share of `others` that lies below it, ties counting half."""
    others = np.sort(others)
    return (np.searchsorted(others, scores) + np.searchsorted(others, scores, "right")) / (2 * len(others))


def log_loss(scores: np.ndarray, targets: np.ndarray) -> float:
    scores = np.clip(scores, 1e-7, 1 - 1e-7)
    return float(-np.mean(targets * np.log(scores) + (1 - targets) * np.log1p(-scores)))


@dataclass(frozen=True)
class Observed:
    """The three things that can be measured without negatives and without a prior."""

    recall: float  # the share of known positives that is flagged
    flagged: float  # the share of the population that is flagged
    proxy_auc: float  # known positives against unlabeled rows

    def unclipped_auc(self, priors: ClassPriors) -> float:
        return (self.proxy_auc - priors.unlabeled_prior / 2) / (1 - priors.unlabeled_prior)

    def unclipped_accuracy(self, priors: ClassPriors) -> float:
        return 2 * priors.prior * self.recall + 1 - self.flagged - priors.prior

    def metrics(self, priors: ClassPriors) -> dict[str, float | None]:
        """Metrics to show, held to the values that are possible. None marks one that is undefined."""
        prior = priors.prior
        flagged = self.flagged
        recall = min(max(self.recall, 0.0), 1.0)
        found = min(max(prior * self.recall, prior + flagged - 1, 0.0), prior, flagged)
        return {
            "recall": recall,
            "flagged": flagged,
            "lift": recall / flagged if flagged else None,
            "proxy_auc": self.proxy_auc,
            "auc": min(max(self.unclipped_auc(priors), 0.0), 1.0),
            "accuracy": min(2 * found + 1 - flagged - prior, 1.0),
            "precision": found / flagged if flagged else None,
            "f1": 2 * found / (prior + flagged),
        }


@dataclass(frozen=True)
class EvaluationSet:
    """Some rows' labels and the task's priors: all that their scores can be judged by."""

    labels: Labels
    task: Task
    labeled_share: float  # of the whole data set, of which these rows are a part

    @classmethod
    def of(cls, labels: Labels, task: Task) -> Self:
        return cls(labels, task, labels.labeled_share)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, labels=self.labels.take(rows))

    def supposing(self, prior: float) -> Self:
        return replace(self, task=self.task.supposing(prior))

    @property
    def weights(self) -> np.ndarray:
        """They turn a mean over rows into one over the rows that are sought."""
        return self.task.sought_weights(self.labels)

    @property
    def contrast_rows(self) -> np.ndarray:
        return self.task.contrast_rows(self.labels)

    @property
    def sought(self) -> ClassPriors:
        return self.task.class_priors(self.labeled_share, self.labels.sampling)

    @property
    def positives(self) -> ClassPriors:
        """The priors of the labeled class, whether or not all of it is sought."""
        return ClassPriors(self.task.prior.value, self.labeled_share, self.labels.sampling)

    @property
    def hidden_share(self) -> float:
        """Of the unlabeled rows, those that are sought."""
        return self.positives.unlabeled_prior * self.task.sought_prior / self.task.prior.value

    def observe(self, scores: np.ndarray, threshold: float) -> Observed:
        weights = self.weights
        flags = scores >= threshold
        sought = weights != 0
        placed = placements(scores[sought], scores[self.contrast_rows])
        return Observed(
            recall=float(np.average(flags, weights=weights)),
            flagged=float(flags[self.labels.population].mean()),
            proxy_auc=float(np.average(placed, weights=weights[sought])),
        )

    def allowed_priors(self, observed: Observed) -> ClassPriors:
        """The priors of what is sought, unless they put more positives among the flagged rows than fit.

        If the excess is large or beyond chance, the prior is the highest that fits, so that metrics agree.
        """
        prior, flagged = self.sought.prior, observed.flagged
        least_recall = self.recall_interval(observed.recall)[0]
        is_beyond_chance = prior * least_recall > wilson(flagged, self.labels.population.sum())[1]
        is_large = observed.recall - flagged / prior > _LARGE_EXCESS
        if self.task.has_known_examples and flagged and (is_large or is_beyond_chance):
            return replace(self.sought, prior=flagged / observed.recall)
        return self.sought

    def recall_interval(self, recall: float) -> tuple[float, float]:
        return wilson(recall, 1 / float(self.weights @ self.weights))


def wilson(share: float, count: float) -> tuple[float, float]:
    """The 95% interval of a share that was seen among `count` rows.

    >>> np.round(wilson(0.4, 100), 3).tolist()
    [0.309, 0.498]
    """
    share = min(max(share, 0.0), 1.0)
    pull = 1.959964**2 / count
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low = (share + pull / 2 - reach) / (1 + pull)
    high = (share + pull / 2 + reach) / (1 + pull)
    return max(0.0, low), min(1.0, high)


def _average_precision(scores: np.ndarray, truth: np.ndarray) -> float:
    """The mean, over the positives, of the precision among the rows that score at least as high."""
    positives = np.sort(scores[truth])
    found, flagged = (len(each) - np.searchsorted(each, positives) for each in (positives, np.sort(scores)))
    return float((found / flagged).mean())


def true_metrics(scores: np.ndarray, truth: np.ndarray, threshold: float) -> dict[str, float | None]:
    """The same metrics from true classes, on rows that are a sample of the population."""
    flags = scores >= threshold
    found = int((flags & truth).sum())
    positives = int(truth.sum())
    flagged = int(flags.sum())
    return {
        "true_recall": found / positives if positives else None,
        "true_lift": found * len(truth) / (positives * flagged) if positives and flagged else None,
        "true_auc": auc(scores, truth) if 0 < positives < len(truth) else None,
        "true_pr_auc": _average_precision(scores, truth) if positives else None,
        "true_accuracy": float((flags == truth).mean()),
        "true_precision": found / flagged if flagged else None,
        "true_f1": 2 * found / (positives + flagged) if positives else None,
    }


def evaluate(
    scores: np.ndarray, evaluation_set: EvaluationSet, truth: np.ndarray | None, threshold: float
) -> dict[str, float | None]:
    """Every metric for held-out rows: the estimates, and the true values if the classes are known."""
    observed = evaluation_set.observe(scores, threshold)
    metrics = observed.metrics(evaluation_set.allowed_priors(observed))
    metrics["recall_low"], metrics["recall_high"] = evaluation_set.recall_interval(observed.recall)
    if truth is not None:
        population = evaluation_set.labels.population
        metrics |= true_metrics(scores[population], truth[population], threshold)
    return metrics


def pu_scorer(estimator: Any, X: object, s: object) -> float:
    """Score a classifier without negatives and without a prior.

    Pass it as ``GridSearchCV(..., scoring=pu_scorer)``.

    Parameters
    ----------
    estimator : fitted classifier
        Anything with `predict_proba`.
    X : DataFrame, array or sparse matrix of shape (rows, columns), or images
        Rows that it did not train on.
    s : array of shape (rows,)
        1 for a known positive, 0 for an unlabeled row.

    Returns
    -------
    float
        The AUC of known positives against unlabeled rows. If the known positives are typical, it orders
        models in expectation as the true AUC does.
    """
    labeled = find_positives(pd.Series(np.ravel(np.asarray(s, dtype=object)), name="s"))
    return auc(estimator.predict_proba(X)[:, 1], labeled)
