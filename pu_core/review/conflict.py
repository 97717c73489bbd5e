"""Whether an audit contradicts what the known positives say by themselves."""

from pu_core.data.sampling import PriorEstimate
from pu_core.notices import Notice
from pu_core.priors.recommended import recommended
from pu_core.priors.words import hidden_count, rounded
from pu_core.review.audit import Audited
from pu_core.runs.results import Results
from pu_core.scorers.combined import safe_logit


def by_known_positives(results: Results) -> PriorEstimate:
    """The prior if they are typical. A run's own has learned from any verdicts, and so hides a conflict."""
    if not results.spec.data.verdicts or results.task.prior.ends is None:
        return results.task.prior

    def estimate() -> PriorEstimate:
        labels = results.evaluation_set().labels
        sampled = ~labels.reviews.apart
        logits = safe_logit(results.test_scores[sampled].clip(1e-6, 1 - 1e-6))
        return recommended(logits, logits, labels.labeled[sampled]).as_prior(results.labels)

    return results.cache.get("by known positives", None, estimate)


def conflict_of(audited: Audited | None) -> list[Notice]:
    if audited is None:
        return []
    measured, implied = audited.task.prior, by_known_positives(audited.results)
    if measured.low <= implied.high and implied.low <= measured.high:
        return []
    audit, other = (
        " to ".join(dict.fromkeys(map(rounded, (count.low, count.high))))
        for count in (hidden_count(prior, audited.labels) for prior in (measured, implied))
    )
    source, reading = "your known positives alone imply", "They are not typical"
    if implied.ends is None:
        source, reading = "your prior implies", "That prior is wrong"
    text = (
        f"The audit finds {audit} hidden positives in all, and rules out the {other} that "
        f"{source}. "
        f"{reading}, so trust the audit."
    )
    return [Notice("audit-contradicts", text)]
