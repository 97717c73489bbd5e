"""The scaled sigmoid: Pr(labeled | logit) = label_frequency * sigmoid(slope * logit + offset).

Even a certain positive is labeled only with the label frequency, so that is where the curve levels off.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from pu_core.sampling import CASE_CONTROL, Shares

# Shares of positives among the unlabeled rows that are tried, evenly spaced in their logit.
_CANDIDATES = expit(np.linspace(-8, 3, 221))
_BINS = 400
_HALF_CHI_SQUARED_95 = 1.92


def label_frequency_range(logits: np.ndarray, labeled: np.ndarray) -> tuple[float, float, float]:
    """The likeliest label frequency, and the lowest and highest of its 95% profile-likelihood range."""
    # Pooling rows of nearly equal logit makes each fit's cost independent of the table's size.
    edges = np.quantile(logits, np.linspace(0, 1, _BINS + 1)[1:-1])
    bins = np.unique(np.searchsorted(edges, logits), return_inverse=True)[1]
    rows, hits = np.bincount(bins), np.bincount(bins, labeled)
    centres = np.bincount(bins, logits - logits.mean()) / rows

    def deviance(curve: np.ndarray, frequency: float) -> tuple[float, np.ndarray]:
        posterior = expit(curve[0] * centres + curve[1])
        chance = np.clip(frequency * posterior, 1e-12, 1 - 1e-12)
        slopes = (rows * chance - hits) * (1 - posterior) / (1 - chance)
        value = -(hits * np.log(chance) + (rows - hits) * np.log1p(-chance)).sum()
        return value, np.array([slopes @ centres, slopes.sum()])

    frequencies = np.array(
        [Shares(share, float(labeled.mean()), CASE_CONTROL).label_frequency for share in _CANDIDATES]
    )
    curve, profile = np.array([1.0, -2.0]), np.empty(len(frequencies))
    for place, frequency in enumerate(frequencies):
        fit = minimize(deviance, curve, args=(frequency,), jac=True, bounds=[(0, 50), (None, None)])
        curve, profile[place] = fit.x, fit.fun
    plausible = frequencies[profile <= profile.min() + _HALF_CHI_SQUARED_95]
    return float(frequencies[profile.argmin()]), float(plausible.min()), float(plausible.max())
