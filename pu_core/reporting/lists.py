"""A list's forecast, and the verdicts on it, in plain words."""

import pandas as pd

from pu_core.data.verdicts import VERDICTS
from pu_core.errors import counted
from pu_core.evaluation.metrics import wilson
from pu_core.ranking.forecast import Forecast
from pu_core.ranking.ranked import RankedRows
from pu_core.ranking.shortlist import Shortlist
from pu_core.reporting.priors import rounded


def forecast_cards(forecast: Forecast) -> list[tuple[str, str, str]]:
    """Each headline metric's name, its value and what it rests on. What needs no prior comes first."""
    basis = "Measured" if forecast.task.has_known_examples else "Rests on the priors"
    low, high = forecast.recall_range
    least, most = forecast.lift_range
    likely, fewest, all_told = map(rounded, forecast.finds)
    middle = "too few cases to say more" if forecast.is_rough else f"best guess {likely}"
    return [
        ("Recall", f"{forecast.recall:.0%}", f"{basis}; {low:.0%} to {high:.0%}"),
        ("Lift", f"{forecast.lift:.1f}x", f"{basis}; {least:.1f}x to {most:.1f}x"),
        ("Expected finds", f"{fewest} to {all_told}", f"Rests on the prior; {middle}"),
    ]


def forecast_in_words(forecast: Forecast, noun: str) -> tuple[str, str]:
    """What was measured, and what rests on the prior."""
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


def review_in_words(verdicts: pd.Series) -> str:
    positive, negative, unsure = (int((verdicts == each).sum()) for each in VERDICTS)
    tally = f"Your verdicts: {positive:,} positive, {negative:,} negative, {unsure:,} unsure."
    if not (decided := positive + negative):
        return tally
    low, high = wilson(positive / decided, decided)
    return (
        f"{tally} Of the decided rows, {positive / decided:.0%} were positive ({low:.0%} to {high:.0%}). "
        "That is measured, for this queue alone: how common positives are would take a random sample."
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
