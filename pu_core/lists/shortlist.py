"""The top of a run's ranking: who is on it and what to expect of it, in figures and words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import expit

from pu_core.errors import counted
from pu_core.evaluation.audit import Count, undecided_positives
from pu_core.evaluation.catalogue import LIFT, RECALL, Basis, audited_metrics, metrics_for
from pu_core.evaluation.grades import Figure, doubt_about, graded
from pu_core.export.score_file import with_columns
from pu_core.lists.sample import SAMPLE_SIZE, ListSample
from pu_core.priors.words import rounded, rounded_down
from pu_core.review.audit import Audited
from pu_core.review.verdicts import Verdicts
from pu_core.runs.forecast import FEW, Forecast
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results

MOST_WITH_REASONS = 50_000
GROUP, ACT, CONTROL = "group", "act", "control"
_DETECTABLE = 1.96 + 0.84  # standard errors, for a power of 80%
_LIST_RECALL = replace(RECALL, meaning="The share of the positives that the list holds.")
_LIST_LIFT = replace(LIFT, meaning="How many times likelier a listed row is positive than a random one.")


@dataclass(frozen=True, eq=False)
class Shortlist:
    ranked: Ranking
    size: int  # the rows to act on
    control_share: float = 0.0  # of the list, to be left alone
    length: int | None = None  # with the control group; by default that comes on top of `size`
    with_interested: bool = False  # in Double PU, whether the known interested come first, beyond `size`
    missed: np.ndarray | None = None  # marks the run's rows that did not respond to an earlier list

    @property
    def results(self) -> Results:
        return self.ranked.results

    @property
    def available(self) -> int:
        return len(self.ranked.ranking)

    def reaching(self, score: float) -> int:
        """How many of the available rows have at least this score."""
        return int((self.ranked.ranking["score"] >= score).sum())

    def among_best(self, depth: int) -> int:
        """How many of the best `depth` unlabeled rows are available."""
        return int(np.searchsorted(self.ranked.depths, depth))

    def within(self, length: int) -> "Shortlist":
        """The list of this length, of which any control group is a part."""
        return replace(self, size=length - round(self.control_share * length), length=length)

    @property
    def n_unlabeled(self) -> int:
        """The unlabeled rows on the list."""
        return min(self.length or round(self.size / (1 - self.control_share)), self.available)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """ID, rank, score, decision and group."""
        rows = self.ranked.ranking.iloc[: self.n_unlabeled]
        extra: dict[str, np.ndarray] = {}
        if self.with_interested:
            rows = pd.concat([self.ranked.interested, rows])
            extra["known interested"] = self.results.labels.labeled[rows.index].astype(int)
        # Each row has its own lot, so that a slightly longer list has nearly the same groups. They are drawn
        # anew once some are kept off, since an earlier control group would then fill the next.
        results = self.results
        seed = [
            results.spec.seed,
            results.spec.version_number,
            len(self.ranked.kept_off),
            int(results.version[:8], 16),
        ]
        lots = np.random.default_rng(seed).random(len(results.rows))[rows.index]
        extra[GROUP] = np.where(
            lots.argsort().argsort() < round(self.control_share * len(rows)), CONTROL, ACT
        )
        ranks = pd.DataFrame({"rank": np.arange(1, len(rows) + 1)}, rows.index)
        names = rows.iloc[:, :1].rename(columns={GROUP: f"{GROUP} (ID)"})
        return with_columns(names, ranks, rows.iloc[:, 1:], pd.DataFrame(extra, rows.index))

    @property
    def is_control(self) -> np.ndarray:
        return (self.rows[GROUP] == CONTROL).to_numpy()

    def table(self, n_reasons: int, carried: Sequence[str], top: int | None = None) -> pd.DataFrame:
        rows, why = self.rows.iloc[:top], []
        if n_reasons and len(rows):
            reasons = self.results.explainer.reasons(rows.index[:MOST_WITH_REASONS], n_reasons)
            why = [reasons.reindex(rows.index, fill_value="")]
        return with_columns(rows, *why, self.results.cells(rows.index)[list(carried)])

    @cached_property
    def forecast(self) -> Forecast:
        """Of the unlabeled rows on the list."""
        audited = Verdicts.now(self.results).audited
        size = self.n_unlabeled
        forecast = measured_forecast(self.ranked, audited, size) if audited else self.ranked.forecast(size)
        if n_missed := self.n_missed:  # they may be negatives, or may respond this time
            value, low, high = forecast.finds
            forecast = replace(
                forecast, finds=(value * (1 - n_missed / size), low * (1 - n_missed / size), high)
            )
        if not self.sample.size:
            return forecast
        finds = self.sample.finds()
        if audited and finds.high - finds.low > forecast.finds[2] - forecast.finds[1]:
            return forecast
        return replace(forecast, finds=(finds.value, finds.low, finds.high), sampled=self.sample.size)

    @property
    def n_missed(self) -> int:
        return (
            0
            if self.missed is None
            else int(self.missed[self.ranked.ranking.index[: self.n_unlabeled]].sum())
        )

    @cached_property
    def sample(self) -> ListSample:
        listed = self.ranked.ranking.index[: self.n_unlabeled].to_numpy()
        return ListSample.of(listed, Verdicts.now(self.results).labels.reviews, self.results.spec.seed)

    def figures(self) -> list[Figure]:
        """Finds, lift and recall. What the user will get comes first."""
        forecast, metrics = self.forecast, (_LIST_RECALL, _LIST_LIFT)
        recall, lift = (
            audited_metrics(metrics) if forecast.audit_size else metrics_for(forecast.task, metrics)
        )
        recalls, lifts, may_be_biased = forecast.recall_range, forecast.lift_range, forecast.may_be_biased
        typical = (forecast.least_if_typical, recalls[1]) if may_be_biased else recalls
        typical_lifts = (typical[0] / forecast.share, lifts[1])
        return [
            _finds_figure(forecast),
            graded(lift, forecast.lift, lifts, doubt_about(lift, typical_lifts), may_be_biased=may_be_biased),
            graded(
                recall, forecast.recall, recalls, doubt_about(recall, typical), may_be_biased=may_be_biased
            ),
        ]

    def in_words(self) -> list[str]:
        """What was seen, what rests on the prior, and who else is on the list."""
        in_words = _measured_in_words if self.forecast.audit_size else _estimated_in_words
        sentences = [*in_words(self.forecast, self.results.spec.data.noun)]
        if size := self.forecast.sampled:
            _, low, high = self.forecast.finds
            sentences[0] = (
                f"Of {size:,} random rows of this list, {self.sample.hits:,} were positive, so its "
                f"{self.forecast.size:,} hold {low:,.0f} to {high:,.0f}. That assumes only that your "
                "verdicts are right."
            )
        if self.with_interested:
            added = len(self.ranked.interested)
            sentences.append(f"The {added:,} known interested come first, and are no part of these figures.")
        if n_missed := self.n_missed:
            sentences.append(
                f"Of its rows, {n_missed:,} did not respond to an earlier list, and are not counted on."
            )
        return [*sentences, *filter(None, [self.control_in_words()])]

    @property
    def smallest_gain(self) -> float | None:
        """The least that acting must add, for the control group to show it four times in five."""
        n_control, n_rows = int(self.is_control.sum()), len(self.rows)
        if not 0 < n_control < n_rows or not self.n_unlabeled:
            return None
        rate = np.clip(self.forecast.finds[0] / self.forecast.size, 0.02, 0.5)
        return float(_DETECTABLE * math.sqrt(rate * (1 - rate) * n_rows * (n_rows - n_control) / n_control))

    def control_in_words(self) -> str:
        if (gain := self.smallest_gain) is None:
            return ""
        n_control = int(self.is_control.sum())
        finds = self.forecast.finds[0] * (1 - n_control / len(self.rows))
        start = f"A control group of {n_control:,} is left alone."
        if gain > finds:
            return (
                f"{start} It is too small to show anything: acting would have to add {gain:,.0f} finds, "
                f"and only about {finds:,.0f} are expected. Take a larger share, or a longer list."
            )
        return f"{start} That is enough to show a gain of {gain:,.0f} finds or more."


def _finds_figure(forecast: Forecast) -> Figure:
    """It leads with the range if that says something, and else with the best guess and its condition."""
    likely, fewest, most = forecast.finds
    figure = partial(Figure, f"Finds in {forecast.size:,}", "How many rows of the list are positive.")
    if forecast.sampled:
        return figure(Basis.VERDICTS, f"{fewest:,.0f} to {most:,.0f}", f"Best guess {likely:,.0f}")
    guess, span = rounded(likely), f"{rounded_down(fewest)} to {rounded(most)}"
    if forecast.audit_size:
        return figure(Basis.AUDIT, span, f"Best guess {guess}")
    step = (f"Check {SAMPLE_SIZE} of its rows to measure it",)
    condition = " if the known ones are typical" * forecast.may_be_biased
    if fewest >= max(1, likely / 2):
        bare_guess = f"Best guess {guess}" * forecast.may_be_biased
        return figure(Basis.PRIOR, span, f"About {guess}{condition}", step, bare_guess=bare_guess)
    errs = "; more if not" if forecast.may_be_biased and forecast.task.prior.ends else ""
    spread = f"{condition.strip().capitalize()}{errs}. Anywhere from {span}".removeprefix(". ")
    return figure(Basis.PRIOR, f"About {guess}", spread, step)


def measured_forecast(ranked: Ranking, audited: Audited, size: int) -> Forecast:
    """Of the best `size` rows. Recall is a share of the positives that the whole ranking holds."""
    reviews, order = audited.labels.reviews, ranked.candidates.index
    # The two sides of the cut keep their decided rows, or the audit's sample of them would not be fair.
    above, below = np.zeros((2, len(audited.labels)), dtype=bool)
    above[order[: ranked.depths[size - 1] + 1]] = True
    below[order[ranked.depths[size - 1] + 1 :]] = True
    above, below = above & ~ranked.is_off, below & ~ranked.is_off
    found = reviews.positive & ~ranked.results.decided_at_training
    listed, missed = (
        undecided_positives(reviews, side).shifted(int(found[side].sum())) for side in (above, below)
    )

    checked = int(reviews.audited[above].sum())
    if checked < FEW:  # so few cannot place the best guess, but the whole audit's curve can
        guess = audited.chances[above & ~reviews.decided].sum() + found[above].sum()
        listed = replace(listed, value=float(np.clip(guess, listed.low, listed.high)))
    n_rows, total = len(ranked.ranking), listed + missed
    return Forecast(
        size=size,
        share=size / n_rows,
        recall=listed.value / total.value if total.value else 0.0,
        recall_range=share_range(listed, missed),
        held_out=0,
        finds=(listed.value, listed.low, listed.high),
        task=ranked.results.task,
        hidden=(total.low / n_rows, total.high / n_rows),
        audit_size=audited.size,
        checked=checked,
    )


def share_range(part: Count, rest: Count) -> tuple[float, float]:
    """The range of part / (part + rest). The two counts' errors add in squares, on the scale of log odds.

    >>> np.round(share_range(Count(40, 20, 80), Count(40, 40, 40)), 2).tolist()
    [0.33, 0.67]
    """

    def least(part: Count, rest: Count) -> float:
        if not (part.low and rest.value):
            return part.low / (part.low + rest.high) if rest.high else 1.0
        reach = math.hypot(math.log(part.value / part.low), math.log(rest.high / rest.value))
        return float(expit(math.log(part.value / rest.value) - reach))

    low = least(part, rest)
    return low, max(low, 1 - least(rest, part))


def _estimated_in_words(forecast: Forecast, noun: str) -> tuple[str, str]:
    task = forecast.task
    low, high = forecast.least_if_typical, forecast.recall_range[1]
    likely, fewest, most = forecast.finds
    kind = f"{task.sought_noun}, as estimated from {noun}s that the model did not train on,"
    if task.has_known_examples:
        kind = f"{forecast.held_out:,} known positives, scored by models that did not train on them,"
    condition = " if your known positives are typical" * forecast.may_be_biased
    floor = f", and at least {rounded_down(fewest)}" + " even if not" * forecast.may_be_biased
    caution = " Few of them do, so these figures are rough." if forecast.is_rough else ""
    errs = " If the obvious cases became known first, it holds a smaller share of the hidden ones."
    return (
        f"The list of {forecast.size:,} should hold about {rounded(likely)} hidden "
        f"{task.sought_noun}{condition}"
        f"{floor * (fewest >= 1)}; up to {rounded(most)} are possible. Checking {SAMPLE_SIZE} random "
        f"{noun}s of it would measure that.",
        f"It is {forecast.share:.1%} of the unlabeled {noun}s, and of the {kind} {low:.0%} to {high:.0%} "
        f"rank as high.{caution}{errs * forecast.may_be_biased}",
    )


def _measured_in_words(forecast: Forecast, noun: str) -> tuple[str, str]:
    low, high = forecast.recall_range
    caution = (
        " Few of the audit's rows lie this high, so these figures are rough." if forecast.is_rough else ""
    )
    return (
        f"The list of {forecast.size:,} holds {rounded(forecast.finds[1])} to {rounded(forecast.finds[2])} "
        f"{forecast.task.sought_noun}. That is measured by an audit of "
        f"{counted(forecast.audit_size, f'random {noun}')}, and assumes only that its verdicts are right.",
        f"It is {forecast.share:.1%} of the unlabeled {noun}s, and holds {low:.0%} to {high:.0%} of the "
        f"{forecast.task.sought_noun} among them.{caution}",
    )
