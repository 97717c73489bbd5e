"""How far a review has come: what it found, what remains and what that rests on; in figures and words."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.stats import betabinom

from pu_core import charts
from pu_core.data.verdicts import AUDIT, NEGATIVE, POSITIVE, QUEUE, Reviews
from pu_core.errors import counted
from pu_core.evaluation.audit import Count, undecided_positives
from pu_core.evaluation.catalogue import Basis
from pu_core.priors.reviewed import FEWEST_CHECKED
from pu_core.priors.words import rounded
from pu_core.review.queue import Queue, listable_rows
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

BY_AUDIT, BY_TYPICAL_POSITIVES = "audit", "typical-positives"
GOAL = 0.9
BATCH_SIZE = 50
_LATEST = 30  # verdicts, which show what the queue yields now


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "not yet known"


@dataclass(frozen=True)
class ReviewProgress:
    """Counts are of the unlabeled rows that a list may hold. An unsure row may still be positive."""

    reviewed: int
    found: int
    unsure: int
    unreviewed: int
    remaining: Count
    basis: str
    if_typical: Count  # what remains if the known positives are typical, even where an audit leads
    next_batch: Count
    audit_size: int  # of the audit behind `remaining`
    audit_answered: int
    noun: str
    may_be_biased: bool
    is_by_given_prior: bool = False  # whether `remaining` is no more than what the user's own prior implies

    @classmethod
    def of(cls, ranked: Ranking, queue: Queue) -> Self:
        labels, reviews = queue.labels, queue.labels.reviews
        sought = listable_rows(ranked, labels)
        n_undecided, unreviewed = (
            int((sought & ~done).sum()) for done in (reviews.decided, reviews.answered)
        )
        if_typical = _if_typical(ranked, queue).within(n_undecided)
        size, answered = int(reviews.audited.sum()), int((reviews.audited & reviews.answered).sum())
        is_audited = size > 0 and 2 * answered >= size
        remaining = undecided_positives(reviews, sought) if is_audited else if_typical
        is_given = ranked.results.task.prior.ends is None
        return cls(
            **counts_of(reviews),
            unreviewed=unreviewed,
            remaining=remaining,
            basis=BY_AUDIT if is_audited else BY_TYPICAL_POSITIVES,
            if_typical=if_typical,
            next_batch=_next_batch(ranked, queue).within(min(BATCH_SIZE, unreviewed, int(remaining.high))),
            audit_size=size,
            audit_answered=answered,
            noun=ranked.results.spec.data.noun,
            may_be_biased=ranked.results.spec.data.may_be_biased,
            is_by_given_prior=is_given and not is_audited and reviews.checked.sum() < FEWEST_CHECKED,
        )

    @property
    def next_size(self) -> int:
        return min(BATCH_SIZE, self.unreviewed)

    @property
    def found_share(self) -> tuple[float, float]:
        """The range of the share of the hidden positives that has been found."""
        least, most = (
            self.found / (self.found + left) if left else 1.0
            for left in (self.remaining.high, self.remaining.low)
        )
        return least, most

    @property
    def has_reached_goal(self) -> Answer:
        least, most = self.found_share
        return Answer.YES if least >= GOAL else Answer.NO if most < GOAL else Answer.UNKNOWN

    def cards(self) -> list[tuple[str, str, str]]:
        """Each headline figure's name, its value and what it rests on."""
        unsure = f", {self.unsure:,} of them unsure" if self.unsure else ""
        guess = f"About {rounded(self.remaining.value)}"
        hidden, basis = in_range(self.remaining), f"{guess}, {Basis.AUDIT.words}"
        if self.is_by_given_prior:
            basis = f"{guess}, by the prior that you gave"
        elif self.basis != BY_AUDIT:
            basis = f"{Basis.KNOWN_POSITIVES.words.capitalize()}. {guess} if they are typical"
            if self.may_be_biased and self.unreviewed:
                basis = f"{basis} ({hidden})"
                hidden = f"At least {self.remaining.low:,.0f}" if self.remaining.low >= 1 else "Not yet known"
        least, most = self.found_share
        share = f"{math.floor(100 * least)}% to {math.ceil(100 * most)}%" if most > least else f"{most:.0%}"
        size = self.next_size
        expected = f"Expected finds; best guess {self.next_batch.value:.0f}"
        if self.may_be_biased and self.reviewed < FEWEST_CHECKED:
            expected += ". More if the obvious ones became known first"
        return [
            ("Found", f"{self.found:,}", f"In {counted(self.reviewed, f'reviewed {self.noun}')}{unsure}"),
            ("Still hidden", hidden, basis),
            (
                f"In the next {size}" if size else "In the queue",
                in_range(self.next_batch),
                expected if size else "Nothing is left to check",
            ),
            (f"Found {GOAL:.0%}?", self.has_reached_goal.capitalize(), f"{share} of those that were hidden"),
        ]

    def basis_in_words(self) -> str:
        """What the range for the positives that remain rests on."""
        size, answered = self.audit_size, self.audit_answered
        if not self.unreviewed:
            unsure = f" Only the {self.unsure:,} unsure may still be positive." if self.unsure else ""
            return f"Every {self.noun} has been reviewed.{unsure}"
        if self.basis != BY_AUDIT:
            mend = "An audit measures it."
            if size:
                mend = f"The audit will measure it; {answered:,} of its {size:,} are answered."
            if self.is_by_given_prior:
                return f"What is still hidden follows from your prior, until your verdicts say more. {mend}"
            return (
                "What is still hidden is an estimate, which assumes that your known positives are typical "
                f"of all positives. If the obvious ones became known first, more remain. {mend}"
            )
        if answered < size:
            return (
                f"The audit is unfinished: {size - answered:,} of its {size:,} {self.noun}s have no verdict. "
                "Any of those may be positive, so the range is wide until you finish."
            )
        return (
            f"What is still hidden is measured by an audit of {counted(size, f'random {self.noun}')}, with a "
            "95% range. It assumes only that the verdicts are right. If known positives were typical, it "
            f"would be {in_range(self.if_typical)}."
        )

    def stopping_in_words(self) -> str:
        """Whether to go on. Nothing before a first batch, which alone shows what the queue yields."""
        if self.reviewed < BATCH_SIZE or not self.unreviewed:
            return ""
        if self.has_reached_goal == Answer.YES:
            basis = "the audit shows that" if self.basis == BY_AUDIT else "if the known ones are typical,"
            return f"You may stop: {basis} you have found {GOAL:.0%}."
        size, expected = self.next_size, self.next_batch.value
        if expected < 1:
            pace = f"The next {counted(size, self.noun)} may well hold no find"
        elif (effort := round(size / expected)) == 1:
            pace = f"Most of the next {self.noun}s should be finds"
        else:
            pace = f"A find now takes about {counted(effort, self.noun)}"
        if self.has_reached_goal == Answer.NO:
            return f"Not if you need {GOAL:.0%}: more than a tenth are still hidden. {pace}."
        return f"{pace}. Stop once a find is not worth that work; {GOAL:.0%} is not proved."

    def warnings(self) -> list[str]:
        """That a finished audit rules out what typical known positives would imply, if it does."""
        audit, typical = self.remaining, self.if_typical
        is_measured = self.basis == BY_AUDIT and self.audit_answered == self.audit_size
        if not (is_measured and (audit.low > typical.high or audit.high < typical.low)):
            return []
        return [
            f"The audit ({in_range(audit)}) rules out what your known positives imply "
            f"({in_range(typical)}). That is evidence that they are not typical. Trust the audit, "
            "and train again so that the model learns from it."
        ]


def counts_of(reviews: Reviews) -> dict[str, Any]:
    """The fields of `ReviewProgress` that need no model."""
    marks = {
        "reviewed": reviews.answered & ~reviews.given,
        "found": reviews.positive,
        "unsure": reviews.unsure,
    }
    return {name: int(rows.sum()) for name, rows in marks.items()}


def _next_batch(ranked: Ranking, queue: Queue) -> Count:
    results = ranked.results
    if results.task.has_known_examples or not len(ranked.ranking):
        return queue.expected_in(BATCH_SIZE)
    if queue.labels.reviews.checked.sum() < FEWEST_CHECKED:
        return Count(*ranked.forecast(BATCH_SIZE).finds)
    # No row is known to be a target, so the curve is slow to see the finds run out.
    verdicts = Verdicts.now(results).current
    said = verdicts["verdict"][verdicts["verdict"].isin([POSITIVE, NEGATIVE]) & (verdicts["picked"] == QUEUE)]
    expected, hits = queue.expected_in(BATCH_SIZE), (said == POSITIVE).to_numpy()
    if not len(hits):
        return expected
    n_latest, now = len(hits[-_LATEST:]), hits[-_LATEST:].mean()
    fallen = max(0.0, now - max(0.0, hits[-2 * _LATEST :].mean() - now))
    low, high = (
        betabinom.ppf(end, BATCH_SIZE, n_latest * rate + 0.5, n_latest * (1 - rate) + 0.5)
        for end, rate in ((0.025, fallen), (0.975, now))
    )
    return Count(expected.value, min(expected.low, low), max(expected.high, high))


def _if_typical(ranked: Ranking, queue: Queue) -> Count:
    results, labels = ranked.results, queue.labels
    task = results.task
    if task.has_known_examples and labels.reviews.checked.sum() >= FEWEST_CHECKED:
        return queue.curve.remaining()
    # By the run's priors, and so as on the other pages.
    scores = ranked.candidates["score"]
    share = scores[~ranked.excluded[scores.index]].sum() / scores.sum() if scores.sum() else 1.0
    value, low, high = (
        results.evaluation_set(task.supposing(prior)).hidden_share * labels.n_unlabeled * share
        for prior in (task.prior.value, task.prior.low, task.prior.high)
    )
    chance = 2 * math.sqrt(value)
    hidden = Count(value, min(low, value - chance), max(high, value + chance))
    return hidden.shifted(-int(labels.reviews.positive.sum()))


def in_range(count: Count) -> str:
    """
    >>> in_range(Count(7, 2, 1400)), in_range(Count(0, 0, 0))
    ('2 to 1,400', '0')
    """
    return f"{count.low:,.0f} to {count.high:,.0f}" if count.high > count.low else f"{count.high:,.0f}"


def finds_figure(finds: pd.DataFrame, progress: ReviewProgress) -> "Figure":
    """`finds` is as `Verdicts.finds_by_turn` gives it."""
    figure = charts.new_figure(f"{progress.noun.capitalize()}s reviewed", "Positives found", height=280)
    turns, found = np.append(0, finds.index), np.append(0, finds["found"])
    hidden = progress.found + progress.remaining.value
    by_chance = hidden * turns[-1] / max(progress.reviewed + progress.unreviewed, 1)
    figure.add_scatter(
        x=turns, y=found, name="Queue", mode="lines", line={"color": charts.POSITIVE, "width": 3}
    )
    if (is_audit := np.append(False, finds["picked"] == AUDIT)).any():
        during = np.where(is_audit | np.append(is_audit[1:], False), found, np.nan)
        figure.add_scatter(
            x=turns, y=during, name="Audit", mode="lines", line={"color": charts.ESTIMATE, "width": 3}
        )
    charts.with_chance(figure, "At random", turns[-1], by_chance)
    return figure.update_yaxes(range=[0, 1.15 * max(found[-1], by_chance, 1)])  # room for the legend
