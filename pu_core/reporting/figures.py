"""A run's prior and metrics with what each rests on: an audit, or else the run's own estimates."""

import math
from dataclasses import asdict, dataclass
from typing import Self

from pu_core.data.tasks import Task
from pu_core.errors import counted
from pu_core.evaluation.catalogue import Metric, audited_metrics, metrics_for
from pu_core.notices import TOO_GOOD, UNSETTLED_PRIOR, Notice
from pu_core.records import Json
from pu_core.reporting.priors import task_in_words
from pu_core.reporting.summary import held_out_in_words, training_in_words
from pu_core.review.progress import BY_AUDIT, BY_TYPICAL_POSITIVES
from pu_core.workspace.audited import Audited
from pu_core.workspace.results import Results

_ABOUT_THE_ESTIMATE = (UNSETTLED_PRIOR, TOO_GOOD)


@dataclass(frozen=True)
class Figure:
    metric: Metric
    value: str
    basis: str
    true_value: str | None


@dataclass(frozen=True, eq=False)
class RunFigures:
    results: Results
    audited: Audited | None

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(results, Audited.of_model(results))

    @property
    def task(self) -> Task:
        return (self.audited or self.results).task

    @property
    def notices(self) -> list[Notice]:
        return [each for each in self.results.notices if not (self.audited and each in _ABOUT_THE_ESTIMATE)]

    def figures(self, supposed: Task | None = None) -> list[Figure]:
        """Without an audit, they can be worked out under other priors."""
        results = self.results
        values = results.metrics_under(supposed) if supposed else results.outcome.metrics
        figures = []
        for metric in audited_metrics() if self.audited else metrics_for(results.task):
            value, basis = values[metric.key], metric.basis
            if self.audited:
                value = self.audited.metrics.values[metric.key]
                low, high = map(metric.show, self.audited.metrics.intervals[metric.key])
                basis += "" if math.isnan(value) else f"; {low} to {high}"
            true_value = metric.show(values[metric.true_key]) if metric.true_key in values else None
            figures.append(Figure(metric, metric.show(value), basis, true_value))
        return figures

    def priors_in_words(self, supposed: Task | None = None) -> str:
        labels = (self.audited or self.results).labels
        return task_in_words(supposed or self.task, labels, self.results.spec.data.noun)

    def summary(self) -> str:
        """Where the figures come from, and how the run went."""
        outcome, noun = self.results.outcome, self.results.spec.data.noun
        if self.audited is None:
            return f"{held_out_in_words(outcome)} {training_in_words(outcome)}"
        size, used = self.audited.size, self.audited.metrics.n_audited
        rows = "Each was scored by models that did not train on it."
        if not self.results.is_out_of_fold:
            rows = f"This model trained on most of them, so only {used:,} judge it. Train again to use all."
        return (
            f"The prior and the figures come from an audit of {counted(size, f'random {noun}')}, with 95% "
            f"ranges, and assume only that its verdicts are right. {rows} {training_in_words(outcome)}"
        )

    def to_json(self) -> Json:
        """What replaces the run's own estimates in a command's output."""
        if self.audited is None:
            return {"basis": BY_TYPICAL_POSITIVES}

        def plain(value: float) -> float | None:
            return None if math.isnan(value) else float(value)

        measured, prior = self.audited.metrics, self.task.prior
        intervals = {key: list(map(plain, ends)) for key, ends in measured.intervals.items()}
        metrics = {key: plain(value) for key, value in measured.values.items()}
        metrics["recall_low"], metrics["recall_high"] = intervals["recall"]
        return {
            "basis": BY_AUDIT,
            "metrics": self.results.outcome.metrics | metrics,
            "intervals": intervals,
            "audited_prior": asdict(prior),
        }
