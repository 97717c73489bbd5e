"""The metrics that users are shown: each one's name and meaning, and what it rests on."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from pu_core.data.tasks import Task


class Basis(StrEnum):
    """What a metric rests on. Only what counts the classes of rows is called measured."""

    AUDIT = "audit"
    TRUE_CLASSES = "true-classes"
    VERDICTS = "verdicts"
    OUTCOMES = "outcomes"
    KNOWN_POSITIVES = "known-positives"  # and so true of the hidden ones only if they are alike
    PRIOR = "prior"  # as well as the known positives

    @property
    def words(self) -> str:
        return {
            Basis.AUDIT: "measured by the audit",
            Basis.TRUE_CLASSES: "measured by true classes",
            Basis.VERDICTS: "measured by your verdicts",
            Basis.OUTCOMES: "measured by the outcomes",
            Basis.KNOWN_POSITIVES: "seen on known positives",
            Basis.PRIOR: "rests on the prior",
        }[self]


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    meaning: str
    pattern: str
    basis: Basis
    firm_width: float = 0.15  # with a wider range, the range leads
    widest: float = 0.55  # with a wider range, there is no best guess
    is_relative: bool = False  # whether those widths are shares of the range's upper end

    @property
    def true_key(self) -> str:
        return f"true_{self.key}"

    @property
    def needs_prior(self) -> bool:
        return self.basis is Basis.PRIOR

    def show(self, value: float | None) -> str:
        return "n/a" if value is None or math.isnan(value) else self.pattern.format(value)

    def width(self, low: float, high: float) -> float:
        return (high - low) / high if self.is_relative and high else high - low


RECALL = Metric(
    "recall", "Recall", "The share of the positives that the model flags.", "{:.0%}", Basis.KNOWN_POSITIVES
)
LIFT = Metric(
    "lift",
    "Lift",
    "How many times likelier a flagged row is positive than a random one.",
    "{:.1f}x",
    Basis.KNOWN_POSITIVES,
    firm_width=0.3,
    widest=0.8,
    is_relative=True,
)
PRECISION = Metric(
    "precision", "Precision", "The share of flagged rows that really are positive.", "{:.0%}", Basis.PRIOR
)
ACCURACY = Metric(
    "accuracy",
    "Accuracy",
    "The share of all rows that the model gets right.",
    "{:.1%}",
    Basis.PRIOR,
    firm_width=0.05,
    widest=0.25,
)
AUC = Metric(
    "auc",
    "AUC",
    "The chance that a positive outranks a negative: 0.5 is luck, 1 is perfect.",
    "{:.3f}",
    Basis.PRIOR,
    firm_width=0.06,
    widest=0.25,
)
METRICS = (RECALL, LIFT, PRECISION, ACCURACY, AUC)

# For comparisons, with the usual metric to rank by first.
ALL_METRICS = (
    AUC,
    *METRICS[:-1],
    Metric("f1", "F1", "The harmonic mean of precision and recall.", "{:.2f}", Basis.PRIOR),
    Metric("pr_auc", "PR AUC", "The mean precision over all cut-offs.", "{:.2f}", Basis.PRIOR),
)


def metrics_for(task: Task, metrics: tuple[Metric, ...] = METRICS) -> tuple[Metric, ...]:
    if task.has_known_examples:
        return metrics
    return tuple(replace(metric, basis=Basis.PRIOR) for metric in metrics)


def audited_metrics(metrics: tuple[Metric, ...] = METRICS) -> tuple[Metric, ...]:
    return tuple(replace(metric, basis=Basis.AUDIT) for metric in metrics)
