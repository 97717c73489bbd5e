"""How far a review has come: what it found, what remains, and what that rests on."""

import math
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import betabinom

from pu_core.data.verdicts import NEGATIVE, POSITIVE, QUEUE
from pu_core.evaluation.audit import Count, undecided_positives
from pu_core.priors.reviewed import FEWEST_CHECKED
from pu_core.ranking.ranked import RankedRows
from pu_core.ranking.shortlist import Shortlist
from pu_core.records import Json
from pu_core.review.queue import Queue, listable_rows
from pu_core.workspace.results import Results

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
    is_by_given_prior: bool = False  # whether `remaining` is no more than what the user's own prior implies

    @classmethod
    def of(cls, ranked: RankedRows, queue: Queue) -> Self:
        labels, reviews = queue.labels, queue.labels.reviews
        sought = listable_rows(ranked, labels)
        n_undecided, unreviewed = (
            int((sought & ~done).sum()) for done in (reviews.decided, reviews.answered)
        )
        if_typical = _if_typical(ranked, queue).within(n_undecided)
        size, answered = int(reviews.audited.sum()), int((reviews.audited & reviews.answered).sum())
        is_audited = size > 0 and 2 * answered >= size
        remaining = undecided_positives(reviews, sought) if is_audited else if_typical
        return cls(
            reviewed=int((reviews.answered & ~reviews.given).sum()),
            found=int(reviews.positive.sum()),
            unsure=int(reviews.unsure.sum()),
            unreviewed=unreviewed,
            remaining=remaining,
            basis=BY_AUDIT if is_audited else BY_TYPICAL_POSITIVES,
            if_typical=if_typical,
            next_batch=_next_batch(ranked, queue).within(min(BATCH_SIZE, unreviewed, int(remaining.high))),
            audit_size=size,
            audit_answered=answered,
            is_by_given_prior=not is_audited
            and ranked.results.task.prior.ends is None
            and reviews.checked.sum() < FEWEST_CHECKED,
        )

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

    @property
    def disagrees(self) -> bool:
        """Whether a finished audit rules out what typical known positives would imply."""
        audit, typical = self.remaining, self.if_typical
        return self.audit_answered == self.audit_size and (
            audit.low > typical.high or audit.high < typical.low
        )

    def to_json(self) -> Json:
        return {
            "reviewed": self.reviewed,
            "found": self.found,
            "unsure": self.unsure,
            "unreviewed": self.unreviewed,
            "remaining": asdict(self.remaining) | {"basis": self.basis},
            "remaining_if_typical": asdict(self.if_typical),
            "next_batch": asdict(self.next_batch) | {"size": min(BATCH_SIZE, self.unreviewed)},
            "found_90_percent": self.has_reached_goal.value,
            "audit": {"size": self.audit_size, "answered": self.audit_answered} if self.audit_size else None,
        }


def _next_batch(ranked: RankedRows, queue: Queue) -> Count:
    results = ranked.results
    if results.task.has_known_examples or not len(ranked.ranking):
        return queue.expected_in(BATCH_SIZE)
    if queue.labels.reviews.checked.sum() < FEWEST_CHECKED:
        return Count(*Shortlist(ranked, BATCH_SIZE).forecast.finds)
    # No row is known to be a target, so the curve is slow to see the finds run out.
    verdicts = results.verdicts()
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


def _if_typical(ranked: RankedRows, queue: Queue) -> Count:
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


def finds_by_turn(results: Results) -> pd.DataFrame:
    """For each reviewed row, in the order of its first verdict: the finds so far, and how it was picked."""
    verdicts = results.verdicts()
    turns = results.on_rows(results.dataset.verdicts.history(results.identity)).index.unique()
    verdicts = verdicts.loc[turns[turns.isin(verdicts.index)]]
    verdicts = verdicts[~results.labels_now().labeled[verdicts.index]]
    table = pd.DataFrame({"found": (verdicts["verdict"] == POSITIVE).cumsum(), "picked": verdicts["picked"]})
    return table.set_axis(np.arange(1, len(table) + 1))
