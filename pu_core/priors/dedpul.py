"""Ivanov 2020, "DEDPUL: difference-of-estimated-densities-based positive-unlabeled learning"."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.optimize import isotonic_regression

_GRID = 2048
_LARGEST_RATIO = 50


def dedpul(positives: np.ndarray, unlabeled: np.ndarray) -> float:
    """The share of positives among the unlabeled rows, from the ratio of the two densities of scores."""
    if not (positives.std() and unlabeled.std()):
        return float((unlabeled >= positives.min()).mean())
    unlabeled = np.sort(unlabeled)
    edges = np.linspace(min(positives.min(), unlabeled[0]), max(positives.max(), unlabeled[-1]), _GRID + 1)

    def density(scores: np.ndarray, bandwidth: float) -> np.ndarray:
        """A Gaussian kernel estimate, made on a grid so that its cost is linear."""
        counts = np.histogram(scores, edges, density=True)[0]
        smooth = gaussian_filter1d(counts, bandwidth * scores.std() / (edges[1] - edges[0]), mode="constant")
        return np.interp(unlabeled, (edges[1:] + edges[:-1]) / 2, smooth)

    ratios = np.minimum(density(positives, 0.1) / np.maximum(density(unlabeled, 0.05), 1e-12), _LARGEST_RATIO)
    ratios = median_filter(ratios, max(1, len(ratios) // 20), mode="nearest")
    return fixed_point(isotonic_regression(ratios).x)


def fixed_point(ratios: np.ndarray) -> float:
    """The share that equals its own mean posterior or, if that collapses to 0, the sharpest bend."""
    share = 1.0
    for _ in range(1000):
        before = share
        share = float(np.minimum(1, share * ratios).mean())
        if before - share < 1e-5:
            break
    if share > 0.005 and ratios.mean() >= 1:  # with a lower mean it is on its way to 0, however slowly
        return share
    shares = np.arange(0, 1, 0.001)
    sample = np.quantile(ratios, np.linspace(0, 1, 500))
    gaps = shares - np.minimum(1, shares[:, None] * sample).mean(axis=1)
    return float(shares[1:-1][np.argmax(np.where(gaps[1:-1] < 0.05, np.diff(gaps, 2), -np.inf))])
