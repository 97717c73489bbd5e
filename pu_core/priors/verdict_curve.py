"""One likelihood for known positives, reviewed rows and the rest, along a model's out-of-fold logit.

With p the chance of being positive, and c the chance that a positive was known from the start:

    known at the start       c p
    reviewed, positive       (1 - c) p
    reviewed, negative       1 - p
    unreviewed or unsure     1 - c p

Rows are picked for review by what has been seen, so the picking drops out. Verdicts settle c as in capture
and recapture: among the rows that rank as high as the reviewed ones, known / (known + found) is c.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit, ndtri
from scipy.stats import rankdata

from pu_core.data.labels import Labels
from pu_core.evaluation.audit import Count

_BINS = 80
_CHAINS = 60
_STEPS = 150
_KEPT_EVERY = 5
_QUEUE_REACH = 8  # how many times its own length a queue reaches down a later ranking
_BENDS_AT = (0.2, 0.5, 0.8)  # quantiles of the positives' logits

# Student's t priors, as centres and scales: their heavy tails give way to clear evidence.
# A slope is per standard deviation of the logit.
_DEGREES_OF_FREEDOM = 8
_LABEL_ODDS = (-1.0, 1.0)
_GIVEN_ODDS_SCALE = 0.2
_HEIGHT = (0.0, 4.0)
_SLOPE = (1.4, 0.4)  # an AUC of 0.84, give or take 0.07
_BEND = 0.4
TYPICAL_TILT = 0.15  # how far logit c may lean, if known positives are taken to be typical
FREE_TILT = 2.0


@dataclass(frozen=True, eq=False)
class VerdictCurve:
    """logit p is a line with a few bends, and logit c is a line that is nearly level."""

    logits: np.ndarray
    labels: Labels
    counts: np.ndarray | None = None  # how many rows each stands for, if they are a sample
    sought: np.ndarray | None = None  # the rows among which what remains is counted; by default all
    tilt: float = TYPICAL_TILT
    bends: bool = True
    label_frequency: float | None = None  # c, as a given prior implies it; verdicts can still move it

    def unlabeled_logits(self, logits: np.ndarray) -> np.ndarray:
        positive, known = self._curves(self._mode[0][None], logits)
        return (positive + log_expit(-known))[0]

    def table_logits(self, logits: np.ndarray) -> np.ndarray:
        """The logit of p: of being positive, for a row of the table that may or may not be known."""
        return self._curves(self._mode[0][None], logits)[0][0]

    def remaining(self) -> Count:
        """The positives among the undecided rows."""
        logits = self._bins["logit"].to_numpy()
        n_rows = self._bins["undecided"].to_numpy().round().astype(int)
        draws = np.sort(self._draws(logits, n_rows))
        # The guess with the least expected error as a share of all positives. The median would run high.
        weights = np.cumsum(1 / (draws + self._bins[["known", "found"]].to_numpy().sum()))
        guess = draws[np.searchsorted(weights, weights[-1] / 2)]
        return Count(guess, *np.quantile(draws, [0.025, 0.975])).within(int(n_rows.sum()))

    def positives_among(self, rows: np.ndarray) -> Count:
        """Among a few of the unlabeled rows."""
        logits = self.placed[rows]
        draws = self._draws(logits, np.ones(len(logits), dtype=int))
        return Count(*np.quantile(draws, [0.5, 0.025, 0.975])).within(len(logits))

    def _draws(self, logits: np.ndarray, n_rows: np.ndarray) -> np.ndarray:
        """Of the number of positives, with so many unlabeled rows at each of these logits."""
        positive, known = self._curves(self._posterior, logits)
        return np.random.default_rng(0).binomial(n_rows, expit(positive + log_expit(-known))).sum(axis=1)

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.ones(len(self.logits)) if self.counts is None else self.counts

    @cached_property
    def placed(self) -> np.ndarray:
        """The logits, with the rows that a queue picked moved to the top of the unlabeled rows.

        Earlier models picked those, and knew things that this logit does not. Left in place, their many
        hits would be credited to the unreviewed rows beside them, which doubles what seems to remain.
        """
        reviews = self.labels.reviews
        rows = np.flatnonzero(self.labels.unlabeled)
        rows = rows[np.argsort(-self.logits[rows], kind="stable")]
        counts = self._counts[rows]
        queued = (reviews.checked & ~reviews.audited)[rows]
        depths = counts.cumsum() - counts / 2
        n_queued = counts[queued].sum()
        reach = min(_QUEUE_REACH * n_queued, (counts.sum() + n_queued) / 2)
        queued &= depths < reach
        if counts[queued].sum() <= n_queued * (1 + reach / counts.sum()) / 2:
            return self.logits  # too few lie near the top for a queue to have picked them
        order = np.argsort(~queued, kind="stable")
        placed = self.logits.copy()
        placed[rows[order]] = np.interp(counts[order].cumsum() - counts[order] / 2, depths, self.logits[rows])
        return placed

    @cached_property
    def _positives(self) -> np.ndarray:
        return self.placed[self.labels.labeled | self.labels.reviews.positive]

    @cached_property
    def _bins(self) -> pd.DataFrame:
        """Rows of nearly equal logit are pooled, most finely where positives and verdicts lie."""
        labels = self.labels
        reviews = self.labels.reviews
        shares = np.linspace(0, 1, _BINS // 2)
        logits = self.placed
        informative = logits[labels.labeled | reviews.checked]
        edges = np.union1d(np.quantile(logits, shares), np.quantile(informative, shares))
        kinds = {
            "rows": 1,
            "logit": logits,
            "known": labels.labeled,
            "found": reviews.checked & reviews.positive,
            "negative": reviews.checked & reviews.negative,
            # A row that was named for its class says nothing of how common that class is.
            "unchecked": labels.unlabeled & ~reviews.checked,
            "undecided": labels.undecided if self.sought is None else labels.undecided & self.sought,
        }
        table = pd.DataFrame({name: self._counts * values for name, values in kinds.items()})
        bins = table.groupby(np.searchsorted(edges, logits)).sum()
        return bins.assign(logit=bins["logit"] / bins["rows"])

    @cached_property
    def _shape(self) -> tuple[float, float, np.ndarray]:
        """The logit's centre and scale, and where the line may bend."""
        logits = self._bins["logit"]
        rows = self._bins["rows"]
        scale = math.sqrt(np.average((logits - np.average(logits, weights=rows)) ** 2, weights=rows)) or 1.0
        centre = float(np.median(self._positives))
        return centre, scale, (np.quantile(self._positives, _BENDS_AT if self.bends else []) - centre) / scale

    def _curves(self, parameters: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """logit p and logit c, for each line of `parameters`."""
        centre, scale, bends = self._shape
        x = (logits - centre) / scale
        basis = np.vstack([np.ones_like(x), x, np.abs(x - bends[:, None]) / 2])
        return parameters[:, 2:] @ basis, parameters[:, :2] @ basis[:2]

    @cached_property
    def _prior(self) -> np.ndarray:
        """A line of centres, and one of scales."""
        odds = _LABEL_ODDS
        if self.label_frequency:
            odds = (float(logit(min(self.label_frequency, 0.99))), _GIVEN_ODDS_SCALE)
        return np.array([odds, (0, self.tilt), _HEIGHT, _SLOPE, *[(0, _BEND)] * len(self._shape[2])]).T

    @cached_property
    def _tallies(self) -> np.ndarray:
        return self._bins[["logit", "known", "found", "negative", "unchecked"]].to_numpy().T

    def _log_posterior(self, parameters: np.ndarray) -> np.ndarray:
        logits, n_known, n_found, n_negative, n_unchecked = self._tallies
        positive, known = self._curves(parameters, logits)
        log_p, log_c = log_expit(positive), log_expit(known)
        log_hidden = log_p + log_c - known
        log_negative = log_p - positive
        likelihood = (
            (log_p + log_c) @ n_known
            + log_hidden @ n_found
            + log_negative @ n_negative
            + np.logaddexp(log_hidden, log_negative) @ n_unchecked
        )
        centres, scales = self._prior
        penalties = np.log1p(((parameters - centres) / scales) ** 2 / _DEGREES_OF_FREEDOM)
        return likelihood - (_DEGREES_OF_FREEDOM + 1) / 2 * penalties.sum(axis=1)

    @cached_property
    def _mode(self) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest parameters, and roughly their covariance."""
        fit = minimize(lambda parameters: -self._log_posterior(parameters[None])[0], self._prior[0])
        return fit.x, fit.hess_inv

    @cached_property
    def _posterior(self) -> np.ndarray:
        """Differential-evolution Metropolis (ter Braak 2006). With few verdicts the posterior is a ridge."""
        rng = np.random.default_rng(0)
        chains = rng.multivariate_normal(*self._mode, _CHAINS, check_valid="ignore")
        log_densities = self._log_posterior(chains)
        kept = []
        for step in range(_STEPS):
            jumps = rng.permutation(chains) - rng.permutation(chains)
            proposed = chains + 1.7 / math.sqrt(chains.shape[1]) * jumps
            proposed_log_densities = self._log_posterior(proposed)
            moves = rng.exponential(size=_CHAINS) > log_densities - proposed_log_densities
            chains = np.where(moves[:, None], proposed, chains)
            log_densities = np.where(moves, proposed_log_densities, log_densities)
            if step >= _STEPS // 3 and step % _KEPT_EVERY == 0:
                kept.append(chains)
        return np.vstack(kept)


def normal_scores(scores: np.ndarray) -> np.ndarray:
    """Ranks on the scale of a normal distribution. They stand in for logits, whatever the method."""
    return ndtri((rankdata(scores) - 0.5) / len(scores))
