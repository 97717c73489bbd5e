"""Signs, in held-out scores, that a result should not be taken at face value."""

import numpy as np

from pu_core import notices
from pu_core.evaluation.metrics import EvaluationSet
from pu_core.notices import Notice


def cautions(scores: np.ndarray, evaluation_set: EvaluationSet, threshold: float) -> list[Notice]:
    observed = evaluation_set.observe(scores, threshold)
    priors = evaluation_set.sought
    weights = evaluation_set.weights
    # The standard error of an AUC when the scores tell nothing.
    noise = np.sqrt((weights @ weights + 1 / evaluation_set.contrast_rows.sum()) / 12)
    found = []
    if observed.flagged in (0, 1):
        found.append(notices.constant_decisions(flags_all=observed.flagged == 1))
    elif (allowed := evaluation_set.allowed_priors(observed)) != priors:
        found.append(notices.prior_ruled_out(priors.prior, allowed.prior))
    elif not priors.prior / 3 <= observed.flagged <= priors.prior * 2:
        found.append(notices.decisions_against_prior(observed.flagged, priors.prior))
    if observed.proxy_auc < 0.5 + 2 * noise:
        found.append(notices.NO_BETTER_THAN_CHANCE)
    if observed.proxy_auc > 1 - priors.unlabeled_prior / 2 + noise:
        found.append(notices.TOO_GOOD)
    return found
