"""Signs, in held-out scores, that a result should not be taken at face value."""

import numpy as np

from pu_core.evaluation.metrics import EvaluationSet


def cautions(scores: np.ndarray, evaluation_set: EvaluationSet, threshold: float) -> list[str]:
    observed, shares = evaluation_set.observe(scores, threshold), evaluation_set.sought
    # The standard error of an AUC when the scores tell nothing.
    noise = np.sqrt((evaluation_set.weights @ evaluation_set.weights + 1 / evaluation_set.others.sum()) / 12)
    found = []
    if observed.flagged in (0, 1):
        found.append(
            f"The model flags {'all' if observed.flagged else 'none'} of the held-out rows as positive. Its "
            "ranking may still be useful, but its yes-or-no answers are not. Try another method or prior."
        )
    elif not shares.prior / 3 <= observed.flagged <= shares.prior * 2:
        found.append(
            f"The model flags {observed.flagged:.1%} of held-out rows, while the prior says that "
            f"{shares.prior:.1%} are positive. Trust its ranking more than its yes-or-no answers."
        )
    if observed.proxy_auc < 0.5 + 2 * noise:
        found.append(
            "Held-out known positives do not score clearly above the other rows, so this model may be no "
            "better than chance. More known positives or more telling columns would help."
        )
    if observed.proxy_auc > 1 - shares.unlabeled_prior / 2 + noise:
        found.append(
            "Known positives stand out more than this prior allows, so the estimated figures are too rosy. "
            "The prior may be too high, or a column may give the label away."
        )
    return found
