"""The spy two-step: Liu, Lee, Yu and Li 2002, "Partially supervised classification of text documents"."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pu_core.errors import InputError
from pu_core.methods.base import estimator
from pu_core.methods.learners import RefittingClassifier
from pu_core.methods.settings import setting
from pu_core.methods.two_step.base import FINAL_HELP, FINALS, Candidates, Selector, TwoStep
from pu_core.training.steps import Problem, Step

LEARNER = "learner"


@estimator
class Spy(RefittingClassifier, TwoStep):
    """Spy: known positives hidden among the unlabeled rows show how low a hidden positive can score.

    The unlabeled rows that score below nearly all spies are the reliable negatives. The final classifier
    minimises the cross-entropy of the known positives against them.
    """

    spies: float = setting(0.15, "Spies", "The share of known positives that is hidden.", low=0.01, high=0.5)
    noise: float = setting(0.15, "Noise level", "The share of spies that may pass for negatives.", high=0.9)
    final: str = setting(
        LEARNER,
        "Final classifier",
        f"learner trains the base model once. {FINAL_HELP}",
        choices=(LEARNER, *FINALS),
    )

    paper = "Liu, Lee, Yu and Li 2002, Partially supervised classification of text documents"

    def keeps_last(self) -> bool:
        return self.final != LEARNER or super().keeps_last()

    def _candidates(self, problem: Problem) -> Candidates:
        positives = np.random.default_rng(problem.seed).permutation(np.flatnonzero(problem.labeled))
        spies = positives[: max(1, round(self.spies * len(positives)))]
        labeled = problem.labeled.copy()
        labeled[spies] = False
        # With one known positive left there is nothing to cross-fit.
        scores = self.learner().out_of_fold(
            problem.with_labeled(labeled if labeled.sum() > 1 else problem.labeled), 3
        )
        below = ~problem.labeled & (scores <= np.quantile(scores[spies], self.noise))
        if not below.any():
            raise InputError(
                "No unlabeled row scores below the spies. Raise the noise level, or try another method."
            )
        return Candidates(np.where(below, -scores, np.nan), int(below.sum()))

    def _beats_chance(self, problem: Problem, select: Selector) -> bool:
        return True  # its own spies have set the threshold

    def steps(self, problem: Problem) -> Iterator[Step]:
        if self.final != LEARNER:
            return super().steps(problem)
        selection = self._select(problem, self._candidates)
        chosen = problem.take(problem.labeled | selection.negatives)
        return (replace(step, selection=selection) for step in self.learner().steps(chosen, chosen.labeled))
