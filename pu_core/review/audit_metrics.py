"""A model's metrics by an audit's verdicts. They rest on no prior, and do not assume typical positives."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pu_core.data.labels import Labels
from pu_core.data.subsample import at_most
from pu_core.data.verdicts import UNSAMPLED
from pu_core.evaluation.audit import covered_rows

_DRAWS = 400
_MOST_CERTAIN = 2000
_IMAGINED_AT = (0.125, 0.375, 0.625, 0.875)  # quantiles of a cell's scores


@dataclass(frozen=True, eq=False)
class AuditMetrics:
    values: dict[str, float]  # NaN if undefined
    intervals: dict[str, tuple[float, float]]
    draws: pd.DataFrame  # a row has the same weights in each model's draws, so their differences are paired
    n_audited: int


@dataclass(frozen=True, eq=False)
class _Sample:
    """Rows that stand for many. The first line of `weights` is the estimate, and each other one a draw."""

    scores: np.ndarray
    classes: np.ndarray  # 1, 0, or NaN if the reviewer was unsure
    weights: np.ndarray

    @classmethod
    def joined(cls, samples: list["_Sample"]) -> "_Sample":
        return cls(
            np.concatenate([sample.scores for sample in samples]),
            np.concatenate([sample.classes for sample in samples]),
            np.hstack([sample.weights for sample in samples]),
        )


def audit_metrics(scores: np.ndarray, labels: Labels, threshold: float) -> AuditMetrics:
    """`scores` are by models that did not train on the row, and NaN where there is none."""
    reviews = labels.reviews
    scored = ~np.isnan(scores)
    covered = covered_rows(labels)
    outside = covered & (reviews.strata == UNSAMPLED) & reviews.decided
    samples = [
        _certain(scores, outside & reviews.negative, 0.0),
        _certain(scores, (outside & reviews.positive) | (labels.labeled & labels.population), 1.0),
    ]
    resamples = _bootstrap_weights(int(reviews.audited.sum()), seed=2)
    flagged = scores >= threshold
    in_frame = scored & (reviews.strata != UNSAMPLED)
    for stratum in np.unique(reviews.strata[in_frame]).tolist():
        members = in_frame & (reviews.strata == stratum)
        answers = members & reviews.audited
        share = (reviews.positive[answers].sum() + 0.5) / (reviews.decided[answers].sum() + 1)
        # How many rows the model flags is known, so the two sides of its threshold are weighted apart.
        for side, cell in enumerate((members & ~flagged, members & flagged)):
            if cell.any():
                drawn = cell & reviews.audited
                classes = np.where(reviews.decided[drawn], reviews.positive[drawn], np.nan)
                own = _Sample(scores[drawn], classes, resamples[:, cell[reviews.audited]])
                samples.append(_standing_for(scores[cell], own, share, seed=3 + 2 * stratum + side))
    whole = _Sample.joined(samples)
    # An unsure row counts as half positive in the estimate, and as either class at the ends of a range.
    middle = _metrics(whole, 0.5, threshold)
    extremes = [_metrics(whole, unsure, threshold) for unsure in (0.0, 1.0)]
    ends = pd.concat(
        [middle[:1], *(each[1:].quantile([reviews.tail, 1 - reviews.tail]) for each in extremes)]
    )
    return AuditMetrics(
        values=middle.iloc[0].to_dict(),
        intervals={key: (ends[key].min(), ends[key].max()) for key in ends},
        draws=middle[1:],
        n_audited=int((reviews.audited & scored).sum()),
    )


def _bootstrap_weights(n_rows: int, seed: int, mass: float = 1.0) -> np.ndarray:
    """Weights of the Bayesian bootstrap, below a line of their mean."""
    return np.vstack([np.full(n_rows, mass), np.random.default_rng(seed).gamma(mass, size=(_DRAWS, n_rows))])


def _certain(scores: np.ndarray, rows: np.ndarray, true_class: float) -> _Sample:
    """Rows of one class that were known before the audit."""
    kept = scores[rows][at_most(_MOST_CERTAIN, int(rows.sum()), 0)]
    weights = _bootstrap_weights(len(kept), seed=int(true_class)) * rows.sum() / max(len(kept), 1)
    scored = ~np.isnan(kept)
    return _Sample(kept[scored], np.full(scored.sum(), true_class), weights[:, scored])


def _standing_for(scores: np.ndarray, own: _Sample, share: float, seed: int) -> _Sample:
    """A cell's audited rows, weighted up to all its `scores`.

    Each draw also imagines half a row of either class, since a sample without a hit does not rule one out.
    The estimate uses those only if the cell has no audited row, and then by its stratum's `share`.
    """
    n_own = len(own.scores)
    classes = np.repeat([1.0, 0.0], len(_IMAGINED_AT))
    imagined = _bootstrap_weights(len(classes), seed, 1 / len(classes))
    imagined[0] = 0 if n_own else np.where(classes, share, 1 - share)
    weights = np.hstack([own.weights, imagined])
    weights *= (len(scores) - n_own) / weights.sum(axis=1, keepdims=True)
    weights[:, :n_own] += 1
    placed = np.tile(np.quantile(scores, _IMAGINED_AT, method="nearest"), 2)
    return _Sample(np.append(own.scores, placed), np.append(own.classes, classes), weights)


def _metrics(sample: _Sample, unsure: float, threshold: float) -> pd.DataFrame:
    order = np.argsort(-sample.scores, kind="stable")
    negated, starts = np.unique(-sample.scores[order], return_index=True)
    classes = np.nan_to_num(sample.classes[order], nan=unsure)
    positives, negatives = (
        np.add.reduceat(sample.weights[:, order] * share, starts, axis=1) for share in (classes, 1 - classes)
    )
    flags = -negated >= threshold
    all_positives, all_negatives = positives.sum(axis=1), negatives.sum(axis=1)
    found = positives @ flags
    wasted = negatives @ flags
    total = all_positives + all_negatives
    above = positives.cumsum(axis=1)
    precisions = above / np.maximum(above + negatives.cumsum(axis=1), 1e-12)
    with np.errstate(invalid="ignore", divide="ignore"):
        return pd.DataFrame(
            {
                "recall": found / all_positives,
                "precision": found / (found + wasted),
                "lift": found / (found + wasted) * total / all_positives,
                "accuracy": (found + all_negatives - wasted) / total,
                "auc": (negatives * (above - positives / 2)).sum(axis=1) / (all_positives * all_negatives),
                "f1": 2 * found / (all_positives + found + wasted),
                "pr_auc": (positives * precisions).sum(axis=1) / all_positives,
            }
        )
