"""What an audit says that a list holds."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit

from pu_core.evaluation.audit import Count, undecided_positives
from pu_core.ranking.forecast import FEW, Forecast
from pu_core.ranking.ranked import RankedRows
from pu_core.workspace.audited import Audited


def measured_forecast(ranked: RankedRows, audited: Audited, size: int) -> Forecast:
    """Of the best `size` rows. Recall is a share of the positives that the whole ranking holds."""
    reviews, order = audited.labels.reviews, ranked.candidates.index
    # The two sides of the cut keep their decided rows, or the audit's sample of them would not be fair.
    above, below = np.zeros((2, len(audited.labels)), dtype=bool)
    above[order[: ranked.depths[size - 1] + 1]] = True
    below[order[ranked.depths[size - 1] + 1 :]] = True
    above, below = above & ~ranked.excluded, below & ~ranked.excluded
    found = reviews.positive & ~ranked.results.decided_at_training
    listed, missed = (
        undecided_positives(reviews, side).shifted(int(found[side].sum())) for side in (above, below)
    )

    checked = int(reviews.audited[above].sum())
    if checked < FEW:  # so few cannot place the best guess, but the whole audit's curve can
        guess = audited.chances[above & ~reviews.decided].sum() + found[above].sum()
        listed = replace(listed, value=float(np.clip(guess, listed.low, listed.high)))
    n_rows, total = len(ranked.ranking), listed + missed
    return Forecast(
        size=size,
        share=size / n_rows,
        recall=listed.value / total.value if total.value else 0.0,
        recall_range=share_range(listed, missed),
        held_out=0,
        finds=(listed.value, listed.low, listed.high),
        task=ranked.results.task,
        hidden=(total.low / n_rows, total.high / n_rows),
        audit_size=audited.size,
        checked=checked,
    )


def share_range(part: Count, rest: Count) -> tuple[float, float]:
    """The range of part / (part + rest). The two counts' errors add in squares, on the scale of log odds.

    >>> np.round(share_range(Count(40, 20, 80), Count(40, 40, 40)), 2).tolist()
    [0.33, 0.67]
    """

    def least(part: Count, rest: Count) -> float:
        if not (part.low and rest.value):
            return part.low / (part.low + rest.high) if rest.high else 1.0
        reach = math.hypot(math.log(part.value / part.low), math.log(rest.high / rest.value))
        return float(expit(math.log(part.value / rest.value) - reach))

    low = least(part, rest)
    return low, max(low, 1 - least(rest, part))
