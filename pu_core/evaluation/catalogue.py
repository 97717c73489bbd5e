"""The metrics that users are shown: each one's name and meaning, and what it rests on."""

import math
from dataclasses import dataclass, replace

from pu_core.data.tasks import Task


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    meaning: str
    pattern: str
    needs_prior: bool
    is_audited: bool = False

    @property
    def true_key(self) -> str:
        return f"true_{self.key}"

    @property
    def basis(self) -> str:
        if self.is_audited:
            return "measured by the audit"
        return "rests on the prior" if self.needs_prior else "if known positives are typical"

    def show(self, value: float | None) -> str:
        return "n/a" if value is None or math.isnan(value) else self.pattern.format(value)


METRICS = (
    Metric(
        "recall", "Recall", "The share of held-out known positives that the model flags.", "{:.0%}", False
    ),
    Metric(
        "lift",
        "Lift",
        "How many times likelier a flagged row is positive than a random one.",
        "{:.1f}x",
        False,
    ),
    Metric("precision", "Precision", "The share of flagged rows that really are positive.", "{:.0%}", True),
    Metric("accuracy", "Accuracy", "The share of all rows that the model gets right.", "{:.1%}", True),
    Metric(
        "auc",
        "AUC",
        "The chance that a positive outranks a negative: 0.5 is luck, 1 is perfect.",
        "{:.3f}",
        True,
    ),
)

# For comparisons, with the usual figure to rank by first.
ALL_METRICS = (
    METRICS[-1],
    *METRICS[:-1],
    Metric("f1", "F1", "The harmonic mean of precision and recall.", "{:.2f}", True),
    Metric("pr_auc", "PR AUC", "The mean precision over all cut-offs.", "{:.2f}", True),
)


def metrics_for(task: Task, metrics: tuple[Metric, ...] = METRICS) -> tuple[Metric, ...]:
    if task.has_known_examples:
        return metrics
    return tuple(replace(metric, needs_prior=True) for metric in metrics)


def audited_metrics(metrics: tuple[Metric, ...] = METRICS) -> tuple[Metric, ...]:
    meanings = {"recall": "The share of all positives that the model flags."}
    return tuple(
        replace(metric, meaning=meanings.get(metric.key, metric.meaning), needs_prior=False, is_audited=True)
        for metric in metrics
    )
