"""A task's priors: each is taken as given, or else estimated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pu_core import notices
from pu_core.data.labels import Labels
from pu_core.data.sampling import GivenPrior, PriorEstimate
from pu_core.data.splitter import Splitter
from pu_core.data.tasks import DoubleTask, Task, check_loyal_prior
from pu_core.errors import InputError
from pu_core.features.choosing import RowInputs
from pu_core.notices import Notice
from pu_core.priors.estimate import AUTO, Evidence

FEWEST_LOYAL = 30
_SMALLEST_LOYAL_SHARE = 0.02
PREVIEW_SEED = 0


@dataclass(frozen=True)
class PriorOptions:
    """What the user said about the priors."""

    prior: float | None = None
    loyal_prior: float | None = None
    estimator: str = AUTO
    loyalty_complete: bool = False  # whether every loyal row among the known positives is marked


@dataclass(frozen=True)
class PriorEstimator:
    """Rows to settle priors on. The evidence for each prior is gathered once, and only if it is needed."""

    inputs: RowInputs
    labels: Labels
    splitter: Splitter
    seed: int

    @cached_property
    def of_positives(self) -> Evidence:
        rows = self.labels.plain_rows & ~self.labels.reviews.apart
        return self._evidence(rows, self.labels.take(rows).without_loyalty())

    @cached_property
    def _of_loyal(self) -> Evidence:
        return self._evidence(self.labels.labeled, self.labels.loyal_among_interested())

    def _evidence(self, rows: np.ndarray, labels: Labels) -> Evidence:
        return Evidence(self.inputs.part(np.flatnonzero(rows)), labels, self.splitter.take(rows), self.seed)

    def _estimate(self, evidence: Evidence, estimator: str) -> PriorEstimate:
        """The other estimators' own ranges allow for chance alone, and often miss by far more."""
        estimate = evidence.estimate(estimator)
        return estimate if estimator == AUTO else estimate.widened_to(evidence.estimate(AUTO))

    def task(self, options: PriorOptions) -> tuple[Task, list[Notice]]:
        """The task that the labels pose, with its priors, and what the user should be told of those."""
        labels = self.labels
        if options.prior is None:
            prior = self._estimate(self.of_positives, options.estimator)
        else:
            prior = GivenPrior.of(options.prior)
        if not labels.has_loyal:
            return Task(prior), []
        if options.loyal_prior is not None:
            check_loyal_prior(options.loyal_prior, prior.value)
            return DoubleTask(prior, GivenPrior.of(options.loyal_prior)), []
        if options.loyalty_complete and labels.loyal_apart:
            raise InputError(
                "loyalty_complete says that every loyal row of the interested list is marked, but none is. "
                "Leave the setting out."
            )

        n_loyal = int(labels.loyal.sum())
        least = 0.0 if labels.loyal_apart else n_loyal / labels.n_labeled
        share = PriorEstimate(least, least, least)  # of the interested
        warnings = []
        if not options.loyalty_complete:
            if n_loyal < max(FEWEST_LOYAL, _SMALLEST_LOYAL_SHARE * labels.n_labeled):
                warnings.append(notices.few_loyal(n_loyal, prior.value * least))
            else:
                share = self._estimate(self._of_loyal, options.estimator)
        loyal_prior = PriorEstimate(prior.value * share.value, prior.low * share.low, prior.high * share.high)
        return DoubleTask(prior, loyal_prior), warnings
