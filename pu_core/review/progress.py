"""How far a review has come: what it found, what remains and what that rests on; in figures and words."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.stats import betabinom

from pu_core import charts
from pu_core.data.columns import NUMBER, TEXT
from pu_core.data.labels import Labels
from pu_core.data.sampling import PriorEstimate
from pu_core.data.verdicts import AUDIT, NEGATIVE, POSITIVE, QUEUE
from pu_core.errors import InputError, counted
from pu_core.evaluation.audit import Count, undecided_positives
from pu_core.evaluation.catalogue import Basis
from pu_core.priors.reviewed import FEWEST_CHECKED
from pu_core.priors.words import rounded
from pu_core.review.audit import Audited
from pu_core.review.conflict import by_known_positives, conflict_of
from pu_core.review.queue import Queue, listable_rows
from pu_core.review.team import Loans
from pu_core.review.verdicts import Verdicts
from pu_core.review.yield_curve import Yield
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

BY_AUDIT, BY_VERDICTS, BY_TYPICAL_POSITIVES = "audit", "verdicts", "typical-positives"
GOAL, GOALS = 0.9, (0.8, 0.9, 0.95, 0.99)
ANSWERS = {True: "yes", False: "no", None: "not yet known"}
BATCH_SIZE = 50
_LATEST = 30  # verdicts, which show what the queue yields now


def check_goal(goal: float) -> None:
    if not GOALS[0] <= goal <= GOALS[-1]:
        raise InputError(f"A goal of {goal:g} cannot be judged. Give a share from 0.8 to 0.99 (--goal).")


def share_found(seen: int, remaining: Count) -> tuple[float, float]:
    least, most = (seen / (seen + left) if left else 1.0 for left in (remaining.high, remaining.low))
    return least, most


def has_reached(goal: float, shares: tuple[float, float]) -> bool | None:
    """None unless the whole range is on one side of it."""
    return True if shares[0] >= goal - 1e-12 else False if shares[1] < goal else None


@dataclass(frozen=True)
class ReviewProgress:
    """Counts are of the unlabeled rows that a list may hold. An unsure row may still be positive."""

    reviewed: int
    found: int
    unsure: int
    unreviewed: int
    known: int  # the known positives and the converts, which count towards the goal
    remaining: Count
    basis: str
    if_typical: Count  # what remains if the known positives are typical, whatever an audit says
    by_verdicts: Count | None  # and by how the queue's finds run out
    next_batch: Count
    audit_size: int  # of the audit behind `remaining`
    audit_answered: int
    noun: str
    may_be_biased: bool
    is_by_given_prior: bool  # whether `remaining` is no more than what the user's own prior implies
    conflicts: tuple[str, ...]
    finds: Yield | None = field(compare=False)
    goal: float = GOAL

    @classmethod
    def of(cls, ranked: Ranking, queue: Queue) -> Self:
        results, labels, reviews = ranked.results, queue.labels, queue.labels.reviews
        sought = listable_rows(ranked, labels)
        n_undecided, unreviewed = (
            int((sought & ~done).sum()) for done in (reviews.decided, reviews.answered)
        )
        size, answered = int(reviews.audited.sum()), int((reviews.audited & reviews.answered).sum())
        is_audited = size > 0 and 2 * answered >= size
        known = labels.n_labeled if results.task.has_known_examples else 0
        finds = _yield(ranked, queue, n_undecided, known + int(reviews.positive.sum()))
        is_learned = (
            results.task.has_known_examples and queue.curve.labels.reviews.checked.sum() >= FEWEST_CHECKED
        )
        by_curve = queue.curve.remaining() if is_learned else _by_prior(ranked, labels, results.task.prior)
        if_typical = by_curve = by_curve.within(n_undecided)
        by_verdicts = finds.remaining(by_curve) if finds and results.may_be_biased else None
        if by_verdicts:
            by_verdicts = _with_passed_over(by_verdicts, results, queue).within(n_undecided)
        if is_audited:
            remaining, basis = undecided_positives(reviews, sought), BY_AUDIT
            if results.task.has_known_examples:
                if_typical = _by_prior(ranked, labels, by_known_positives(results)).within(n_undecided)
        elif by_verdicts:
            remaining, basis = by_verdicts, BY_VERDICTS
        else:
            high = _by_prior(ranked, labels, results.prior).high if results.may_be_biased else 0
            remaining = replace(by_curve, high=max(by_curve.high, high)).within(n_undecided)
            basis = BY_TYPICAL_POSITIVES
        audited = Audited(results, labels) if reviews.has_audit and results.task.has_known_examples else None
        next_batch = _next_batch(ranked, queue)
        if finds and by_verdicts and unreviewed:
            lately = finds.in_next(min(BATCH_SIZE, unreviewed))
            next_batch = Count(
                lately.value, min(lately.low, next_batch.low), max(lately.high, next_batch.high)
            )
        return cls(
            reviewed=int((reviews.answered & ~reviews.given).sum()),
            found=int((reviews.positive & ~reviews.converted).sum()),
            unsure=int(reviews.unsure.sum()),
            unreviewed=unreviewed,
            known=known + int(reviews.converted.sum()),
            remaining=remaining,
            basis=basis,
            if_typical=if_typical,
            by_verdicts=by_verdicts,
            next_batch=next_batch.within(min(BATCH_SIZE, unreviewed, int(remaining.high))),
            audit_size=size,
            audit_answered=answered,
            noun=results.spec.data.noun,
            may_be_biased=results.may_be_biased,
            is_by_given_prior=results.prior.ends is None and basis == BY_TYPICAL_POSITIVES and not is_learned,
            conflicts=tuple(each.text for each in conflict_of(audited)),
            finds=finds,
        )

    @property
    def next_size(self) -> int:
        return min(BATCH_SIZE, self.unreviewed)

    @property
    def judging(self) -> tuple[Count, str]:
        """The count that judges the goal. An audit can seldom prove one, and then leaves it to the queue."""
        audit, queue = self.remaining, self.by_verdicts
        if self.basis == BY_AUDIT and queue and audit.low <= queue.high < audit.high:
            is_open = has_reached(self.goal, share_found(self.known + self.found, audit)) is None
            if is_open and audit.value <= queue.high:
                return queue, BY_VERDICTS
        return self.remaining, self.basis

    @property
    def found_share(self) -> tuple[float, float]:
        """The range of the share of all positives that is known or found."""
        return share_found(self.known + self.found, self.judging[0])

    @property
    def goal_met(self) -> bool | None:
        return has_reached(self.goal, self.found_share)

    @property
    def has_found_nine_in_ten(self) -> str:
        """Of those that were hidden, and so without the known positives."""
        return ANSWERS[has_reached(0.9, share_found(self.found, self.remaining))]

    @property
    def most_allowed(self) -> int:
        """How many may remain, if the goal is met."""
        return math.floor((self.known + self.found) * (1 - self.goal) / self.goal + 1e-9)

    @property
    def p_value(self) -> float | None:
        """buscarpy's, of a missed goal."""
        return self.finds.p_value(self.goal) if self.finds else None

    def cards(self) -> list[tuple[str, str, str]]:
        """Each headline figure's name, its value and what it rests on."""
        unsure = f", {self.unsure:,} of them unsure" if self.unsure else ""
        guess, hidden = f"About {rounded(self.remaining.value)}", in_range(self.remaining)
        if self.basis == BY_AUDIT:
            basis = f"{guess}, {Basis.AUDIT.words}"
        elif self.basis == BY_VERDICTS:
            basis = f"{guess}, by how your finds run out"
        elif self.is_by_given_prior:
            basis = f"{guess}, by the prior that you gave"
        elif self.may_be_biased and self.unreviewed:
            hidden, basis = guess, f"If the known ones are typical; more if not. Anywhere from {hidden}"
        else:
            basis = f"{Basis.KNOWN_POSITIVES.words.capitalize()}. {guess} if they are typical"
        least, most = self.found_share
        share = f"{math.floor(100 * least)}% to {math.ceil(100 * most)}%" if most > least else f"{most:.0%}"
        size = self.next_size
        expected = f"Expected finds; best guess {self.next_batch.value:.0f}"
        if self.may_be_biased and self.reviewed < FEWEST_CHECKED:
            expected += ". More if the obvious ones became known first"
        return [
            ("Found", f"{self.found:,}", f"In {counted(self.reviewed, f'reviewed {self.noun}')}{unsure}"),
            (
                f"In the next {size}" if size else "In the queue",
                in_range(self.next_batch),
                expected if size else "Nothing is left to check",
            ),
            ("Still hidden", hidden, basis),
            (
                f"Found {100 * self.goal:g}%?",
                ANSWERS[self.goal_met].capitalize(),
                f"{share} of all{', with the known ones' * bool(self.known)}",
            ),
        ]

    def basis_in_words(self) -> str:
        """What the range for the positives that remain rests on."""
        size, answered = self.audit_size, self.audit_answered
        if not self.unreviewed:
            unsure = f" Only the {self.unsure:,} unsure may still be positive." if self.unsure else ""
            return f"Every {self.noun} has been reviewed.{unsure}"
        mend = "An audit measures it."
        if size:
            mend = f"The audit will measure it; {answered:,} of its {size:,} are answered."
        if self.basis == BY_VERDICTS:
            return (
                "What is still hidden is estimated from how fast your finds become rarer down the queue, and "
                f"does not assume that your known positives are typical. {mend}"
            )
        if self.is_by_given_prior:
            return f"What is still hidden follows from your prior, until your verdicts say more. {mend}"
        if self.basis != BY_AUDIT and self.may_be_biased:
            return (
                "What is still hidden is estimated from your known positives, until you have checked "
                f"{FEWEST_CHECKED} {self.noun}s of the queue. {mend}"
            )
        if self.basis != BY_AUDIT:
            return (
                f"What is still hidden is an estimate, which takes your known positives to be typical. {mend}"
            )
        if answered < size:
            return (
                f"The audit is unfinished: {size - answered:,} of its {size:,} {self.noun}s have no verdict. "
                "Any of those may be positive, so the range is wide until you finish."
            )
        alone = f" Your known positives alone would say {in_range(self.if_typical)}." * (not self.conflicts)
        return (
            f"What is still hidden is measured by an audit of {counted(size, f'random {self.noun}')}, with a "
            f"95% range. It assumes only that the verdicts are right.{alone}"
        )

    def stopping_in_words(self) -> str:
        """Whether to go on. Nothing before a first batch, which alone shows what the queue yields."""
        if self.reviewed < BATCH_SIZE or not self.unreviewed:
            return ""
        goal, (count, basis) = f"{100 * self.goal:g}%", self.judging
        if self.goal_met:
            reason = {
                BY_AUDIT: "the audit shows it",
                BY_VERDICTS: "it is an estimate, from how your finds have run out",
                BY_TYPICAL_POSITIVES: "it is an estimate, from your known positives",
            }[basis]
            return (
                f"You may stop: at most {count.high:,.0f} remain, so you have {goal} of all. Note that "
                f"{reason}."
            )
        size, expected = self.next_size, self.next_batch.value
        if expected < 1:
            pace = f"The next {counted(size, self.noun)} may well hold no find"
        elif (effort := round(size / expected)) == 1:
            pace = f"Most of the next {self.noun}s should be finds"
        else:
            pace = f"A find now takes about {counted(effort, self.noun)}"
        allowed = f"{goal} allows {self.most_allowed:,} to remain"
        if self.goal_met is False:
            return f"Not yet: {allowed}, and at least {count.low:,.0f} do. {pace}."
        return (
            f"Not if you need {goal}: that allows {self.most_allowed:,} to remain, and up to "
            f"{count.high:,.0f} may. {pace}."
        )

    def test_in_words(self) -> str:
        """For a write-up."""
        if (p_value := self.p_value) is None or self.reviewed < BATCH_SIZE:
            return ""
        verdict = "allows a stop" if p_value < 0.05 else "allows no stop yet"
        shown = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
        return (
            f"The test of Callaghan and Müller-Hansen 2020 (buscarpy) {verdict} at {100 * self.goal:g}%: "
            f"{shown}."
        )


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


def _with_passed_over(count: Count, results: Results, queue: Queue) -> Count:
    """A batch that has not come back holds likelier rows than those on which the finds have run out."""
    is_out = Loans(results).passed_over(len(Verdicts.now(results).history)) & ~queue.labels.reviews.answered
    if not is_out.any():
        return count
    held = queue.curve.positives_among(is_out[queue.pool.rows])
    return Count(count.value + held.value, max(count.low, held.low), count.high + held.high)


def _yield(ranked: Ranking, queue: Queue, n_left: int, n_seen: int) -> Yield | None:
    """None unless enough rows were checked, and from the top. Rows picked at will tell nothing of a fall."""
    hits, order = queue.hits, ranked.candidates.index
    if len(hits) < FEWEST_CHECKED:
        return None
    share = len(hits) / (len(hits) + n_left)
    usual_depth = np.median(order.get_indexer(hits.index)) / len(order)
    if share <= 0.5 and usual_depth >= (1 + share) / 4:
        return None
    kinds = list(ranked.results.spec.data.features.values())
    return Yield(
        hits.to_numpy(), n_left, n_seen, TEXT in kinds and kinds.count(NUMBER) <= 1
    )  # such as a year


def _by_prior(ranked: Ranking, labels: Labels, prior: PriorEstimate) -> Count:
    """What remains by a prior alone, and so as on the other pages."""
    results, task = ranked.results, ranked.results.task
    scores = ranked.candidates["score"]
    share = scores[~ranked.excluded[scores.index]].sum() / scores.sum() if scores.sum() else 1.0
    value, low, high = (
        results.evaluation_set(task.supposing(each)).hidden_share * labels.n_unlabeled * share
        for each in (prior.value, prior.low, prior.high)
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
