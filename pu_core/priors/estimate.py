"""Estimating the population prior from known positives and unlabeled rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pu_core.crossfit.blend import blended_logits
from pu_core.data.columns import typed
from pu_core.data.labels import as_labels
from pu_core.data.splits import thinned
from pu_core.errors import InputError, listing
from pu_core.features import Features, fit_features
from pu_core.priors.scaled_sigmoid import label_frequency_range
from pu_core.sampling import SINGLE_SAMPLE, Shares, check_sampling

ESTIMATORS = ("auto", "scaled-sigmoid")
MAX_ROWS_OF_EACH = 10_000


@dataclass(frozen=True)
class PriorEstimate:
    """The population's share of positives. The range covers sampling noise, not a wrong assumption."""

    value: float
    low: float
    high: float


def estimate_prior(
    X: object, s: object, sampling: str = SINGLE_SAMPLE, estimator: str = "auto", random_state: int = 0
) -> PriorEstimate:
    """Estimate the share of positives in the population.

    It assumes that the known positives are typical of all positives, and that some kind of row is
    nearly always positive.

    Parameters
    ----------
    X : DataFrame, array or sparse matrix of shape (rows, columns)
    s : array of shape (rows,)
        1 for a known positive, 0 for an unlabeled row.
    sampling : "single-sample" or "case-control"
    estimator : "auto" or "scaled-sigmoid"
        "auto" is the recommended estimator, which is the scaled sigmoid.
    random_state : int

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> positive = rng.random(2000) < 0.3
    >>> X = rng.normal(size=(2000, 2)) + 3 * positive[:, None]
    >>> round(estimate_prior(X, positive & (rng.random(2000) < 0.5)).value, 1)
    0.3
    """
    check_sampling(sampling)
    if estimator not in ESTIMATORS:
        raise InputError(f'There is no prior estimator "{estimator}". Choose one of {listing(ESTIMATORS)}.')
    inputs = typed(X)
    return estimate_from(inputs, as_labels(s, len(inputs)), sampling, random_state)


def estimate_from(
    inputs: pd.DataFrame,
    labeled: np.ndarray,
    sampling: str,
    seed: int,
    fit: Callable[[pd.DataFrame], Features] = fit_features,
) -> PriorEstimate:
    """`estimate_prior` for rows that are already typed and checked."""
    rows = thinned(labeled, MAX_ROWS_OF_EACH, seed)
    inputs, kept = inputs.iloc[rows], labeled[rows]

    logits = blended_logits(fit(inputs).transform(inputs), kept, seed)
    already_known = float(labeled.mean()) if sampling == SINGLE_SAMPLE else 0.0

    def prior(label_frequency: float) -> float:
        shares = Shares.from_label_frequency(label_frequency, float(kept.mean()), sampling)
        return already_known + (1 - already_known) * shares.unlabeled_prior

    likeliest, lowest, highest = label_frequency_range(logits, kept)
    return PriorEstimate(prior(likeliest), prior(highest), prior(lowest))
