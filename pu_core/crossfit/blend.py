"""Blending out-of-fold logits of being labeled."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from pu_core.crossfit.folds import Folds
from pu_core.crossfit.smooth import kernel, linear
from pu_core.data.splitter import Splitter

_PULL_TO_EQUAL = 20
_COMPONENTS = 50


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
    with threadpool_limits(1):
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
    # A second thread gains little here, and stalls when the dashboard takes a core.
    with threadpool_limits(1):
        return folds.gather(
            [
                trees.fit(*folds.training(fold)).decision_function(folds.held(fold))
                for fold in range(folds.count)
            ]
        )
