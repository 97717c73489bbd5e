"""Blending out-of-fold logits of being labeled, and adding learners on the verdicts to a blend."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier

from pu_core.crossfit.learners import CrossFit, Folds, boosted, kernel, linear
from pu_core.data.labels import Labels
from pu_core.data.splitter import Splitter
from pu_core.devices import one_thread

_PULL_TO_EQUAL = 20
_COMPONENTS = 50
_WIDE, _TREE_COLUMNS = 600, 150

_STAND_IN_WEIGHT = 200  # of all the undecided rows together
_SHARES = np.linspace(0, 1, 6)


def blend_weights(logits: np.ndarray, labeled: np.ndarray) -> tuple[np.ndarray, float]:
    """Logistic regression on learners' logits. No weight is negative, and few positives keep them alike."""
    centre = logits.mean(axis=0)
    count = logits.shape[1]
    centred = logits - centre

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:-1]
        blended = centred @ weights + parameters[-1]
        unevenness = weights - weights.mean()
        errors = expit(blended) - labeled
        cross_entropy = (np.logaddexp(0, blended) - labeled * blended).sum()
        value = cross_entropy + _PULL_TO_EQUAL * unevenness @ unevenness
        return value, np.append(errors @ centred + 2 * _PULL_TO_EQUAL * unevenness, errors.sum())

    start = np.append(np.full(count, 1 / count), -1.0)
    with one_thread():
        fitted = minimize(loss, start, jac=True, bounds=[(0, 10)] * count + [(None, None)]).x
    return fitted[:-1], float(fitted[-1] - centre @ fitted[:-1])


def main_components(prepared: np.ndarray, seed: int) -> np.ndarray:
    """Pixels and an encoder's vectors hold most of what matters in a few directions."""
    if min(prepared.shape) <= _COMPONENTS:
        return prepared
    components = PCA(_COMPONENTS, random_state=seed).fit_transform(prepared)
    return components / (components.std() or 1)


@dataclass(frozen=True, eq=False)
class BlendLogits:
    """Out-of-fold logits of being labeled."""

    blended: np.ndarray  # calibrated
    linear: np.ndarray  # of the blend's linear member


def sklearn_blend(
    prepared: np.ndarray, labeled: np.ndarray, splitter: Splitter, seed: int, has_columns: bool
) -> BlendLogits:
    """A blend of two learners from scikit-learn alone, since a neural run must not load XGBoost."""
    folds = Folds(prepared, labeled.astype(float), splitter.folds(labeled, 5, seed), seed)
    if has_columns:
        columns = [linear(folds, (0.01, 0.1, 1)).logits, _small_trees(folds)]
    else:
        columns = [linear(folds).logits, kernel(folds).logits]
    weights, offset = blend_weights(np.column_stack(columns), labeled)
    return BlendLogits(blended=np.column_stack(columns) @ weights + offset, linear=columns[0])


def _small_trees(folds: Folds) -> np.ndarray:
    options = {"max_iter": 40, "learning_rate": 0.15, "max_depth": 4, "max_bins": 63, "max_features": 0.4}
    trees = HistGradientBoostingClassifier(
        **options, l2_regularization=10.0, early_stopping=False, random_state=folds.seed
    )

    def held_logits(fold: int) -> np.ndarray:
        rows, targets, _ = folds.training(fold)
        columns = _most_telling(rows, targets)
        return trees.fit(rows[:, columns], targets).decision_function(folds.held(fold)[:, columns])

    # A second thread gains little here, and stalls when the dashboard takes a core.
    with one_thread():
        return folds.gather([held_logits(fold) for fold in range(folds.count)])


def _most_telling(rows: np.ndarray, targets: np.ndarray) -> np.ndarray | slice:
    """Among thousands of columns, these few trees find little but noise, and take long over it."""
    if rows.shape[1] <= _WIDE:
        return slice(None)
    covariances = (targets - targets.mean()) @ rows
    return np.sort(np.argsort(-np.abs(covariances) / (rows.std(axis=0) + 1e-6))[:_TREE_COLUMNS])


@dataclass(frozen=True, eq=False)
class VerdictLearners:
    """Learners for which an unlabeled row is no negative: they train on the rows whose class is known."""

    folds: Folds  # with the finds as positives
    labels: Labels
    covers_ranking: bool  # whether rows all along the ranking were checked, and not only its top

    def fit(self, with_trees: bool) -> dict[str, CrossFit]:
        weights = 1.0 * (self.labels.labeled | self.labels.reviews.decided)
        # Without negatives from low in the ranking, those rows would look positive. Each fold needs some.
        stand_in = _STAND_IN_WEIGHT * (0.001 if self.covers_ranking else 1)
        weights[weights == 0] = min(stand_in / max((weights == 0).sum(), 1), 0.5)
        folds = replace(self.folds, weights=weights)
        fits = {"Logistic regression, on the verdicts": linear(folds)}
        if with_trees:
            fits["Shallow boosted trees, on the verdicts"] = boosted(folds, depth=2, shrinkage=0.15)
        return fits

    def share_beside(self, blended: np.ndarray, own: np.ndarray) -> float:
        """The mean of the shares that `own` could have in a mix with `blended`, weighted by likelihood."""
        judges = self.labels.reviews.checked if self.covers_ranking else slice(None)
        classes = self.folds.targets[judges]
        likelihoods = []
        for share in _SHARES:
            mixed = ((1 - share) * blended + share * own)[judges]
            (slope,), offset = blend_weights(mixed[:, None], classes)
            logits = slope * mixed + offset
            likelihoods.append((classes * logits - np.logaddexp(0, logits)).sum())
        return float(softmax(likelihoods) @ _SHARES)
