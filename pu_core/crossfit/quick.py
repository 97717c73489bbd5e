"""The quick blend: small learners on the positives, the confirmed negatives and bags of unlabeled rows.

It takes about a second, and uses scikit-learn alone, so it can run inside the dashboard.
"""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logit, ndtri
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from pu_core.data.splitter import Splitter
from pu_core.data.subsample import at_most
from pu_core.devices import one_thread
from pu_core.evaluation.metrics import auc

_FOLDS = 4
_BAG_ROWS = 400
_MOST_OF_EACH = 1000
_UNLABELED_WEIGHT = 0.5
_TREES = 25
_TERMS_WEIGHT = 2  # the columns hold only the commonest words


@dataclass(frozen=True, eq=False)
class QuickLogits:
    """Each has one value a row, and a standard deviation of about 1."""

    out_of_fold: np.ndarray  # by one fold's learners, so that known and unlabeled rows are scored alike
    mean: np.ndarray  # by all the folds that did not train on the row, which ranks better


@dataclass(frozen=True, eq=False)
class QuickBlend:
    prepared: np.ndarray
    terms: sparse.csr_array  # of free text; it may have no columns
    positive: np.ndarray
    negative: np.ndarray
    bag_weights: np.ndarray  # how likely each other row is to be drawn as a stand-in for a negative

    def logits(self, splitter: Splitter, seed: int) -> QuickLogits:
        folds = splitter.folds(self.positive, _FOLDS, seed)
        trainings = [self._training_rows(folds != fold, seed + fold) for fold in range(folds.max() + 1)]
        with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            logits = np.array([self._learn(rows, seed + fold) for fold, rows in enumerate(trainings)])
        unseen = np.array([np.bincount(rows, minlength=len(folds)) == 0 for rows in trainings])[..., None]
        out_of_fold = logits[folds, np.arange(len(folds))]
        mean = (logits * unseen).sum(0) / unseen.sum(0)
        weights = self._weights(out_of_fold)
        return QuickLogits(
            _standardised(_standardised(out_of_fold) @ weights), _standardised(_standardised(mean) @ weights)
        )

    def _weights(self, out_of_fold: np.ndarray) -> np.ndarray:
        """The columns' three learners weigh the same. That of the terms weighs by how well it separates."""
        if not self.terms.shape[1]:
            return np.ones(3)
        aucs = [auc(logits, self.positive) for logits in (out_of_fold[:, :3].sum(axis=1), out_of_fold[:, 3])]
        of_columns, of_terms = ndtri(np.clip(aucs, 0.51, 0.999)) ** 4
        return np.array([*[of_columns / 3] * 3, _TERMS_WEIGHT * of_terms])

    def _training_rows(self, allowed: np.ndarray, seed: int) -> np.ndarray:
        kinds = (self.positive, self.negative, ~self.positive & ~self.negative)
        positives, negatives, unlabeled = (np.flatnonzero(kind & allowed) for kind in kinds)
        parts = [rows[at_most(_MOST_OF_EACH, len(rows), seed)] for rows in (positives, negatives)]
        # The rows whose exponential clocks ring first are a weighted sample without replacement.
        clocks = np.random.default_rng(seed).exponential(size=len(unlabeled)) / self.bag_weights[unlabeled]
        return np.concatenate([*parts, unlabeled[np.argsort(clocks)[: max(_BAG_ROWS, len(parts[0]))]]])

    def _learn(self, rows: np.ndarray, seed: int) -> np.ndarray:
        classes = self.positive[rows]
        weights = np.where(classes | self.negative[rows], 1.0, _UNLABELED_WEIGHT)
        columns = min(0.3, 3 / math.sqrt(self.prepared.shape[1]))
        trees = {"n_estimators": _TREES, "max_features": columns, "random_state": seed}
        linear, boosted, extra = (
            learner.fit(self.prepared[rows], classes, sample_weight=weights)
            for learner in (
                LogisticRegression(C=0.3, tol=1e-3),
                GradientBoostingClassifier(learning_rate=0.15, max_depth=4, min_samples_leaf=8, **trees),
                ExtraTreesClassifier(min_samples_leaf=2, **trees),
            )
        )
        logits = [
            linear.decision_function(self.prepared),
            boosted.decision_function(self.prepared),
            logit(0.01 + 0.98 * extra.predict_proba(self.prepared)[:, 1]),
        ]
        if self.terms.shape[1]:
            of_terms = LogisticRegression(
                class_weight="balanced", solver="liblinear", dual=True, random_state=seed
            )
            logits.append(of_terms.fit(self.terms[rows], classes, weights).decision_function(self.terms))
        return np.column_stack(logits)


def _standardised(logits: np.ndarray) -> np.ndarray:
    return (logits - logits.mean(axis=0)) / np.maximum(logits.std(axis=0), 1e-6)
