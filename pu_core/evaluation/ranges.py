"""How far estimated metrics may lie from the truth, by chance, by the prior's range and by bias."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np

from pu_core import notices
from pu_core.data.sampling import ClassPriors
from pu_core.evaluation.bias import widened_ranges
from pu_core.evaluation.metrics import EvaluationSet, Observed, evaluate, placements, wilson
from pu_core.notices import Notice

Ranges = dict[str, tuple[float, float]]  # an undefined metric has none

_IMAGINED_VARIANCE = 2 / 12  # of two positives that are placed at random, since a few may all lie on top


@dataclass(frozen=True)
class Estimates:
    """Metrics without negatives, and their ranges."""

    values: dict[str, float | None]
    ranges: Ranges
    if_typical: Ranges  # as they would be without bias
    by_chance: Ranges  # and if the prior were certain too
    is_prior_ruled_out: bool

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        evaluation_set: EvaluationSet,
        truth: np.ndarray | None,
        threshold: float,
        may_be_biased: bool = False,
    ) -> Self:
        values = evaluate(scores, evaluation_set, truth, threshold)
        observed = Observed(*(values[key] or 0.0 for key in ("recall", "flagged", "proxy_auc")))
        corners = [
            Observed(*corner)
            for corner in itertools.product(
                evaluation_set.recall_interval(observed.recall),
                wilson(observed.flagged, evaluation_set.labels.population.sum()),
                _proxy_auc_interval(scores, evaluation_set, observed.proxy_auc),
            )
        ]
        allowed = evaluation_set.allowed_priors(observed)
        task = evaluation_set.task
        plausible = [evaluation_set.supposing(prior).sought for prior in (task.prior.low, task.prior.high)]
        ranges = if_typical = _spans(values, corners, [allowed, *plausible])
        if may_be_biased:
            ranges = widened_ranges(if_typical, task.prior, task.sought_prior / task.prior.value)
            values["recall_low"] = ranges["recall"][0]
        return cls(
            values=values,
            ranges=ranges,
            if_typical=if_typical,
            by_chance=_spans(values, corners, [allowed]),
            is_prior_ruled_out=allowed != evaluation_set.sought,
        )


def _spans(values: dict[str, float | None], corners: list[Observed], priors: list[ClassPriors]) -> Ranges:
    cases = [corner.metrics(each) for corner in corners for each in priors]
    reached = {
        key: [value for case in (values, *cases) if (value := case[key]) is not None]
        for key in cases[0]
        if values[key] is not None
    }
    return {key: (min(each), max(each)) for key, each in reached.items()}


def _proxy_auc_interval(scores: np.ndarray, evaluation_set: EvaluationSet, auc: float) -> tuple[float, float]:
    is_sought = evaluation_set.weights != 0
    contrast = scores[evaluation_set.contrast_rows]
    return auc_interval(auc, scores[is_sought], evaluation_set.weights[is_sought], contrast)


def auc_interval(
    auc: float, sought: np.ndarray, weights: np.ndarray, contrast: np.ndarray
) -> tuple[float, float]:
    """Wilson's interval, at the count that has the variance of DeLong et al. 1988. The weights sum to 1."""
    inverse_count = float(weights @ weights)
    variance = (
        weights**2 @ (placements(sought, contrast) - auc) ** 2
        + placements(contrast, sought).var() / len(contrast)
        + _IMAGINED_VARIANCE * inverse_count**2
    )
    return wilson(auc, max(auc * (1 - auc) / variance, 1 / inverse_count))


def cautions(scores: np.ndarray, evaluation_set: EvaluationSet, threshold: float) -> list[Notice]:
    observed = evaluation_set.observe(scores, threshold)
    priors = evaluation_set.sought
    weights = evaluation_set.weights
    # The standard error of an AUC when the scores tell nothing.
    noise = np.sqrt((weights @ weights + 1 / evaluation_set.contrast_rows.sum()) / 12)
    found = []
    if observed.flagged in (0, 1):
        found.append(notices.constant_decisions(flags_all=observed.flagged == 1))
    elif (allowed := evaluation_set.allowed_priors(observed)) != priors:
        found.append(notices.prior_ruled_out(priors.prior, allowed.prior))
    elif not priors.prior / 3 <= observed.flagged <= priors.prior * 2:
        found.append(notices.decisions_against_prior(observed.flagged, priors.prior))
    if observed.proxy_auc < 0.5 + 2 * noise:
        found.append(notices.NO_BETTER_THAN_CHANCE)
    if observed.proxy_auc > 1 - priors.unlabeled_prior / 2 + noise:
        found.append(notices.TOO_GOOD)
    return found
