"""A list's forecast, and the verdicts on it, in plain words."""

import pandas as pd

from pu_core.evaluation.metrics import wilson
from pu_core.ranking.forecast import Forecast
from pu_core.reporting.priors import rounded
from pu_core.review.verdicts import VERDICTS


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
        f"This cut-off selects {forecast.share:.1%} of the unlabeled {noun}s and captures "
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
