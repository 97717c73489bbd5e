"""A check for biased labelling, after Teisseyre, Furmanczyk and Mielniczuk 2024, "Verifying the selected
completely at random assumption in positive-unlabeled learning"."""

from dataclasses import dataclass

import numpy as np

from pu_core.data.subsample import at_most
from pu_core.evaluation.metrics import auc

_DRAWS = 200
_MOST_ROWS = 1500
_MOST_COLUMNS = 100
_SEPARATE_FROM_AUC = 0.96


@dataclass(frozen=True)
class LabellingCheck:
    p_value: float
    conclusive: bool  # where classes overlap, the test rejects whatever the labelling
    column: int  # the prepared column in which the known positives stand out most


def check_labelling(
    prepared: np.ndarray, labeled: np.ndarray, logits: np.ndarray, share: float
) -> LabellingCheck:
    """Do the known positives differ from all presumed positives more than a random pick of those would?"""
    unlabeled = np.flatnonzero(~labeled)
    hidden = unlabeled[np.argsort(-logits[unlabeled])[: max(10, int(share * len(unlabeled)))]]
    presumed = np.concatenate([np.flatnonzero(labeled), hidden])
    presumed = presumed[at_most(_MOST_ROWS, len(presumed), 0)]
    columns = at_most(_MOST_COLUMNS, prepared.shape[1], 0)
    values = prepared[presumed][:, columns]
    known = labeled[presumed]
    order = np.argsort(values, axis=0)
    ends_of_ties = np.diff(np.take_along_axis(values, order, 0), axis=0, append=np.inf) > 0

    def distances(subset: np.ndarray) -> np.ndarray:
        """Each column's Kolmogorov-Smirnov statistic between a subset and the whole."""
        gaps = np.cumsum((subset / max(subset.sum(), 1) - 1 / len(subset))[order], axis=0)
        return np.abs(gaps * ends_of_ties).max(axis=0)

    rng = np.random.default_rng(0)
    observed = distances(known)
    as_large = sum(distances(rng.permutation(known)).sum() >= observed.sum() for _ in range(_DRAWS))
    separation = (auc(logits, labeled) - share / 2) / (1 - share)
    return LabellingCheck(
        float(1 + as_large) / (1 + _DRAWS),
        bool(separation > _SEPARATE_FROM_AUC),
        int(columns[observed.argmax()]),
    )
