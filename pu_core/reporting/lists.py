"""A list's forecast, and the verdicts on it, in plain words."""

from dataclasses import replace

from pu_core.errors import counted
from pu_core.evaluation.catalogue import LIFT, RECALL, Basis, audited_metrics, metrics_for
from pu_core.ranking.forecast import Forecast
from pu_core.ranking.ranked import RankedRows
from pu_core.ranking.shortlist import Shortlist
from pu_core.reporting.grades import Figure, doubt_about, graded
from pu_core.reporting.priors import rounded

_LIST_RECALL = replace(RECALL, meaning="The share of the positives that the list holds.")
_LIST_LIFT = replace(LIFT, meaning="How many times likelier a listed row is positive than a random one.")
_FINDS = replace(
    LIFT,
    key="finds",
    label="Expected finds",
    meaning="How many rows of the list are positive.",
    pattern="{:,.0f}",
    basis=Basis.PRIOR,
    firm_width=0.0,
)


def forecast_figures(forecast: Forecast) -> list[Figure]:
    """Recall, lift and finds. What needs no prior comes first."""
    metrics = (_LIST_RECALL, _LIST_LIFT, _FINDS)
    recall, lift, finds = (
        audited_metrics(metrics) if forecast.audit_size else metrics_for(forecast.task, metrics)
    )
    likely, fewest, most = (float(f"{count:.2g}") for count in forecast.finds)
    return [
        graded(
            recall,
            forecast.recall,
            forecast.recall_range,
            doubt_about(recall, forecast.recall_range),
            [f"Of a list of {forecast.size:,}"],
        ),
        graded(lift, forecast.lift, forecast.lift_range, doubt_about(lift, forecast.lift_range)),
        graded(finds, likely, (fewest, most), doubt_about(finds, (fewest, most), forecast.lift_range)),
    ]


def forecast_in_words(forecast: Forecast, noun: str) -> tuple[str, str]:
    """What was seen, and what rests on the prior."""
    if forecast.audit_size:
        return _measured_in_words(forecast, noun)
    task = forecast.task
    low, high = forecast.recall_range
    least, most = (f"{share:.1%}" for share in forecast.hidden)
    kind = f"{task.sought_noun}, as estimated from {noun}s that the model did not train on,"
    if task.has_known_examples:
        kind = f"{forecast.held_out:,} known positives, scored by models that did not train on them,"
    supposed = least if least == most else f"{least} to {most}"
    caution = " Few of them do, so these figures are rough." if forecast.is_rough else ""
    return (
        f"This list holds {forecast.share:.1%} of the unlabeled {noun}s. Of the {kind} {low:.0%} to "
        f"{high:.0%} rank as high.{caution} It holds that share of the hidden ones only if they are like the "
        "known ones; if the obvious cases became known first, it holds less.",
        f"If {supposed} of the unlabeled {noun}s are hidden {task.sought_noun}, the list of "
        f"{forecast.size:,} holds roughly {rounded(forecast.finds[1])} to {rounded(forecast.finds[2])} of "
        "them.",
    )


def _measured_in_words(forecast: Forecast, noun: str) -> tuple[str, str]:
    low, high = forecast.recall_range
    caution = (
        " Few of the audit's rows lie this high, so these figures are rough." if forecast.is_rough else ""
    )
    return (
        f"This list holds {forecast.share:.1%} of the unlabeled {noun}s and {low:.0%} to "
        f"{high:.0%} of the {forecast.task.sought_noun} among them.{caution}",
        f"The list of {forecast.size:,} holds {rounded(forecast.finds[1])} to {rounded(forecast.finds[2])} "
        f"of them. That is measured by an audit of {counted(forecast.audit_size, f'random {noun}')}, and "
        "assumes only that its verdicts are right.",
    )


def exclusions_in_words(ranked: RankedRows) -> list[str]:
    """What is kept off the list; nothing if no file is."""
    reports = [contribution.report for contribution in ranked.exclusions.contributions]
    if n_loyal := int(ranked.newly_loyal.sum()):
        reports.append(f"Since this run, you have marked {n_loyal:,} more as loyal.")
    kept_off = counted(
        int(ranked.excluded[ranked.candidates.index].sum()), f"unlabeled {ranked.results.spec.data.noun}"
    )
    return [f"Exclusions keep {kept_off} off every list.", *reports] if reports else []


def additions_in_words(shortlist: Shortlist) -> list[str]:
    """Who is on the list beside the rows that were asked for."""
    sentences = []
    if shortlist.with_interested:
        added = len(shortlist.ranked.interested)
        sentences.append(f"The {added:,} known interested come first, and are no part of these figures.")
    if shortlist.control_share:
        control = int((shortlist.rows["group"] == "control").sum())
        sentences.append(f"Of the list, {control:,} are a control group, to be left alone.")
    return sentences
