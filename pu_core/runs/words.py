"""How a finished run was measured and trained, in plain words."""

from pu_core.errors import counted
from pu_core.runs.events import duration
from pu_core.runs.outcome import RunOutcome
from pu_core.training.reports import Ending


def held_out_in_words(outcome: RunOutcome, noun: str) -> str:
    known = counted(outcome.test_positives, "known positive")
    if outcome.out_of_fold:
        return (
            f"The figures come from all {noun}s and all {known}, each scored by models that did not train on "
            "it. Ranges allow for chance and for the prior's range."
        )
    return (
        f"The figures come from {counted(outcome.rows.test, f'held-out {noun}')}, with {known}, that were "
        "used neither to train nor to choose. Ranges allow for chance and for the prior's range."
    )


def training_in_words(outcome: RunOutcome) -> str:
    took = f"It took {duration(outcome.seconds)} on {outcome.device}."
    if outcome.out_of_fold:
        stopped = f"You stopped the run at {outcome.step_name} {outcome.best_step:,}. "
        return stopped * (outcome.ended == Ending.STOPPED) + took
    if outcome.refitted:
        final = "then trained again on all rows"
    elif outcome.ended == Ending.DIVERGED:
        final = "kept from before it diverged"
    else:
        final = "kept as it was when you stopped the run"
    return f"The chosen {outcome.step_name} was number {outcome.best_step:,}; the model was {final}. {took}"


def segments_in_words(share: float) -> str:
    return (
        "The share of the known positives in each segment (their number in brackets) that the best "
        f"{100 * share:.3g}% of the ranking holds, with 95% intervals. It is seen on known positives. "
        "Where it is low, the list misses most of the hidden ones too."
    )
