"""Quality from known positives and unlabeled rows alone.

Everything here assumes that the rows were not trained on, and that the known positives are typical
of all positives.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score

from pu_core.data.label_columns import find_positives
from pu_core.data.sampling import CASE_CONTROL, ClassPriors, Loyalty, population_rows


def auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive outscores another row, ties counting half."""
    n_positive, n_other = int(positive.sum()), int((~positive).sum())
    wins = rankdata(scores)[positive].sum() - n_positive * (n_positive + 1) / 2
    return float(wins / (n_positive * n_other))


def log_loss(scores: np.ndarray, targets: np.ndarray) -> float:
    scores = np.clip(scores, 1e-7, 1 - 1e-7)
    return float(-np.mean(targets * np.log(scores) + (1 - targets) * np.log1p(-scores)))


@dataclass(frozen=True)
class Observed:
    """The three things that can be measured without negatives and without a prior."""

    recall: float  # the share of known positives that is flagged
    flagged: float  # the share of the population that is flagged
    proxy_auc: float  # known positives against unlabeled rows

    @classmethod
    def of(cls, scores: np.ndarray, labeled: np.ndarray, sampling: str, threshold: float) -> "Observed":
        flags = scores >= threshold
        population = population_rows(labeled, sampling)
        return cls(float(flags[labeled].mean()), float(flags[population].mean()), auc(scores, labeled))

    def unclipped_auc(self, shares: ClassPriors) -> float:
        return (self.proxy_auc - shares.unlabeled_prior / 2) / (1 - shares.unlabeled_prior)

    def unclipped_accuracy(self, shares: ClassPriors) -> float:
        return 2 * shares.prior * self.recall + 1 - self.flagged - shares.prior

    def metrics(self, shares: ClassPriors) -> dict[str, float | None]:
        """Figures to show, held to the values that are possible. None marks one that is undefined."""
        prior, flagged, recall = shares.prior, self.flagged, min(max(self.recall, 0.0), 1.0)
        found = min(max(prior * self.recall, prior + flagged - 1, 0.0), prior, flagged)
        return {
            "recall": recall,
            "flagged": flagged,
            "lift": recall / flagged if flagged else None,
            "proxy_auc": self.proxy_auc,
            "auc": min(max(self.unclipped_auc(shares), 0.0), 1.0),
            "accuracy": min(2 * found + 1 - flagged - prior, 1.0),
            "precision": found / flagged if flagged else None,
            "f1": 2 * found / (prior + flagged),
        }


@dataclass(frozen=True)
class EvaluationSet:
    """What is known of some rows, and the priors: all that their scores can be judged by."""

    labeled: np.ndarray
    shares: ClassPriors  # in Double PU, of the interested
    loyalty: Loyalty | None = None

    @property
    def population(self) -> np.ndarray:
        return population_rows(self.labeled, self.shares.sampling)

    @property
    def weights(self) -> np.ndarray:
        """They turn a mean over rows into one over the rows that are sought."""
        if self.loyalty:
            return self.loyalty.target_weights(self.labeled, self.shares.prior)
        return self.labeled / self.labeled.sum()

    @property
    def others(self) -> np.ndarray:
        """The rows that the proxy AUC sets those against."""
        return self.population if self.loyalty else ~self.labeled

    @property
    def sought(self) -> ClassPriors:
        """The shares of what is sought: its prior, and as `unlabeled_prior` its share of `others`."""
        if self.loyalty:
            return ClassPriors(
                self.shares.prior - self.loyalty.prior, self.shares.labeled_share, CASE_CONTROL
            )
        return self.shares

    @property
    def hidden_share(self) -> float:
        """Of the unlabeled rows, those that are sought."""
        return self.shares.unlabeled_prior * self.sought.prior / self.shares.prior

    def of(self, rows: np.ndarray) -> "EvaluationSet":
        return EvaluationSet(self.labeled[rows], self.shares, self.loyalty and self.loyalty.of(rows))

    def observe(self, scores: np.ndarray, threshold: float) -> Observed:
        if not self.loyalty:
            return Observed.of(scores, self.labeled, self.shares.sampling, threshold)
        others, flags = np.sort(scores[self.others]), scores >= threshold
        beaten = (np.searchsorted(others, scores) + np.searchsorted(others, scores, "right")) / (
            2 * len(others)
        )
        return Observed(
            float(self.weights @ flags), float(flags[self.population].mean()), float(self.weights @ beaten)
        )

    def recall_interval(self, recall: float) -> tuple[float, float]:
        return wilson(recall, 1 / float(self.weights @ self.weights))


def wilson(share: float, count: float) -> tuple[float, float]:
    """The 95% interval of a share that was seen among `count` rows.

    >>> np.round(wilson(0.4, 100), 3).tolist()
    [0.309, 0.498]
    """
    share, pull = min(max(share, 0.0), 1.0), 1.959964**2 / count
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0.0, (share + pull / 2 - reach) / (1 + pull)), min(
        1.0, (share + pull / 2 + reach) / (1 + pull)
    )


def true_metrics(scores: np.ndarray, truth: np.ndarray, threshold: float) -> dict[str, float | None]:
    """The same figures from true classes, on rows that are a sample of the population."""
    flags = scores >= threshold
    found, positives, flagged = int((flags & truth).sum()), int(truth.sum()), int(flags.sum())
    return {
        "true_recall": found / positives if positives else None,
        "true_lift": found * len(truth) / (positives * flagged) if positives and flagged else None,
        "true_auc": auc(scores, truth) if 0 < positives < len(truth) else None,
        "true_pr_auc": float(average_precision_score(truth, scores)) if positives else None,
        "true_accuracy": float((flags == truth).mean()),
        "true_precision": found / flagged if flagged else None,
        "true_f1": 2 * found / (positives + flagged) if positives else None,
    }


def evaluate(
    scores: np.ndarray, evaluation_set: EvaluationSet, truth: np.ndarray | None, threshold: float
) -> dict[str, float | None]:
    """Every figure for held-out rows: the estimates, and the true values if the classes are known."""
    observed = evaluation_set.observe(scores, threshold)
    metrics = observed.metrics(evaluation_set.sought)
    metrics["recall_low"], metrics["recall_high"] = evaluation_set.recall_interval(observed.recall)
    if truth is not None:
        metrics |= true_metrics(
            scores[evaluation_set.population], truth[evaluation_set.population], threshold
        )
    return metrics


def pu_scorer(estimator: Any, X: object, s: object) -> float:
    """A scikit-learn scorer that needs neither negatives nor a prior.

    It is the AUC of known positives against unlabeled rows, which in expectation orders models as the
    true AUC does. Pass it as ``GridSearchCV(..., scoring=pu_scorer)``.
    """
    labeled = find_positives(pd.Series(np.ravel(np.asarray(s, dtype=object)), name="s"))
    return auc(estimator.predict_proba(X)[:, 1], labeled)
