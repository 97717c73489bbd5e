"""The spy two-step: Liu, Lee, Yu and Li 2002, "Partially supervised classification of text documents"."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pu_core.errors import InputError
from pu_core.methods.base import estimator
from pu_core.methods.refitting import RefittingClassifier
from pu_core.methods.settings import setting
from pu_core.methods.steps import Problem, Step


@estimator
class Spy(RefittingClassifier):
    """Known positives hidden among the unlabeled rows show how low a hidden positive can score."""

    spies: float = setting(0.15, "Spies", "The share of known positives that is hidden.", low=0.01, high=0.5)
    noise: float = setting(0.15, "Noise level", "The share of spies that may pass for negatives.", high=0.9)

    def _reliable_negatives(self, problem: Problem) -> np.ndarray:
        positives = np.random.default_rng(problem.seed).permutation(np.flatnonzero(problem.labeled))
        spies = positives[: max(1, round(self.spies * len(positives)))]
        labeled = problem.labeled.copy()
        labeled[spies] = False
        # With one known positive left there is nothing to cross-fit.
        scores = self._out_of_fold(
            replace(problem, labeled=labeled if labeled.sum() > 1 else problem.labeled), 3
        )
        return ~problem.labeled & (scores <= np.quantile(scores[spies], self.noise))

    def _steps(self, problem: Problem) -> Iterator[Step]:
        negatives = self._reliable_negatives(problem)
        if not negatives.any():
            raise InputError(
                "No unlabeled row scores below the spies. Raise the noise level, or try another method."
            )
        chosen = problem.subset(problem.labeled | negatives)
        return self._learn(chosen, chosen.labeled)
