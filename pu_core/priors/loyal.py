"""Double PU's second prior. Among the interested, the loyal are one more PU problem."""

from collections.abc import Callable

import numpy as np

from pu_core.data.sampling import Loyalty
from pu_core.errors import InputError, counted
from pu_core.priors.proportion import PriorEstimate

FEWEST_LOYAL = 30
_SMALLEST_SHARE = 0.02


def loyal_prior(
    prior: PriorEstimate,
    labeled: np.ndarray,
    loyalty: Loyalty,
    complete: bool,
    estimate_among_interested: Callable[[], PriorEstimate],
) -> tuple[PriorEstimate, list[str]]:
    """The share of the population that is interested and loyal, and what the user should be told of it."""
    known, least, notes = int(loyalty.known.sum()), loyalty.lowest_prior(1.0, labeled), []
    share = PriorEstimate(least, least, least)
    if complete and loyalty.apart:
        raise InputError(
            "loyalty_complete says that every loyal row of the interested list is marked, but none is. "
            "Leave the setting out."
        )
    if not complete and (known < FEWEST_LOYAL or known < _SMALLEST_SHARE * labeled.sum()):
        notes.append(
            f"The loyal prior cannot be estimated from {counted(known, 'known loyal row')}. It is set to the "
            f"least that they allow, {prior.value * least:.2%}, so this is almost ordinary PU on interest. "
            "If you know the share, give it."
        )
    elif not complete:
        share = estimate_among_interested()
    return PriorEstimate(prior.value * share.value, prior.low * share.low, prior.high * share.high), notes
