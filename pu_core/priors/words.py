"""Priors in plain words, for the dashboard and the CLI alike."""

from pu_core.data.labels import Labels
from pu_core.data.sampling import ClassPriors, PriorEstimate
from pu_core.data.tasks import Task
from pu_core.errors import counted, listing
from pu_core.evaluation.audit import Count
from pu_core.evaluation.bias import widened
from pu_core.priors.labelling import LabellingCheck


def rounded(count: float) -> str:
    return f"{round(float(f'{count:.2g}')):,}"


def rounded_down(count: float) -> str:
    """
    >>> rounded_down(1590), rounded_down(7.9), rounded_down(0)
    ('1,500', '7', '0')
    """
    whole = int(count + 1e-6)
    return f"{whole - whole % 10 ** max(len(str(whole)) - 2, 0):,}"


def hidden_count(estimate: PriorEstimate, labels: Labels) -> Count:
    """The positives among the unlabeled rows, less those who have converted."""
    counts = (
        ClassPriors(prior, labels.labeled_share, labels.sampling).unlabeled_prior * labels.n_unlabeled
        for prior in (estimate.value, estimate.low, estimate.high)
    )
    return Count(*(max(0.0, count - int(labels.reviews.converted.sum())) for count in counts))


def in_rows(
    estimate: PriorEstimate, labels: Labels, noun: str, may_be_biased: bool, is_measured: bool = False
) -> str:
    """The best guess with its condition, which way it errs, and what would settle it."""
    n_rows = labels.n_unlabeled - int(labels.reviews.converted.sum())
    hidden, rows = hidden_count(estimate, labels), counted(n_rows, f"unlabeled {noun}")
    value, span = rounded(hidden.value), f"{rounded_down(hidden.low)} to {rounded(hidden.high)}"
    is_open = estimate.is_unsettled and not is_measured
    shares = (
        f"{hidden.value / max(n_rows, 1):.1%} of them, and makes the prior {estimate.value:.1%} of the "
        "whole population."
    )
    if estimate.ends is None:
        return f"About {value} of your {rows} are positive. That is {shares}"
    step = f"{'Give the prior, or audit' if is_open else 'Audit'} 200 random {noun}s to settle it."
    if may_be_biased:
        most = rounded(hidden_count(widened(estimate), labels).high)
        return (
            f"About {value} of your {rows} are positive if the known ones are typical ({span}), which makes "
            f"the prior {estimate.value:.1%}. If the obvious ones came first, there are more: up to "
            f"{most}. {step}"
        )
    if is_open:
        return f"Perhaps {value} of your {rows} are positive, but the data allows {span}. {step}"
    return f"About {value} of your {rows} are positive; {span} is plausible. That is {shares}"


def task_in_words(task: Task, labels: Labels, noun: str, may_be_biased: bool = False) -> str:
    """What the priors say about these rows."""
    if task.loyal_prior is None:
        return in_rows(task.prior, labels, noun, may_be_biased)

    def share(estimate: PriorEstimate) -> str:
        spread = f" ({estimate.low:.1%} to {estimate.high:.1%})" if estimate.high > estimate.low else ""
        return f"{estimate.value:.1%}{spread}"

    caveat = f" If the known ones are not typical, up to {widened(task.prior).high:.0%} may be interested."
    caveat *= bool(may_be_biased and task.prior.ends)
    return (
        f"Of the whole population, {share(task.prior)} are interested, and {share(task.loyal_prior)} are "
        f"interested and loyal already. That leaves {task.sought_prior:.1%} as targets.{caveat}"
    )


def labelling_in_words(check: LabellingCheck, telling_column: str | None) -> str:
    if not check.conclusive:
        return (
            "This check cannot tell, because positives and the rest overlap here. Think about how your "
            "positives became known, or audit 200 rows."
        )
    if check.p_value > 0.05:
        return (
            f"This check cannot tell (p = {check.p_value:.2f}). It compares your known positives only with "
            "rows that resemble them, so it misses kinds that rarely became known. An audit shows those."
        )
    column = "" if telling_column is None else f", most of all in {listing([telling_column])}"
    return (
        f"The known positives differ from the likely hidden ones (p = {check.p_value:.3f}){column}. "
        "If so, the prior is too low and the figures too rosy; try PUSB or SAR-EM. A wrong prior can also "
        "cause this."
    )
