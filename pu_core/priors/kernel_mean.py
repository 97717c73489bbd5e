"""KM1 and KM2: Ramaswamy, Scott and Tewari 2016, "Mixture proportion estimation via kernel embedding"."""

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.distance import pdist, squareform

from pu_core.data.subsample import stratified_subsample
from pu_core.devices import one_thread
from pu_core.priors.proportion import MixtureProportion

_ROWS_OF_EACH = 400  # each distance is a quadratic programme over all of them


class Embedding:
    """The two sets' kernel means, at the kernel width that sets them furthest apart."""

    def __init__(self, points: np.ndarray, labeled: np.ndarray) -> None:
        squared = pdist(points, "sqeuclidean")
        self._positives, self._unlabeled = labeled / labeled.sum(), ~labeled / (~labeled).sum()
        difference = self._unlabeled - self._positives
        median = float(np.median(squared)) or 1.0
        kernels = (np.exp(-squareform(squared) / (2 * median * factor)) for factor in np.logspace(-2, 2, 5))
        kernel = max(kernels, key=lambda each: difference @ each @ difference)
        values, vectors = np.linalg.eigh(kernel)
        self._root = (vectors * np.sqrt(np.maximum(values, 0))).T[values > 1e-9]
        self.separation = float(np.linalg.norm(self._root @ difference))

    def distance(self, stretch: float) -> float:
        """How far stretch * U + (1 - stretch) * P lies from any real distribution over the rows."""
        target = self._root @ (stretch * self._unlabeled + (1 - stretch) * self._positives)
        # A heavy extra row makes the non-negative weights sum to 1.
        system = np.vstack([self._root, np.full(self._root.shape[1], 100.0)])
        return float(nnls(system, np.append(target, 100.0), maxiter=50_000)[1])

    def slope(self, stretch: float, step: float) -> float:
        return (self.distance(stretch + step) - self.distance(stretch)) / step


def slope_threshold(embedding: Embedding, n_smaller: int, second: bool) -> float:
    """The slope at which the distance counts as rising. It is all that tells KM1 from KM2.

    KM1 takes it from the size of the smaller set. KM2 takes it between the first and the last slope, and so
    does KM1 if its own is nearly out of reach.
    """
    by_size = n_smaller**-0.5
    if not second and by_size <= 0.9 * embedding.separation:
        return by_size
    return 0.8 * embedding.distance(1.05) / 0.05 + 0.2 * embedding.separation


def kernel_mean(prepared: np.ndarray, labeled: np.ndarray, seed: int, second: bool) -> MixtureProportion:
    """The estimate never exceeds 0.875, and has no range."""
    rows = stratified_subsample(labeled, _ROWS_OF_EACH, seed)
    with one_thread():
        embedding = Embedding(prepared[rows], labeled[rows])
        n_smaller = int(min(labeled[rows].sum(), (~labeled[rows]).sum()))
        threshold = slope_threshold(embedding, n_smaller, second)
        low, high = 1.0, 8.0
        while high - low > 0.04:
            middle = (low + high) / 2
            low, high = (low, middle) if embedding.slope(middle, 0.02) > threshold else (middle, high)
    share = 1 - 2 / (low + high)
    return MixtureProportion.without_range(share)
