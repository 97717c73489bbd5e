"""The share of positives among the unlabeled rows, once some of those have been reviewed."""

from collections.abc import Callable

from pu_core.data.labels import Labels
from pu_core.evaluation.audit import Count, covered_rows, hidden_positives
from pu_core.priors.proportion import MixtureProportion
from pu_core.priors.verdict_curve import VerdictCurve

FEWEST_CHECKED = 20  # with fewer, the known positives alone say more


def has_enough_verdicts(labels: Labels) -> bool:
    return labels.reviews.has_audit or labels.reviews.checked.sum() >= FEWEST_CHECKED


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
