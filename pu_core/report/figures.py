"""A run's prior and metrics with what each rests on: an audit, or else the run's own estimates."""

import math
import textwrap
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.sampling import PriorEstimate
from pu_core.data.tasks import Task
from pu_core.errors import counted
from pu_core.evaluation.audit import Count
from pu_core.evaluation.catalogue import ACCURACY, LIFT, Basis, Metric, audited_metrics, metrics_for
from pu_core.evaluation.grades import Doubt, Figure, doubt_about, graded, grades_in_words, ranges_in_words
from pu_core.evaluation.ranges import Estimates
from pu_core.notices import LOST_AUDIT, TOO_GOOD, UNSETTLED_PRIOR, Notice
from pu_core.priors.estimate import ESTIMATORS
from pu_core.priors.words import hidden_count, in_rows, task_in_words
from pu_core.review.audit import Audited, Audits
from pu_core.review.conflict import by_known_positives, conflict_of
from pu_core.review.progress import BY_AUDIT, BY_TYPICAL_POSITIVES
from pu_core.review.verdicts import Verdicts
from pu_core.runs.events import duration
from pu_core.runs.forecast import recall_of
from pu_core.runs.outcome import RunOutcome
from pu_core.runs.results import Results
from pu_core.runs.segments import USUAL_SHARE, recall_by_labelling
from pu_core.scorers.model import THRESHOLD
from pu_core.training.reports import Ending, network_in_words

_ABOUT_THE_ESTIMATE = (UNSETTLED_PRIOR.code, TOO_GOOD.code, "prior-ruled-out")
_ABOUT_THE_OWN_CUT_OFF = ("constant-decisions", "decisions-against-prior")
_LOW_RECALL = 0.1


@dataclass(frozen=True, eq=False)
class RunFigures:
    results: Results
    threshold: float
    audited: Audited | None

    @classmethod
    def of(cls, results: Results, threshold: float = THRESHOLD) -> Self:
        return cls(results, threshold, Verdicts.now(results).audited_model)

    @property
    def task(self) -> Task:
        return (self.audited or self.results).task

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return audited_metrics() if self.audited else metrics_for(self.results.task)

    @property
    def notices(self) -> list[Notice]:
        outdated = [*_ABOUT_THE_ESTIMATE] if self.audited else []
        if self.threshold != THRESHOLD:
            outdated += _ABOUT_THE_OWN_CUT_OFF
        lost = [LOST_AUDIT] * Audits.of(self.results.dataset).is_latest_lost(self.results.version)
        return (
            lost
            + conflict_of(self.audited)
            + [each for each in self.results.notices if each.code not in outdated]
        )

    def warnings(self, supposed: Task | None = None) -> list[Notice]:
        """Less the one that the sentence about the prior says already."""
        return [each for each in self.notices if supposed or each.code != UNSETTLED_PRIOR.code]

    @property
    def basis(self) -> str:
        return BY_AUDIT if self.audited else BY_TYPICAL_POSITIVES

    @property
    def prior(self) -> PriorEstimate:
        return self.task.prior if self.audited else self.results.prior

    @property
    def hidden(self) -> Count:
        return hidden_count(self.prior, self.results.labels_at_training)

    @property
    def hidden_if_typical(self) -> Count:
        results = self.results
        return hidden_count(
            by_known_positives(results) if self.audited else results.task.prior, results.labels_at_training
        )

    def values(self) -> tuple[dict[str, float | None], dict[str, tuple[float, float]]]:
        """Each metric's best guess and range. An audit's replace the estimates."""
        estimates = self.results.estimates(None, self.threshold)
        if self.audited is None:
            return estimates.values, estimates.ranges
        measured = self.audited.metrics(self.threshold)
        ends = dict(zip(("recall_low", "recall_high"), measured.intervals["recall"], strict=True))
        return estimates.values | measured.values | ends, measured.intervals

    def table(self) -> pd.DataFrame:
        """By figure: `value`, `low`, `high` and `basis`."""
        values, ranges = self.values()
        rows = {
            metric.key: (values[metric.key], *ranges.get(metric.key, (None, None)), str(metric.basis))
            for metric in self.metrics
        }
        basis = (
            Basis.AUDIT if self.audited else Basis.KNOWN_POSITIVES if self.task.prior.ends else Basis.PRIOR
        )
        for name, each in (("prior", self.prior), ("hidden", self.hidden)):
            rows[name] = (each.value, each.low, each.high, str(basis))
        table = pd.DataFrame.from_dict(rows, "index", columns=["value", "low", "high", "basis"])
        return table.astype(dict.fromkeys(["value", "low", "high"], float)).rename_axis("figure")

    def figures(self, supposed: Task | None = None) -> list[Figure]:
        """Without an audit, they can be worked out under other priors."""
        estimates, figures = self.results.estimates(supposed, self.threshold), []
        values, ranges = self.values() if self.audited else (estimates.values, estimates.ranges)
        may_be_biased = self.results.may_be_biased and not self.audited
        for metric in self.metrics:
            ends = ranges.get(metric.key)
            doubt = doubt_about(metric, ends) if self.audited else _doubt(metric, estimates)
            remarks = self._remarks(metric, estimates, supposed or self.task)
            figures.append(graded(metric, values[metric.key], ends, doubt, remarks, may_be_biased))
        return figures

    def _remarks(self, metric: Metric, estimates: Estimates, task: Task) -> list[str]:
        remarks = []
        if metric.key == "recall":
            flagged = estimates.values["flagged"] or 0.0
            remarks.append(f"At a cut-off of {self.threshold:.3g}, which flags {flagged:.1%}")
        if metric.key == "accuracy":
            remarks.append(f"Calling everything negative: {self._all_negative(task)}")
        if metric.true_key in estimates.values:
            true_value = metric.show(estimates.values[metric.true_key])
            remarks.append(f"{Basis.TRUE_CLASSES.words.capitalize()}: {true_value}")
        return remarks

    def _all_negative(self, task: Task) -> str:
        if self.audited or not task.prior.is_unsettled:
            return ACCURACY.show(1 - task.sought_prior)
        least, most = (1 - task.supposing(prior).sought_prior for prior in (task.prior.high, task.prior.low))
        return f"{least:.0%} to {most:.0%}"

    def priors_in_words(self, supposed: Task | None = None) -> str:
        data = self.results.spec.data
        if self.audited:
            return in_rows(self.task.prior, self.audited.labels, data.noun, False, is_measured=True)
        may_be_biased = self.results.prior != self.task.prior
        return task_in_words(supposed or self.task, self.results.labels_at_training, data.noun, may_be_biased)

    def ranking_in_words(self) -> str:
        """How good the order is. The cards judge the cut-off too, which may flag next to nothing."""
        results = self.results
        if not results.task.has_known_examples:
            return ""
        n_rows = results.labels.n_unlabeled
        depths = np.arange(math.ceil(USUAL_SHARE * n_rows))
        _, low, high = recall_of(depths, n_rows, results.test_scores, results.evaluation_set())
        share = len(depths) / n_rows
        return (
            f"Its best {share:.0%} hold {low:.0%} to {high:.0%} of the known positives that it did not "
            f"train on, where luck would give {share:.0%}."
        )

    def summary(self) -> str:
        """Where the figures come from, and how the run went."""
        outcome, noun = self.results.outcome, self.results.spec.data.noun
        if self.audited is None:
            grades = grades_in_words(metric.basis for metric in self.metrics)
            ranges = ranges_in_words(self.results.may_be_biased)
            return f"{held_out_in_words(outcome, noun)} {ranges} {grades} {training_in_words(outcome)}"
        size, used = self.audited.size, self.audited.metrics(self.threshold).n_audited
        rows = "Each was scored by models that did not train on it."
        if not self.results.is_out_of_fold:
            rows = f"This model trained on most of them, so only {used:,} judge it. Train again to use all."
        return (
            f"The prior and the figures come from an audit of {counted(size, f'random {noun}')}, with 95% "
            f"ranges, and assume only that its verdicts are right. {rows} {training_in_words(outcome)}"
        )

    def details(self) -> list[str]:
        """For a terminal: the network that was chosen, and the recall by what biased the labels."""
        lines = textwrap.wrap(network_in_words(self.results.outcome.networks), 100)
        for name, table in recall_by_labelling(self.results).items():
            lines += ["", f"Recall by {name}, in the best {USUAL_SHARE:.0%} (seen on known positives):"]
            lines += [
                f"  {row.Index}: {row.low:.0%} to {row.high:.0%} of {row.positives:,}"
                for row in table.itertuples()
            ]
        return lines

    def setup_in_words(self) -> str:
        """What was trained on what, since a run's name need not say so."""
        spec, rows = self.results.spec, counted(len(self.results.rows), self.results.spec.data.noun)
        estimator = ESTIMATORS[spec.classifier().prior_estimator].title
        prior = "a given prior" if spec.prior else f"the prior estimator “{estimator}”"
        verdicts = " and their verdicts" if spec.data.verdicts else ""
        setup = f"{spec.label()}, on {spec.data.name} ({rows}{verdicts}), with {prior} and seed {spec.seed}."
        return f"{setup} {network_in_words(self.results.outcome.networks)}".strip()


def _doubt(metric: Metric, estimates: Estimates) -> Doubt | None:
    if metric.needs_prior and estimates.is_prior_ruled_out:
        return Doubt.UNFIT_PRIOR
    if metric.key == "precision" and (of_lift := _doubt(LIFT, estimates)):  # it is the prior times the lift
        return of_lift
    doubt = doubt_about(metric, estimates.if_typical.get(metric.key), estimates.by_chance.get(metric.key))
    flags_few = metric.key == "lift" and (estimates.values["recall"] or 0) < _LOW_RECALL
    return Doubt.FEW_FLAGGED if flags_few and doubt is Doubt.FEW_POSITIVES else doubt


def held_out_in_words(outcome: RunOutcome, noun: str) -> str:
    known = counted(outcome.test_positives, "known positive")
    if outcome.out_of_fold:
        return (
            f"The figures come from all {noun}s and all {known}, each scored by models that did not train on "
            "it."
        )
    return (
        f"The figures come from {counted(outcome.rows.test, f'held-out {noun}')}, with {known}, that were "
        "used neither to train nor to choose."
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
        f"The share of each segment's known positives that the best {100 * share:.3g}% of the ranking holds. "
        "Their number is in brackets, and intervals are 95%. It is seen on known positives. "
        "Where it is low, the list misses most of the hidden ones too."
    )
