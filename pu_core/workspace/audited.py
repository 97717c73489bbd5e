"""A finished run as its data set's audit measures it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from pu_core.data.labels import Labels
from pu_core.data.tasks import Task
from pu_core.evaluation.audit import covered_rows, hidden_positives
from pu_core.evaluation.audit_metrics import AuditMetrics, audit_metrics
from pu_core.priors.reviewed import audited_share
from pu_core.priors.verdict_curve import FREE_TILT, VerdictCurve, normal_scores, shift_to_share
from pu_core.workspace.results import Results


@dataclass(frozen=True, eq=False)
class Audited:
    """Each part is made on first use."""

    results: Results
    labels: Labels  # with a finished audit

    @classmethod
    def of(cls, results: Results) -> Self | None:
        """None unless the data set has a finished audit of these rows."""
        if not results.audits() or not (labels := results.labels_now()).reviews.has_audit:
            return None
        return results.cache.get(
            "audited", (results.review_stamp(), results.threshold), lambda: cls(results, labels)
        )

    @classmethod
    def of_model(cls, results: Results) -> Self | None:
        """An audit that measures the prior and the model's metrics, as Double PU's does not.

        That one counts targets among the unlabeled rows, and leaves open who of the interested is one.
        """
        return cls.of(results) if results.task.has_known_examples and "test_score" in results.rows else None

    @property
    def size(self) -> int:
        return int(self.labels.reviews.audited.sum())

    @cached_property
    def task(self) -> Task:
        return Task(audited_share(self.labels).as_prior(self.labels))

    @cached_property
    def metrics(self) -> AuditMetrics:
        return self.metrics_on(self.results.is_out_of_fold)

    def metrics_on(self, every_row: bool) -> AuditMetrics:
        """By out-of-fold scores for every row, or else on the held-out rows."""
        rows = self.results.rows
        scores = rows["unseen_score"] if every_row else rows["test_score"].where(rows["part"] == "test")
        return audit_metrics(scores.to_numpy(), self.labels, self.results.threshold)

    @cached_property
    def chances(self) -> np.ndarray:
        """Each unlabeled row's chance of being positive, by a curve that is fitted to the verdicts."""
        logits = normal_scores(self.results.ranking_scores)
        covered = covered_rows(self.labels)
        shape = VerdictCurve(logits, self.labels, tilt=FREE_TILT).unlabeled_logits(logits)
        hidden = hidden_positives(self.labels.reviews, covered).value
        return expit(shape + shift_to_share(shape[covered], hidden / covered.sum()))
