"""Double PU's three kinds of people."""

import numpy as np

from pu_core.crossfit.blend import main_components
from pu_core.scorers.kernel import default_gamma, rbf_features

TARGET, LOYAL_GROUP, UNINTERESTED = 2, 1, 0
_SHARPNESS = 4  # so that a row's neighbourhood is a small part of the whole


def three_groups(
    prepared: np.ndarray, targets: np.ndarray, known_loyal: np.ndarray, loyal_share: float
) -> np.ndarray:
    """Of the rows that are no targets, the `loyal_share` nearest to the known loyal count as loyal."""
    points = main_components(prepared, 0)
    closeness = rbf_features(points, points, _SHARPNESS * default_gamma(points))
    loyal_nearby = closeness @ known_loyal / closeness.sum(axis=1)
    cut = np.quantile(loyal_nearby[~targets], 1 - loyal_share) if not targets.all() else np.inf
    return np.select(
        [known_loyal, targets, loyal_nearby > cut], [LOYAL_GROUP, TARGET, LOYAL_GROUP], UNINTERESTED
    )
