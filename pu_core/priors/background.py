"""From the prior among the rows that had a chance to become known, to that of the whole table."""

import numpy as np
from scipy.special import expit

from pu_core.crossfit.shifting import shift_to_share
from pu_core.data.labels import Labels
from pu_core.data.sampling import SINGLE_SAMPLE, ClassPriors
from pu_core.data.tasks import Task
from pu_core.priors.proportion import MixtureProportion
from pu_core.scorers.combined import safe_logit


def among_all(task: Task, labels: Labels, background: np.ndarray, scores: np.ndarray, n_rows: int) -> Task:
    """A row elsewhere is as likely to be positive as one of the background with its score.

    The table's own rows are the first `n_rows`. A given prior stays as it is.
    """
    if task.prior.ends is None:
        return task
    inside, own = labels.take(background), labels.take(np.arange(n_rows))
    logits = safe_logit(scores.clip(1e-6, 1 - 1e-6))

    def hidden_share(prior: float) -> float:
        priors = ClassPriors(prior, inside.labeled_share, labels.sampling)
        chances = expit(logits + shift_to_share(logits[background & labels.population], prior))
        if labels.sampling == SINGLE_SAMPLE:
            chances = np.where(background, priors.given_unlabeled(chances), chances)
        return float(chances[:n_rows][own.unlabeled].mean())

    shares = map(hidden_share, (task.prior.value, task.prior.low, task.prior.high))
    return task.with_prior(MixtureProportion(*shares).as_prior(own))
