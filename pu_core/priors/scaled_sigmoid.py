"""The scaled sigmoid: Pr(labeled | logit) = label_frequency * sigmoid(slope * logit + offset).

Even a certain positive is labeled only with the label frequency, so that is where the curve levels off.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from pu_core.devices import one_thread
from pu_core.priors.proportion import MixtureProportion, from_label_frequency

_CANDIDATES = 70
_HIGHEST_SHARE = 0.98
_BINS = 200
_HALF_CHI_SQUARED = 1.92  # for a 95% profile likelihood


class ScaledSigmoid:
    def __init__(self, logits: np.ndarray, labeled: np.ndarray) -> None:
        # Pooling rows of nearly equal logit makes each fit's cost independent of the table's size.
        edges = np.quantile(logits, np.linspace(0, 1, _BINS + 1)[1:-1])
        bins = np.unique(np.searchsorted(edges, logits), return_inverse=True)[1]
        self._labeled = labeled
        self._centre = float(logits.mean())
        self._rows = np.bincount(bins)
        self._hits = np.bincount(bins, labeled)
        self._logits = np.bincount(bins, logits - self._centre) / self._rows

    def share(self) -> MixtureProportion:
        """The median over label frequencies, weighted by likelihood: its peak may lie on a flat ridge."""
        known = float(self._labeled.mean())
        frequencies = np.geomspace(0.9999, known / (known + _HIGHEST_SHARE * (1 - known)), _CANDIDATES)
        curve = np.array([1.0, -2.0])
        profile = np.empty(_CANDIDATES)
        with one_thread():  # the optimiser's tiny products only wait for more threads
            for place, frequency in enumerate(frequencies):
                curve, profile[place] = self._fit(frequency, curve)
        likelihood = np.exp(profile.min() - profile)
        median = np.interp(likelihood.sum() / 2, likelihood.cumsum() - likelihood / 2, frequencies)
        plausible = np.flatnonzero(profile <= profile.min() + _HALF_CHI_SQUARED)
        ends = frequencies[[max(plausible[0] - 1, 0), min(plausible[-1] + 1, _CANDIDATES - 1)]]
        return MixtureProportion(
            *(from_label_frequency(frequency, self._labeled) for frequency in (median, *ends))
        )

    def curve(self, label_frequency: float) -> tuple[float, float]:
        """The slope and offset that turn a logit into that of being positive, in the table as it stands."""
        slope, offset = self._fit(label_frequency, np.array([1.0, -1.0]))[0].tolist()
        return slope, offset - slope * self._centre

    def losses(self, logits: np.ndarray) -> np.ndarray:
        """Each row's cross-entropy under the likeliest curve. Order among sure positives hardly counts."""
        frequencies = np.linspace(self._labeled.mean(), 0.9999, 20)
        frequency = min(frequencies, key=lambda each: self._fit(each, np.array([1.0, -1.0]))[1])
        slope, offset = self.curve(frequency)
        chances = np.clip(frequency * expit(slope * logits + offset), 1e-4, 1 - 1e-4)
        return -np.log(np.where(self._labeled, chances, 1 - chances))

    def _fit(self, frequency: float, start: np.ndarray) -> tuple[np.ndarray, float]:
        def deviance(curve: np.ndarray) -> tuple[float, np.ndarray]:
            posterior = expit(curve[0] * self._logits + curve[1])
            chance = np.clip(frequency * posterior, 1e-12, 1 - 1e-12)
            slopes = (self._rows * chance - self._hits) * (1 - posterior) / (1 - chance)
            value = -(self._hits * np.log(chance) + (self._rows - self._hits) * np.log1p(-chance)).sum()
            return value, np.array([slopes @ self._logits, slopes.sum()])

        # A slope of 0 would lose the ranking, and a steep one would tie its head.
        fit = minimize(deviance, start, jac=True, bounds=[(0.01, 6), (None, None)])
        return fit.x, fit.fun
