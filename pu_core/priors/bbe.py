"""Best bin estimation: Garg et al. 2021, "Mixture proportion estimation and PU learning"."""

import numpy as np

_DELTA, _GAMMA = 0.1, 0.01


def bbe(positives: np.ndarray, unlabeled: np.ndarray) -> float:
    """The ratio of the two sets' shares in the top bin that gives the lowest upper bound on it."""
    thresholds = np.unique(positives)

    def share_above(scores: np.ndarray) -> np.ndarray:
        return 1 - np.searchsorted(np.sort(scores), thresholds) / len(scores)

    def error_bound(scores: np.ndarray) -> float:
        return np.sqrt(np.log(4 / _DELTA) / (2 * len(scores)))

    of_positives = share_above(positives)
    of_unlabeled = share_above(unlabeled)
    slack = (1 + _GAMMA) * (error_bound(positives) + error_bound(unlabeled))
    best = np.argmin((of_unlabeled + slack) / of_positives)
    return min(1.0, float(of_unlabeled[best] / of_positives[best]))
