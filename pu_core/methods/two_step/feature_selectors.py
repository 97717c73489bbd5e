"""Reliable negatives by distance between rows, in the simplified forms that graph studies use as baselines.

Li and Liu 2003, "Learning to classify texts using positive and unlabeled data" (RCSVM).
Liu and Peng 2014, "Clustering-based method for positive and unlabeled text categorization enhanced by
improved TFIDF" (CCRNE).
Chaudhari and Shevade 2012, "Learning from positive and unlabelled examples using maximum margin
clustering" (MCLS).
"""

import math
import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin_min
from sklearn.preprocessing import normalize

from pu_core.data.subsample import at_most
from pu_core.devices import one_thread
from pu_core.methods.base import estimator
from pu_core.methods.settings import setting
from pu_core.methods.two_step.base import Candidates, TwoStep, usual_count
from pu_core.training.steps import Problem

_CLUSTERED_ROWS = 5000


def _if_positive(margins: np.ndarray) -> np.ndarray:
    return np.where(margins > 0, margins, np.nan)


@estimator
class RCSVM(TwoStep):
    """RCSVM: the negatives are nearer to Rocchio's prototype of the unlabeled rows than of positives.

    The final classifier then minimises its loss on the known positives against these reliable negatives.
    """

    paper = "Li and Liu 2003, Learning to classify texts using positive and unlabeled data"

    def _candidates(self, problem: Problem) -> Candidates:
        rows = normalize(problem.prepared.astype(float))
        positive, unlabeled = rows[problem.labeled].mean(axis=0), rows[~problem.labeled].mean(axis=0)
        prototypes = normalize([0.7 * positive - 0.3 * unlabeled, 0.7 * unlabeled - 0.3 * positive])
        return Candidates(_if_positive(rows @ (prototypes[1] - prototypes[0])), usual_count(problem.labeled))


def one_pass_clusters(positives: np.ndarray) -> tuple[np.ndarray, float]:
    """Centres and radius. Each positive joins the nearest cluster within the radius, or starts one."""
    count = math.log2(len(positives)) + 1
    radius = float(np.linalg.norm(positives - positives.mean(axis=0), axis=1).max()) * count / (count + 1)
    centres = np.zeros_like(positives)
    sizes = np.zeros(len(positives))
    used = 0
    for row in positives:
        distances = np.linalg.norm(centres[:used] - row, axis=1)
        nearest = int(distances.argmin()) if used and distances.min() <= radius else used
        used = max(used, nearest + 1)
        sizes[nearest] = sizes[nearest] + 1
        centres[nearest] += (row - centres[nearest]) / sizes[nearest]
    return centres[:used], radius


@estimator
class CCRNE(TwoStep):
    """CCRNE: the reliable negatives are the rows that are far from every cluster of known positives.

    The final classifier then minimises its loss on the known positives against these reliable negatives.
    """

    paper = "Liu and Peng 2014, Clustering-based method for positive and unlabeled text categorization"

    def _candidates(self, problem: Problem) -> Candidates:
        positives = problem.prepared[problem.labeled].astype(float)
        centres, radius = one_pass_clusters(positives[at_most(_CLUSTERED_ROWS, len(positives), problem.seed)])
        distances = pairwise_distances_argmin_min(problem.prepared.astype(float), centres)[1]
        return Candidates(_if_positive(distances - 0.3 * radius), usual_count(problem.labeled))


@estimator
class MCLS(TwoStep):
    """MCLS: the reliable negatives come from the k-means clusters that hold few known positives.

    Those farthest from the other clusters are taken first.

    The final classifier then minimises its loss on the known positives against these reliable negatives.
    """

    clusters: int = setting(7, "Clusters", "The k of k-means.", low=2, high=1000)

    paper = "Chaudhari and Shevade 2012, Learning from PU examples using maximum margin clustering"

    def _candidates(self, problem: Problem) -> Candidates:
        rows = problem.prepared.astype(float)
        labeled = problem.labeled
        means = KMeans(min(self.clusters, len(rows)), random_state=problem.seed)
        with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            clusters = means.fit(rows[at_most(10 * _CLUSTERED_ROWS, len(rows), problem.seed)]).predict(rows)
        known = np.bincount(clusters, labeled, minlength=means.n_clusters)
        sizes = np.bincount(clusters, minlength=means.n_clusters)
        positive = known > 0.1 * sizes
        if not positive.any():
            positive = known >= labeled.sum() / means.n_clusters
        distances = pairwise_distances(rows, means.cluster_centers_[positive]).mean(axis=1)
        return Candidates(np.where(positive[clusters], np.nan, distances), usual_count(labeled))
