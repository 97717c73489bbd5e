"""Priors in plain words, for the dashboard and the CLI alike."""

from pu_core.data.labels import Labels
from pu_core.data.sampling import ClassPriors, PriorEstimate
from pu_core.data.tasks import DoubleTask, Task
from pu_core.errors import counted, listing
from pu_core.priors.labelling import LabellingCheck


def rounded(count: float) -> str:
    return f"{round(float(f'{count:.2g}')):,}"


def in_rows(estimate: PriorEstimate, labeled: int, unlabeled: int, sampling: str, noun: str = "row") -> str:
    """
    >>> print(in_rows(PriorEstimate(0.155, 0.125, 0.2), 1000, 19000, "single-sample").replace(". ", ".\\n"))
    About 2,100 of your 19,000 unlabeled rows are positive; 1,500 to 3,000 is plausible.
    That is 11.1% of them, and makes the prior 15.5% of the whole population.
    """
    value, low, high = (
        ClassPriors(prior, labeled / (labeled + unlabeled), sampling).unlabeled_prior
        for prior in (estimate.value, estimate.low, estimate.high)
    )
    spread = f"; {rounded(low * unlabeled)} to {rounded(high * unlabeled)} is plausible" if high > low else ""
    return (
        f"About {rounded(value * unlabeled)} of your {counted(unlabeled, f'unlabeled {noun}')} "
        f"are positive{spread}. That is {value:.1%} of them, and makes the prior "
        f"{estimate.value:.1%} of the whole population."
    )


def task_in_words(task: Task, labels: Labels, noun: str) -> str:
    """What the priors say about these rows."""
    if not isinstance(task, DoubleTask):
        return in_rows(task.prior, labels.n_labeled, labels.n_unlabeled, labels.sampling, noun)

    def share(estimate: PriorEstimate) -> str:
        spread = f" ({estimate.low:.1%} to {estimate.high:.1%})" if estimate.high > estimate.low else ""
        return f"{estimate.value:.1%}{spread}"

    return (
        f"Of the whole population, {share(task.prior)} are interested, and {share(task.loyal_prior)} are "
        f"interested and loyal already. That leaves {task.sought_prior:.1%} as targets."
    )


def labelling_in_words(check: LabellingCheck, telling_column: str | None) -> str:
    if not check.conclusive:
        return (
            "Inconclusive: positives and the rest overlap here, and then this check cries wolf. Think about "
            "how your positives became known."
        )
    if check.p_value > 0.05:
        return f"No sign of bias (p = {check.p_value:.2f}). A wholly unknown kind would not show."
    column = "" if telling_column is None else f", most of all in {listing([telling_column])}"
    return (
        f"The known positives differ from the likely hidden ones (p = {check.p_value:.3f}){column}. "
        "If so, the prior is too low and the figures too rosy; try PUSB or SAR-EM. A wrong prior can also "
        "cause this."
    )
