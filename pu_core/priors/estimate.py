"""Estimating the population prior from known positives and unlabeled rows, and so a task's priors."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pu_core import notices
from pu_core.crossfit.blend import BlendLogits, main_components, sklearn_blend
from pu_core.data.duplicates import duplicate_groups, duplicate_keys
from pu_core.data.frames import read_rows
from pu_core.data.labels import Labels
from pu_core.data.sampling import SINGLE_SAMPLE, GivenPrior, PriorEstimate, check_sampling
from pu_core.data.splitter import Splitter
from pu_core.data.subsample import weighted_subsample
from pu_core.data.tasks import DoubleTask, Task, check_loyal_prior
from pu_core.errors import InputError, listing
from pu_core.evaluation.bias import widened
from pu_core.features.choosing import PreprocessingOptions, RowInputs
from pu_core.notices import Notice
from pu_core.priors.bbe import bbe
from pu_core.priors.dedpul import dedpul
from pu_core.priors.elkan_noto import e1
from pu_core.priors.kernel_mean import kernel_mean
from pu_core.priors.labelling import LabellingCheck, check_labelling
from pu_core.priors.proportion import MixtureProportion, bootstrapped
from pu_core.priors.recommended import recommended
from pu_core.priors.reviewed import curve_along, has_enough_verdicts, reviewed_share
from pu_core.priors.scaled_sigmoid import ScaledSigmoid
from pu_core.priors.tice import tice
from pu_core.priors.verdict_curve import VerdictCurve

AUTO = "auto"
MAX_ROWS_OF_EACH = 15_000

FEWEST_LOYAL = 30
_SMALLEST_LOYAL_SHARE = 0.02
PREVIEW_SEED = 0


class Evidence:
    """Typed rows and what the estimators need of them, each part computed once."""

    def __init__(self, inputs: RowInputs, labels: Labels, splitter: Splitter, seed: int) -> None:
        rows, self._counts = weighted_subsample(labels, MAX_ROWS_OF_EACH, seed)
        sample = inputs.take(rows)
        self._all_labels = labels
        self._estimates: dict[str, PriorEstimate] = {}
        self._labels = labels.take(rows)
        self.labeled = labels.labeled[rows]
        self.splitter = splitter.take(rows)
        self.seed = seed
        self.preprocessor, prepared = inputs.fit_preprocessor(sample).for_training(
            sample, self.labeled, self.splitter, seed
        )
        self.prepared = prepared if self.preprocessor.has_columns else main_components(prepared, seed)

    @cached_property
    def blend(self) -> BlendLogits:
        return self._blend_for(self.labeled)

    @property
    def logits(self) -> np.ndarray:
        return self.blend.blended

    def _blend_for(self, positive: np.ndarray) -> BlendLogits:
        return sklearn_blend(self.prepared, positive, self.splitter, self.seed, self.preprocessor.has_columns)

    def estimate(self, estimator: str) -> PriorEstimate:
        if estimator not in self._estimates:
            self._estimates[estimator] = self._estimate(estimator)
        return self._estimates[estimator]

    def _estimate(self, estimator: str) -> PriorEstimate:
        labels = self._all_labels
        if estimator == AUTO and has_enough_verdicts(labels):
            return reviewed_share(labels, self._curve).as_prior(labels)
        return ESTIMATORS[estimator].find(self).as_prior(labels)

    def _curve(self) -> VerdictCurve:
        """Along a model that has learned from the finds, as the queue that picked them had."""
        positive = self.labeled | self._labels.reviews.positive
        return curve_along(self._blend_for(positive).blended, self._labels, self._counts)

    def check_labelling(self) -> LabellingCheck:
        # Bias drags every estimate down, so the check takes the one that errs high.
        share = min(bbe(self.logits[self.labeled], self.logits[~self.labeled]), 0.95)
        return check_labelling(self.prepared, self.labeled, self.logits, share)


@dataclass(frozen=True)
class Estimator:
    title: str
    find: Callable[[Evidence], MixtureProportion]
    paper: str = ""


def _from_logits(
    estimate: Callable[[np.ndarray, np.ndarray], float],
) -> Callable[[Evidence], MixtureProportion]:
    return lambda rows: bootstrapped(estimate, rows.logits, rows.labeled)


def _from_kernel_means(second: bool) -> Callable[[Evidence], MixtureProportion]:
    return lambda rows: kernel_mean(rows.prepared, rows.labeled, rows.seed, second)


_GARG = "Garg et al. 2021, Mixture proportion estimation and PU learning: a modern approach"
_IVANOV = "Ivanov 2020, DEDPUL: difference-of-estimated-densities-based positive-unlabeled learning"
_ELKAN = "Elkan and Noto 2008, Learning classifiers from only positive and unlabeled data"
_BEKKER = "Bekker and Davis 2018, Estimating the class prior in PU data through decision tree induction"
_RAMASWAMY = "Ramaswamy, Scott and Tewari 2016, Mixture proportion estimation via kernel embedding"

ESTIMATORS = {
    AUTO: Estimator(
        "Recommended",
        lambda rows: recommended(rows.blend.blended, rows.blend.linear, rows.labeled),
        f"in part, {_GARG}",
    ),
    "scaled-sigmoid": Estimator(
        "Scaled sigmoid", lambda rows: ScaledSigmoid(rows.logits, rows.labeled).share()
    ),
    "bbe": Estimator("BBE", _from_logits(bbe), _GARG),
    "dedpul": Estimator("DEDPUL", _from_logits(dedpul), _IVANOV),
    "elkan-noto": Estimator("Elkan-Noto", _from_logits(e1), _ELKAN),
    "tice": Estimator(
        "TIcE", lambda rows: tice(rows.prepared, rows.labeled, rows.splitter, rows.seed), _BEKKER
    ),
    "km1": Estimator("KM1", _from_kernel_means(second=False), _RAMASWAMY),
    "km2": Estimator("KM2", _from_kernel_means(second=True), _RAMASWAMY),
}


def estimate_prior(
    X: object, s: object, sampling: str = SINGLE_SAMPLE, estimator: str = AUTO, random_state: int = 0
) -> PriorEstimate:
    """Estimate the share of positives in the population, with a range.

    Its `value` assumes that the known positives are typical of all positives, and that some kind of row is
    nearly always positive. Its `high` end allows for known positives that are not typical.

    Parameters
    ----------
    X : DataFrame, array or sparse matrix of shape (rows, columns), or images
    s : array of shape (rows,)
        1 for a known positive, 0 for an unlabeled row.
    sampling : "single-sample" or "case-control"
    estimator : "auto", "scaled-sigmoid", "bbe", "dedpul", "elkan-noto", "tice", "km1" or "km2"
        "auto" is the recommended estimator, which combines the scaled sigmoid and BBE.
    random_state : int

    Returns
    -------
    PriorEstimate
        With the attributes `value`, `low` and `high`, and `if_typical` with a narrower range.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> positive = rng.random(2000) < 0.3
    >>> X = rng.normal(size=(2000, 2)) + 3 * positive[:, None]
    >>> round(estimate_prior(X, positive & (rng.random(2000) < 0.5)).value, 1)
    0.3
    """
    check_sampling(sampling)
    if (name := estimator.strip().lower()) not in ESTIMATORS:
        raise InputError(
            f'There is no prior estimator "{estimator}". Choose one of {listing(ESTIMATORS, 20)}.'
        )
    rows, labeled = read_rows(X, s, sampling)
    for message in rows.warnings:
        warnings.warn(message, stacklevel=2)
    inputs, labels = rows.inputs, Labels.plain(labeled, sampling)
    splitter = Splitter.of(None, None, duplicate_groups(duplicate_keys(inputs), labeled), rows.repeating_ids)
    evidence = Evidence(PreprocessingOptions().row_inputs(inputs), labels, splitter, random_state)
    return widened(evidence.estimate(name))


@dataclass(frozen=True)
class PriorOptions:
    """What the user said about the priors."""

    prior: float | None = None
    loyal_prior: float | None = None
    estimator: str = AUTO
    loyalty_complete: bool = False  # whether every loyal row among the known positives is marked


@dataclass(frozen=True)
class PriorEstimator:
    """Rows to estimate priors on. The evidence for each prior is gathered once, and only if it is needed."""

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
        remarks = []
        if not options.loyalty_complete:
            if n_loyal < max(FEWEST_LOYAL, _SMALLEST_LOYAL_SHARE * labels.n_labeled):
                remarks.append(notices.few_loyal(n_loyal, prior.value * least))
            else:
                share = self._estimate(self._of_loyal, options.estimator)
        loyal_prior = PriorEstimate(prior.value * share.value, prior.low * share.low, prior.high * share.high)
        return DoubleTask(prior, loyal_prior), remarks
