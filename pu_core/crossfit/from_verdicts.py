"""Learners for which an unlabeled row is no negative: they train on the rows whose class is known."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from pu_core.crossfit import smooth, trees
from pu_core.crossfit.blend import blend_weights
from pu_core.crossfit.folds import CrossFit, Folds
from pu_core.data.labels import Labels

_STAND_IN_WEIGHT = 200  # of all the undecided rows together
_SHARES = np.linspace(0, 1, 6)


@dataclass(frozen=True, eq=False)
class VerdictLearners:
    folds: Folds  # with the finds as positives
    labels: Labels
    covers_ranking: bool  # whether rows all along the ranking were checked, and not only its top

    def fit(self, with_trees: bool) -> dict[str, CrossFit]:
        weights = 1.0 * (self.labels.labeled | self.labels.reviews.decided)
        # Without negatives from low in the ranking, those rows would look positive. Each fold needs some.
        stand_in = _STAND_IN_WEIGHT * (0.001 if self.covers_ranking else 1)
        weights[weights == 0] = min(stand_in / max((weights == 0).sum(), 1), 0.5)
        folds = replace(self.folds, weights=weights)
        fits = {"Logistic regression, on the verdicts": smooth.linear(folds)}
        if with_trees:
            fits["Shallow boosted trees, on the verdicts"] = trees.boosted(folds, depth=2, shrinkage=0.15)
        return fits

    def share_beside(self, blended: np.ndarray, own: np.ndarray) -> float:
        """The mean of the shares that `own` could have in a mix with `blended`, weighted by likelihood."""
        judges = self.labels.reviews.checked if self.covers_ranking else slice(None)
        classes = self.folds.targets[judges]
        likelihoods = []
        for share in _SHARES:
            mixed = ((1 - share) * blended + share * own)[judges]
            (slope,), offset = blend_weights(mixed[:, None], classes)
            logits = slope * mixed + offset
            likelihoods.append((classes * logits - np.logaddexp(0, logits)).sum())
        return float(softmax(likelihoods) @ _SHARES)
