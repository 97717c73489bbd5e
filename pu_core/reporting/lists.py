"""A list's forecast, and the verdicts on it, in plain words."""

from pu_core.errors import counted
from pu_core.ranking.forecast import Forecast
from pu_core.ranking.ranked import RankedRows
from pu_core.ranking.shortlist import Shortlist
from pu_core.reporting.priors import rounded


def forecast_cards(forecast: Forecast) -> list[tuple[str, str, str]]:
    """Each headline metric's name, its value and what it rests on. What needs no prior comes first."""
    basis = "If known positives are typical" if forecast.task.has_known_examples else "Rests on the priors"
    of_finds = "Rests on the prior"
    if forecast.audit_size:
        basis = of_finds = "Measured by the audit"
    low, high = forecast.recall_range
    least, most = forecast.lift_range
    likely, fewest, all_told = map(rounded, forecast.finds)
    middle = "too few cases to say more" if forecast.is_rough else f"best guess {likely}"
    return [
        ("Recall", f"{forecast.recall:.0%}", f"{basis}; {low:.0%} to {high:.0%}"),
        ("Lift", f"{forecast.lift:.1f}x", f"{basis}; {least:.1f}x to {most:.1f}x"),
        ("Expected finds", f"{fewest} to {all_told}", f"{of_finds}; {middle}"),
    ]


def forecast_in_words(forecast: Forecast, noun: str) -> tuple[str, str]:
    """What was measured, and what rests on the prior."""
    if forecast.audit_size:
        return _measured_in_words(forecast, noun)
    task = forecast.task
    low, high = forecast.recall_range
    least, most = (f"{share:.1%}" for share in forecast.hidden)
    kind = f"{task.sought_noun}, as estimated from rows"
    if task.has_known_examples:
        kind = f"{forecast.held_out:,} known positives that were"
    supposed = least if least == most else f"{least} to {most}"
    caution = " Few of them fall within this list, so these figures are rough." if forecast.is_rough else ""
    return (
        f"This list holds {forecast.share:.1%} of the unlabeled {noun}s and captures "
        f"{forecast.recall:.0%} ({low:.0%} to {high:.0%}) of the {kind} withheld from training: about "
        f"{forecast.lift:.1f} times chance.{caution}",
        f"If {supposed} of the unlabeled {noun}s are hidden {task.sought_noun}, the list of "
        f"{forecast.size:,} holds roughly {rounded(forecast.finds[1])} to {rounded(forecast.finds[2])} of "
        "them. That assumes that the known positives resemble the hidden ones.",
    )


def _measured_in_words(forecast: Forecast, noun: str) -> tuple[str, str]:
    low, high = forecast.recall_range
    caution = (
        " Few of the audit's rows lie this high, so these figures are rough." if forecast.is_rough else ""
    )
    return (
        f"This list holds {forecast.share:.1%} of the unlabeled {noun}s and {forecast.recall:.0%} "
        f"({low:.0%} to {high:.0%}) of the {forecast.task.sought_noun} among them: about "
        f"{forecast.lift:.1f} times chance.{caution}",
        f"The list of {forecast.size:,} holds {rounded(forecast.finds[1])} to {rounded(forecast.finds[2])} "
        f"of them. That is measured by an audit of {counted(forecast.audit_size, f'random {noun}')}, and "
        "assumes only that its verdicts are right.",
    )


def exclusions_in_words(ranked: RankedRows) -> list[str]:
    """What is kept off the list; nothing if no file is."""
    reports = [contribution.report for contribution in ranked.exclusions.contributions]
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
