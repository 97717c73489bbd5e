"""Double PU's three kinds of people."""

import numpy as np

from pu_core.crossfit.blend import main_components
from pu_core.crossfit.folds import Folds
from pu_core.crossfit.smooth import kernel
from pu_core.data.splitter import assign_folds

TARGET, LOYAL_GROUP, UNINTERESTED = 2, 1, 0


def three_groups(
    prepared: np.ndarray, targets: np.ndarray, known_loyal: np.ndarray, loyal_share: float
) -> np.ndarray:
    """Of the rows that are no targets, the `loyal_share` most like the known loyal count as loyal."""
    likeness = known_loyal.astype(float)
    if min(known_loyal.sum(), (~known_loyal).sum()) > 1:
        points = main_components(prepared, 0)
        likeness = kernel(Folds(points, likeness, assign_folds(known_loyal, 3, 0), 0)).logits
    cut = np.quantile(likeness[~targets], 1 - loyal_share) if not targets.all() else np.inf
    return np.select([known_loyal, targets, likeness > cut], [LOYAL_GROUP, TARGET, LOYAL_GROUP], UNINTERESTED)
