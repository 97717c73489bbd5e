"""Cross-fitted logistic regression, on the columns themselves or on RBF features."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from pu_core.crossfit.folds import CrossFit, Folds
from pu_core.scorers import Linear
from pu_core.scorers.kernel import Nystroem

_MOST_BYTES_SIDE_BY_SIDE = 50_000_000


def fit_logistic(
    regression: LogisticRegression, rows: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
) -> Linear:
    """A soft target counts as a positive and a negative row, weighted."""
    as_positive, as_negative = np.flatnonzero(targets > 0), np.flatnonzero(targets < 1)
    order = np.concatenate([as_positive, as_negative])
    shares = np.concatenate([targets[as_positive], 1 - targets[as_negative]])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # held-out rows judge each fit
        classes = np.arange(len(order)) < len(as_positive)
        regression.fit(
            rows[order], classes, sample_weight=shares if weights is None else shares * weights[order]
        )
    return Linear(regression.coef_[0].astype(float), float(regression.intercept_[0]))


def linear(folds: Folds, inverse_penalties: Sequence[float] = (3e-4, 3e-3, 0.03, 0.3, 3)) -> CrossFit:
    """Weaken the L2 penalty for as long as that helps out of fold."""
    regressions = [LogisticRegression(warm_start=True, max_iter=60, tol=3e-4) for _ in range(folds.count)]

    def fit(fold: int, inverse_penalty: float) -> Linear:
        return fit_logistic(regressions[fold].set_params(C=inverse_penalty), *folds.training(fold))

    # Each fit copies its rows, so large ones take turns.
    at_once = 1 if folds.prepared.nbytes > _MOST_BYTES_SIDE_BY_SIDE else None
    best = None
    # The threads share one filter of warnings, so it is set and restored here, around them all.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for inverse_penalty in inverse_penalties:
            models = folds.each(partial(fit, inverse_penalty=inverse_penalty), at_once)
            logits = folds.gather(
                [folds.held(fold) @ model.coefficients + model.intercept for fold, model in enumerate(models)]
            )
            if best and folds.loss(logits) > folds.loss(best.logits):
                break
            coefficients = np.mean([model.coefficients for model in models], axis=0)
            intercept = sum(model.intercept for model in models) / folds.count
            best = CrossFit(logits, Linear(coefficients, intercept), f"penalty {1 / inverse_penalty:.3g}")
    assert best is not None
    return best


def kernel(folds: Folds) -> CrossFit:
    """Nystroem's approximation to Gaussian-kernel logistic regression."""
    with threadpool_limits(1):
        features = Nystroem.fit(folds.prepared, folds.seed)
        mapped = features.transform(folds.prepared)
    fit = linear(replace(folds, prepared=mapped), (0.3, 1, 3, 10, 30, 100))
    assert isinstance(fit.scorer, Linear)
    return replace(fit, scorer=features.scorer(fit.scorer.coefficients, fit.scorer.intercept))
