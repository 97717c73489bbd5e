"""The share of positives among the unlabeled rows, once some of those have been reviewed."""

from collections.abc import Callable

import numpy as np

from pu_core.data.labels import Labels
from pu_core.evaluation.audit import Count, covered_rows, hidden_positives
from pu_core.priors.proportion import MixtureProportion
from pu_core.priors.verdict_curve import FREE_TILT, TYPICAL_TILT, VerdictCurve

FEWEST_CHECKED = 20  # with fewer, the known positives alone say more


def has_enough_verdicts(labels: Labels) -> bool:
    reviews = labels.reviews
    return reviews.checked.sum() >= (1 if reviews.has_audit else FEWEST_CHECKED)


def covers_ranking(logits: np.ndarray, labels: Labels) -> bool:
    """Whether rows were checked all along the ranking, and not only at its top."""
    in_lower_half = labels.reviews.checked & (logits < np.median(logits[labels.unlabeled]))
    return labels.reviews.has_audit or in_lower_half.sum() >= FEWEST_CHECKED


def curve_along(logits: np.ndarray, labels: Labels, counts: np.ndarray, bends: bool = True) -> VerdictCurve:
    """Verdicts that cover the ranking make it needless to assume that the known positives are typical."""
    tilt = FREE_TILT if covers_ranking(logits, labels) else TYPICAL_TILT
    return VerdictCurve(logits, labels, counts, tilt=tilt, bends=bends)


def audited_share(labels: Labels) -> MixtureProportion:
    covered = covered_rows(labels)
    return _share(hidden_positives(labels.reviews, covered), int(covered.sum()))


def reviewed_share(labels: Labels, curve: Callable[[], VerdictCurve]) -> MixtureProportion:
    """By a finished audit if there is one, and else by the curve."""
    if labels.reviews.has_audit:
        return audited_share(labels)
    return _share(curve().remaining().shifted(int(labels.reviews.positive.sum())), labels.n_unlabeled)


def _share(count: Count, n_rows: int) -> MixtureProportion:
    return MixtureProportion(count.value / n_rows, count.low / n_rows, count.high / n_rows)
