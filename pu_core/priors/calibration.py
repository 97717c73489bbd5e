"""From a blend's out-of-fold logits to the chance of being positive, and to the prior if none is given."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pu_core.crossfit.shifting import shift_to_share
from pu_core.data.label_columns import FEW_POSITIVES
from pu_core.data.labels import Labels
from pu_core.data.sampling import CASE_CONTROL, SINGLE_SAMPLE, ClassPriors
from pu_core.evaluation.metrics import auc, log_loss
from pu_core.priors.proportion import MixtureProportion
from pu_core.priors.recommended import recommended
from pu_core.priors.reviewed import curve_along, has_enough_verdicts, reviewed_share
from pu_core.priors.scaled_sigmoid import ScaledSigmoid

_LEAST_SLOPE = 0.01  # 0 would lose the ranking
_WELL_RANKED = 0.85  # the AUC of known positives against unlabeled rows
_LEAST_FLAGGED = 0.8  # of the positives that the curve expects
_STEEPENINGS = (1.25, 1.5, 2, 2.5, 3)


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration:
    """`slope * logit + offset` is the logit of being positive, for a row of the population."""

    slope: float
    offset: float
    if_unlabeled: np.ndarray  # each row's chance of being positive, if it is unlabeled
    shift: float  # from the logit in the rows as they are stacked, to that in the population
    loss: float
    found: MixtureProportion | None  # the share of positives among the unlabeled rows, unless it was given


@dataclass(frozen=True, eq=False)
class WeightedRows:
    """Some rows of a problem, and how many each stands for."""

    all_labels: Labels
    rows: np.ndarray
    counts: np.ndarray

    @property
    def labels(self) -> Labels:
        return self.all_labels.take(self.rows)

    def calibrate(self, blended: np.ndarray, linear: np.ndarray, share: float | None) -> Calibration:
        """`share` is that of positives among the unlabeled rows, if it is given."""
        if has_enough_verdicts(self.all_labels):
            return self._by_verdicts(blended, share)
        return self._by_known_positives(blended, linear, share)

    def _by_known_positives(
        self, blended: np.ndarray, linear: np.ndarray, share: float | None
    ) -> Calibration:
        sampled = ~self.labels.reviews.apart  # negatives that were collected apart would distort the shares
        found = None
        labeled = self.labels.labeled[sampled]
        if share is None:
            found = recommended(blended[sampled], linear[sampled], labeled)
            share = found.value
        frequency = _label_frequency(share, float(labeled.mean()))
        slope, offset = ScaledSigmoid(blended[sampled], labeled).curve(frequency)
        if labeled.sum() < FEW_POSITIVES and auc(blended[sampled], labeled) >= _WELL_RANKED:
            slope, offset = _steepened(blended[sampled], slope, offset)
        stacked = slope * blended + offset

        # The curve describes the rows as they are stacked; a shift moves it to the population.
        shift = to_unlabeled = float(np.log1p(-frequency))
        if self.all_labels.sampling == SINGLE_SAMPLE:
            shift -= float(np.log1p(-_label_frequency(share, self.all_labels.labeled_share)))
        loss = log_loss(frequency * expit(stacked[sampled]), labeled)
        return Calibration(
            slope=slope,
            offset=offset + shift,
            if_unlabeled=expit(stacked + to_unlabeled),
            shift=shift,
            loss=loss,
            found=found,
        )

    def _by_verdicts(self, blended: np.ndarray, share: float | None) -> Calibration:
        labels = self.labels
        found = None
        if share is None:
            found = reviewed_share(self.all_labels, lambda: curve_along(blended, labels, self.counts))
            share = found.value
        prior = MixtureProportion.without_range(share).as_prior(self.all_labels).value
        curve = curve_along(blended, labels, self.counts, bends=False)
        unlabeled = curve.unlabeled_logits(blended)
        if_unlabeled = expit(unlabeled + shift_to_share(unlabeled, share, self.counts * labels.unlabeled))

        population = curve.table_logits(blended) if labels.sampling == SINGLE_SAMPLE else unlabeled
        slope = max(float(np.cov(blended, population)[0, 1] / (blended.var(ddof=1) or 1)), _LEAST_SLOPE)
        offset = shift_to_share(slope * blended, prior, self.counts * labels.population)
        sampled = ~labels.reviews.apart
        stacked_share = np.where(labels.labeled, 1, if_unlabeled)[sampled].mean()
        shift = offset - shift_to_share(slope * blended[sampled], stacked_share)
        checked = labels.reviews.checked
        loss = log_loss(if_unlabeled[checked], labels.reviews.positive[checked])
        return Calibration(
            slope=slope, offset=offset, if_unlabeled=if_unlabeled, shift=shift, loss=loss, found=found
        )


def _steepened(logits: np.ndarray, slope: float, offset: float) -> tuple[float, float]:
    """A curve that expects as many positives, and flags nearly that many.

    Among few known positives, one or two that score low flatten the fitted curve, until a model that ranks
    well calls almost nothing positive.
    """
    expected = float(expit(slope * logits + offset).mean())
    for steeper in slope * np.array(_STEEPENINGS):
        if (slope * logits + offset >= 0).mean() >= _LEAST_FLAGGED * expected:
            break
        slope, offset = float(steeper), shift_to_share(steeper * logits, expected)
    return slope, offset


def _label_frequency(share: float, labeled_share: float) -> float:
    return min(ClassPriors(share, labeled_share, CASE_CONTROL).label_frequency, 0.9999)
