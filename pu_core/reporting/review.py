"""A review's progress and an audit's promise in plain words, for the dashboard and the CLI alike."""

import math

from pu_core.errors import counted
from pu_core.evaluation.audit import Count
from pu_core.evaluation.catalogue import Basis
from pu_core.priors.reviewed import FEWEST_CHECKED
from pu_core.reporting.priors import rounded
from pu_core.review.auditing import AuditPlan
from pu_core.review.progress import BATCH_SIZE, BY_AUDIT, GOAL, Answer, ReviewProgress

_ANSWERS = {
    Answer.YES: "Yes",
    Answer.NO: "No",
    Answer.UNKNOWN: "Not yet known",
}


def in_range(count: Count) -> str:
    """
    >>> in_range(Count(7, 2, 1400)), in_range(Count(0, 0, 0))
    ('2 to 1,400', '0')
    """
    return f"{count.low:,.0f} to {count.high:,.0f}" if count.high > count.low else f"{count.high:,.0f}"


def progress_cards(progress: ReviewProgress, noun: str, may_be_biased: bool) -> list[tuple[str, str, str]]:
    """Each headline figure's name, its value and what it rests on."""
    unsure = f", {progress.unsure:,} of them unsure" if progress.unsure else ""
    guess = f"About {rounded(progress.remaining.value)}"
    hidden, basis = in_range(progress.remaining), f"{guess}, {Basis.AUDIT.words}"
    if progress.is_by_given_prior:
        basis = f"{guess}, by the prior that you gave"
    elif progress.basis != BY_AUDIT:
        basis = f"{Basis.KNOWN_POSITIVES.words.capitalize()}. {guess} if they are typical"
        if may_be_biased and progress.unreviewed:
            basis = f"{basis} ({hidden})"
            hidden = (
                f"At least {progress.remaining.low:,.0f}" if progress.remaining.low >= 1 else "Not yet known"
            )
    least, most = progress.found_share
    share = f"{math.floor(100 * least)}% to {math.ceil(100 * most)}%" if most > least else f"{most:.0%}"
    size = min(BATCH_SIZE, progress.unreviewed)
    expected = f"Expected finds; best guess {progress.next_batch.value:.0f}"
    if may_be_biased and progress.reviewed < FEWEST_CHECKED:
        expected += ". More if the obvious ones became known first"
    return [
        ("Found", f"{progress.found:,}", f"In {counted(progress.reviewed, f'reviewed {noun}')}{unsure}"),
        ("Still hidden", hidden, basis),
        (
            f"In the next {size}" if size else "In the queue",
            in_range(progress.next_batch),
            expected if size else "Nothing is left to check",
        ),
        (f"Found {GOAL:.0%}?", _ANSWERS[progress.has_reached_goal], f"{share} of those that were hidden"),
    ]


def basis_in_words(progress: ReviewProgress, noun: str) -> str:
    """What the range for the positives that remain rests on."""
    size, answered = progress.audit_size, progress.audit_answered
    if not progress.unreviewed:
        unsure = f" Only the {progress.unsure:,} unsure may still be positive." if progress.unsure else ""
        return f"Every {noun} has been reviewed.{unsure}"
    if progress.basis != BY_AUDIT:
        mend = (
            f"The audit will measure it; {answered:,} of its {size:,} are answered."
            if size
            else "An audit measures it."
        )
        if progress.is_by_given_prior:
            return f"What is still hidden follows from your prior, until your verdicts say more. {mend}"
        return (
            "What is still hidden is an estimate, which assumes that your known positives are typical of all "
            f"positives. If the obvious ones became known first, more remain. {mend}"
        )
    if answered < size:
        return (
            f"The audit is unfinished: {size - answered:,} of its {size:,} {noun}s have no verdict. Any of "
            "those may be positive, so the range is wide until you finish."
        )
    return (
        f"What is still hidden is measured by an audit of {counted(size, f'random {noun}')}, with a 95% "
        "range. It assumes only that the verdicts are right. If known positives were typical, it would be "
        f"{in_range(progress.if_typical)}."
    )


def stopping_in_words(progress: ReviewProgress, noun: str) -> str:
    """Whether to go on. Nothing before a first batch, which alone shows what the queue yields."""
    if progress.reviewed < BATCH_SIZE or not progress.unreviewed:
        return ""
    if progress.has_reached_goal == Answer.YES:
        basis = "the audit shows that" if progress.basis == BY_AUDIT else "if the known ones are typical,"
        return f"You may stop: {basis} you have found {GOAL:.0%}."
    size, expected = min(BATCH_SIZE, progress.unreviewed), progress.next_batch.value
    if expected < 1:
        pace = f"The next {counted(size, noun)} may well hold no find"
    elif (effort := round(size / expected)) == 1:
        pace = f"Most of the next {noun}s should be finds"
    else:
        pace = f"A find now takes about {counted(effort, noun)}"
    if progress.has_reached_goal == Answer.NO:
        return f"Not if you need {GOAL:.0%}: more than a tenth are still hidden. {pace}."
    return f"{pace}. Stop once a find is not worth that work; {GOAL:.0%} is not proved."


def disagreement_in_words(progress: ReviewProgress) -> list[str]:
    if progress.basis != BY_AUDIT or not progress.disagrees:
        return []
    return [
        f"The audit ({in_range(progress.remaining)}) rules out what your known positives imply "
        f"({in_range(progress.if_typical)}). That is evidence that they are not typical. Trust the audit, "
        "and train again so that the model learns from it."
    ]


def promise_in_words(plan: AuditPlan, size: int, progress: ReviewProgress, noun: str) -> str:
    """What precision an audit of this size will buy."""
    guess, size = progress.remaining.value, min(size, len(plan.rows))
    if size == len(plan.rows):
        return f"With {counted(size, noun)} unreviewed, the audit takes them all, and gives an exact count."
    margin, empty = plan.margin(size, guess), plan.margin(size, 0)
    most = max(margin.high, empty.high)
    promise = (
        f"If about {rounded(guess)} of the {len(plan.rows):,} unreviewed {noun}s are positive, checking "
        f"{size:,} should give a range of about {rounded(margin.low)} to {rounded(most)}."
    )
    if empty.high >= margin.high:
        return f"{promise} For so few positives, that size is too small to say more."
    return f"{promise} Even without a single hit, it could not rule out {rounded(empty.high)}."


def goal_in_words(plan: AuditPlan, progress: ReviewProgress, noun: str) -> str:
    """What an audit would take to show that the goal is met; nothing if that is settled."""
    if progress.has_reached_goal != Answer.UNKNOWN or not progress.found:
        return ""
    allowed = math.floor(progress.found * (1 - GOAL) / GOAL + 1e-9)
    size = plan.size_for(0, allowed)
    takes = (
        f"a new audit of about {size:,} {noun}s without a hit" if size else f"checking nearly every {noun}"
    )
    return f"To prove {GOAL:.0%}, an audit must show that at most {allowed:,} remain. That takes {takes}."
