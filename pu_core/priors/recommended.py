"""The recommended estimate: several readings of the same scores, whose errors tend to differ in sign."""

import numpy as np

from pu_core.priors.bbe import bbe
from pu_core.priors.proportion import MixtureProportion
from pu_core.priors.scaled_sigmoid import ScaledSigmoid
from pu_core.priors.verdict_curve import normal_scores


def recommended(blended: np.ndarray, linear: np.ndarray, labeled: np.ndarray) -> MixtureProportion:
    """From the out-of-fold logits of a blend and of a linear model.

    A flexible learner's logit levels off where the rows are all positive, so the scaled sigmoid can miss
    that level and come out low. Neither a linear logit nor a rank levels off. BBE comes out high.
    """
    plain = ScaledSigmoid(blended, labeled).share()
    stretched = ScaledSigmoid(
        blended / (blended.std() or 1) + linear / (2 * linear.std() or 1), labeled
    ).share()
    by_rank = ScaledSigmoid(normal_scores(blended), labeled).share()
    middle = float(np.median([plain.value, by_rank.value, bbe(blended[labeled], blended[~labeled])]))
    # The range spans two shapes of curve, and so allows for some of the error in either.
    return MixtureProportion(
        (stretched.value + middle) / 2, min(stretched.low, by_rank.low), max(stretched.high, by_rank.high)
    )
