"""The two ways in which a method wraps its learner."""

from pu_core.evaluation.metrics import log_loss
from pu_core.methods.base import estimator
from pu_core.methods.learners import MODEST_LEARNER, LearnerSettings
from pu_core.methods.settings import Settings
from pu_core.training.steps import Problem, Step


@estimator
class LearnerClassifier(LearnerSettings):
    """Its learner models the labels themselves, so their likelihood chooses a step, without a prior."""

    def validation_score(self, step: Step, validation: Problem) -> float:
        return -log_loss(step.scorer.score(validation.prepared), validation.labeled)

    def uses_prior(self) -> bool:
        return False


@estimator
class RefittingClassifier(LearnerSettings):
    """It fits its learner many times, to labels of its own making."""

    def _preset(self) -> Settings:
        return super()._preset() | MODEST_LEARNER

    def uses_prior(self) -> bool:
        return not self.keeps_last()
