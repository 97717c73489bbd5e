"""Soft labels that follow the clusters among images.

If the positives are several kinds of thing, a few known examples of each leave a learner unsure of whole
kinds. The unlabeled images show which belong together.
"""

import numpy as np
from scipy.special import expit
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

from pu_core.crossfit.blend import main_components
from pu_core.crossfit.shifting import shift_to_share
from pu_core.evaluation.metrics import auc
from pu_core.scorers.combined import safe_logit

_NEIGHBOURS = 10
_ROUNDS = 2
_OWN_SHARE = 0.2
_SHARPENING = 2.5  # a mean over neighbours is far less sure than its evidence


def spread_to_neighbours(
    vectors: np.ndarray, targets: np.ndarray, decided: np.ndarray, logits: np.ndarray, seed: int
) -> np.ndarray | None:
    """The `targets`, with those not `decided` drawn towards their neighbours'. Their mean stays.

    None unless the neighbours tell the known positives better than the out-of-fold `logits` do, as when
    what makes an image positive is a detail.
    """
    if len(vectors) <= 2 * _NEIGHBOURS or decided.all():
        return None
    links = kneighbors_graph(normalize(main_components(vectors, seed)), _NEIGHBOURS)
    neighbourhood = normalize(links + links.T, "l1")
    known = decided & (targets == 1)
    if auc(neighbourhood @ targets, known) <= auc(logits, known):
        return None
    spread = targets
    for _ in range(_ROUNDS):
        spread = _OWN_SHARE * targets + (1 - _OWN_SHARE) * neighbourhood @ spread
    sharp = _SHARPENING * safe_logit(np.clip(spread, 0.01, 0.99))
    sharp += shift_to_share(sharp[~decided], float(targets[~decided].mean()))
    return np.where(decided, targets, expit(sharp))
