"""What remains, by how the queue's finds run out. It needs no assumption about the known positives.

A row's *depth* is the number of rows that the queue showed before it. Along the depth's normal score z,

    hit rate = ceiling * expit(height + the integral of a slope) + floor

The slope is positive, and wanders. The ceiling lets the best rows be a plateau, and the floor stands for the
positives that no model tells from the rest. Many such curves are drawn, and weighted by the verdicts.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri
from scipy.stats import hypergeom

from pu_core.evaluation.audit import Count

_CURVES = 1500
_FEWEST_CURVES = 20  # that a range rests on
_HEIGHTS = np.arange(-11, 4, 0.4)
_EDGES = np.concatenate([np.arange(4, 0.5, -0.25), np.arange(0.5, -0.5, -0.0625), np.arange(-0.5, -8, -0.25)])
_SLOPE, _SLOPE_SPREAD, _WANDER = (
    2.4,
    0.4,
    0.5,
)  # its median, and the spread of its log: now, and per unit of z
_LOWEST_CEILING = 0.4
_FLOOR_SHAPE, _FLOOR_MEAN = 0.35, 0.25  # of a gamma, for the floor's positives as a share of those seen
_FLOOR_MEAN_OF_TEXTS = 0.015  # the model reads what the reviewer reads, so few positives look like the rest
_FADING = 0.5  # early verdicts say less about the rows to come
# The count from the known positives is a rough guide: how much too low it tends to be, and the log's spread.
_USUAL_SHORTFALL, _SHORTFALL_SPREAD = 1.3, 0.42
_TELLING_VERDICTS = 300  # with fewer, the hit rate may not have begun to fall
_ENDS = (0.025, 0.95)


class _Curves(NamedTuple):
    """One value for each curve that was drawn."""

    sloped: np.ndarray  # the finds that its slope expects of the rows left
    scattered: np.ndarray  # and its floor
    rate: np.ndarray  # its hit rate in the next rows
    log_weights: np.ndarray


def _tempered(log_weights: np.ndarray) -> np.ndarray:
    """Weights that enough curves share. If none fits the verdicts well, the least bad would take them all."""
    while _effective_count(weights := np.exp(log_weights - log_weights.max())) < _FEWEST_CURVES:
        log_weights = 0.9 * log_weights
    return weights


def _effective_count(weights: np.ndarray) -> float:
    by_shape = weights.reshape(_CURVES, -1).sum(axis=1)  # each is tried at every height
    return float(by_shape.sum() ** 2 / (by_shape @ by_shape))


def _quantiles(values: np.ndarray, weights: np.ndarray, *shares: float) -> np.ndarray:
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")


@dataclass(frozen=True, eq=False)
class Yield:
    hits: np.ndarray  # for each row that the queue showed, in turn: whether it was a find
    n_left: int  # the rows without a verdict that decides
    n_seen: int  # all positives so far: known, found by the queue, or found otherwise
    are_texts: bool = False

    def remaining(self, if_typical: Count) -> Count:
        if not self.n_left:
            return Count(0, 0, 0)
        sloped, scattered, _, log_weights = self._curves
        rng = np.random.default_rng(0)
        fewest = rng.poisson(sloped)
        counts = fewest + rng.poisson(scattered)
        guide = if_typical.shifted(max(self.n_seen, 1))
        spread = np.hypot(np.log(guide.high / guide.low) / 4, _SHORTFALL_SPREAD)
        gaps = np.log((counts + max(self.n_seen, 1)) / (_USUAL_SHORTFALL * guide.value))
        weights = _tempered(log_weights - (gaps / spread) ** 2 / 2)
        # The floor may end at any depth, so the low end does without it. A plateau may end in a cliff.
        (low,) = _quantiles(fewest, weights, _ENDS[0])
        value, high = _quantiles(counts, weights, 0.5, _ENDS[1])
        if (early := 1 - len(self.hits) / _TELLING_VERDICTS) > 0:
            high = max(high, if_typical.high + early * guide.high)
        return Count(value, min(low, if_typical.low) / 2, high).within(self.n_left)

    def in_next(self, size: int) -> Count:
        """The finds among the queue's next few rows."""
        finds = np.random.default_rng(0).binomial(size, self._curves.rate)
        return Count(*_quantiles(finds, _tempered(self._curves.log_weights), 0.5, 0.025, 0.975))

    @cached_property
    def _curves(self) -> _Curves:
        rng, n_shown = np.random.default_rng(0), len(self.hits)
        n_rows = n_shown + self.n_left
        near = np.round(n_rows * ndtr(ndtri(n_shown / n_rows) - _EDGES))
        edges = np.unique([0, n_shown, n_rows, *near]).astype(int)
        sizes, depths = np.diff(edges), (edges[1:] + edges[:-1]) / 2
        n_bins = int((depths < n_shown).sum())  # that have been shown
        steps = np.diff(ndtri(depths / n_rows))

        walks = np.cumsum(rng.normal(size=(_CURVES, len(steps))) * _WANDER * np.sqrt(steps), axis=1)
        now = _SLOPE_SPREAD * rng.standard_t(4, (_CURVES, 1)).clip(-5, 6)
        slopes = _SLOPE * np.exp(now + walks - walks[:, [n_bins - 1]])
        shapes = -np.cumsum(np.hstack([np.zeros((_CURVES, 1)), slopes * steps]), axis=1)
        shapes -= shapes[:, [n_bins - 1]]
        heights = _HEIGHTS + 0.4 * rng.random((_CURVES, 1))
        ceilings = rng.uniform(_LOWEST_CEILING, 1, (_CURVES, 1, 1)).astype(np.float32)
        mean = _FLOOR_MEAN_OF_TEXTS if self.are_texts else _FLOOR_MEAN
        shares = rng.gamma(_FLOOR_SHAPE, mean / _FLOOR_SHAPE, (_CURVES, 1))
        floors = np.minimum(shares * self.n_seen / n_rows, 1)
        sloped = ceilings * expit((shapes[:, None] + heights[..., None]).astype(np.float32))

        rates = (sloped[..., :n_bins] + floors[..., None].astype(np.float32)).clip(1e-12, 1 - 1e-6)
        found = np.add.reduceat(self.hits.astype(float), edges[:n_bins])
        imagined = sizes[:n_bins] / n_shown / 2  # half a find and half a miss, as in Jeffreys's prior
        fading = (depths[:n_bins] / n_shown) ** _FADING
        log_weights = np.log(rates) @ (fading * (found + imagined))
        log_weights += np.log1p(-rates) @ (fading * (sizes[:n_bins] - found + imagined))
        scattered = np.broadcast_to(floors * self.n_left, heights.shape)
        rate = np.minimum(sloped[..., n_bins] + floors, 1)
        return _Curves(*map(np.ravel, (sloped[..., n_bins:] @ sizes[n_bins:], scattered, rate, log_weights)))

    def p_value(self, goal: float) -> float:
        """Of "the goal is missed", by Callaghan and Müller-Hansen 2020, as in their package buscarpy.

        It takes the last so many rows for a random sample of those that were left then, and is the lowest
        over all such numbers.
        """
        drawn = np.arange(1, len(self.hits) + 1)
        found = np.cumsum(self.hits[::-1])
        if_missed = np.floor(self.n_seen / goal + 1 + 1e-9) - (self.n_seen - found)
        if self.n_left < (if_missed - found)[0]:
            return 0.0
        is_last = np.append(np.diff(found) > 0, True)  # a sample is best just before it takes in a find
        return float(
            hypergeom.cdf(
                found[is_last], (self.n_left + drawn)[is_last], if_missed[is_last], drawn[is_last]
            ).min()
        )
