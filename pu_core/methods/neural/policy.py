"""policyPU: a policy decides how each unlabeled row is used, and the classifier rewards it.

Li et al. 2019, "Learning classifiers on positive and unlabeled data with policy gradient".
"""

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pu_core.methods.base import estimator
from pu_core.methods.neural.base import PAPER, NeuralClassifier, on_rows
from pu_core.methods.settings import Widths, setting
from pu_core.scorers import from_layers
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor

    from pu_core.neural.loop import Batch


def dynamic_threshold(scores: "Tensor", labeled: "Tensor", weights: "Tensor") -> "Tensor":
    """The mean score of the known positives and of the unlabeled rows that reach the lowest of them."""
    lowest = scores.where(labeled > 0, 1.0).min()
    counted = weights * (scores >= lowest)
    return (counted * scores).sum() / counted.sum()


def coherence(scores: "Tensor", labeled: "Tensor", threshold: "Tensor") -> tuple["Tensor", "Tensor"]:
    """The side on which the classifier puts each row, and the reward: its confidence in that side."""
    positive = (labeled > 0) | (scores >= threshold)
    return positive.to(scores.dtype), scores.where(positive, 1 - scores)


@estimator
class PolicyPU(NeuralClassifier):
    threshold: str = setting(
        "dynamic",
        "Reward threshold",
        "dynamic is the paper's rule, which tends to assign too few positives. prior rewards assigning "
        "as many as the prior implies.",
        choices=("dynamic", "prior"),
    )
    warmup_epochs: int = setting(
        5,
        "Warm-up epochs",
        "Epochs with unlabeled rows as negatives; the policy then imitates for as many.",
        high=10_000,
    )
    target_interval: int = setting(
        3,
        "Target policy interval",
        "Epochs between copies of the policy to the one that assigns rows.",
        low=1,
        high=10_000,
    )
    policy_layers: Widths = setting(
        (100, 50, 30),
        "Policy layers",
        "The width of each hidden layer of the policy.",
        low=1,
        high=4096,
        when=on_rows,
    )
    policy_weight_decay: float = setting(1e-4, "Policy weight decay", "The policy's L2 penalty.", high=10)

    _paper = "Li et al. 2019, Learning classifiers on positive and unlabeled data with policy gradient"

    def _preset(self) -> dict[str, Any]:
        if on_rows(self):
            # A larger batch has a lower lowest positive, and then overlapping classes are over-assigned.
            return {"batch_size": 256, "batches_per_epoch": 20}
        # Augmentation keeps the classifier from memorising, so later epochs are seldom worse.
        return {
            **super()._preset(),
            "keep": "last",
            "policy_weight_decay": 2.0 if self.network == PAPER else 1e-3,
        }

    def _uses_prior(self) -> bool:
        return self.threshold == "prior" or not self._keeps_last()

    def _action(self, weights: "Tensor") -> "Tensor":
        """The classifier's target for an unlabeled row, from the target policy's probability."""
        raise NotImplementedError

    def _steps(self, problem: Problem) -> Iterator[Step]:
        import torch

        from pu_core.neural import networks

        trainer = self._trainer(problem)
        classifier = self._classifier(trainer, problem)
        policy = trainer.learner(
            lambda: networks.classifier(*self._body(problem, self.policy_layers, small=True)),
            self.learning_rate,
            self.policy_weight_decay,
        )
        target_policy = copy.deepcopy(policy.network)
        negative_share = 1 - problem.shares.unlabeled_prior if self.threshold == "prior" else 0
        place = round(negative_share * (trainer.batch_size - trainer.n_labeled - 1))
        last = self.warmup_epochs + self.epochs

        def train_classifier(batch: "Batch", targets: "Tensor") -> "Tensor":
            loss = batch.mean(batch.cross_entropy(classifier(batch.augmented), targets))
            classifier.descend(loss)
            return loss

        def train_policy(batch: "Batch", targets: "Tensor", rewards: "Tensor | float") -> "Tensor":
            loss = batch.mean(rewards * batch.cross_entropy(policy(batch.augmented), targets))
            policy.descend(loss)
            return loss

        @torch.no_grad()
        def predict(network: torch.nn.Module, batch: "Batch") -> "Tensor":
            return classifier(batch.plain, network).sigmoid()

        def warm_up(batch: "Batch") -> dict[str, "Tensor"]:
            return {"loss": train_classifier(batch, batch.labeled)}

        def imitate(batch: "Batch") -> dict[str, "Tensor"]:
            return {"loss": train_policy(batch, predict(classifier.network, batch), 1.0)}

        def update(batch: "Batch") -> dict[str, "Tensor"]:
            actions = self._action(predict(target_policy, batch))
            loss = train_classifier(batch, actions.maximum(batch.labeled))
            scores = predict(classifier.network, batch)
            if self.threshold == "prior":
                threshold = scores[batch.n_labeled :].sort().values[place]
            else:
                threshold = dynamic_threshold(scores, batch.labeled, batch.weights)
            sides, rewards = coherence(scores, batch.labeled, threshold)
            # The reward does not depend on the action, so crediting it to a sampled action has an
            # expected gradient of zero. It goes to the action that is coherent with the classifier.
            policy_loss = train_policy(batch, sides, rewards)
            return {
                "loss": loss,
                "policy_loss": policy_loss,
                "reward": batch.mean(rewards),
                "threshold": threshold,
            }

        for epoch in range(1, self.warmup_epochs + 1):
            logs = trainer.epoch(warm_up)
            yield Step(epoch, last, self._snapshot(trainer, classifier, 0), logs, warming_up=True)
        for _ in range(self.warmup_epochs):
            trainer.epoch(imitate)

        # Assignments swing at first, and a refit would not land where a step chosen from there did.
        unsettled = min(3 * self.target_interval, self.epochs // 4)
        for epoch in range(self.epochs):
            if epoch % self.target_interval == 0:
                target_policy.load_state_dict(policy.network.state_dict())
                assigning = from_layers(trainer.export(target_policy))
            logs = trainer.epoch(update)
            scorer = self._snapshot(trainer, classifier, epoch)
            yield Step(self.warmup_epochs + epoch + 1, last, scorer, logs, epoch < unsettled, assigning)


@estimator
class PolicyWeighter(PolicyPU):
    """Each unlabeled row counts as part positive and part negative."""

    def _action(self, weights: "Tensor") -> "Tensor":
        return weights


@estimator
class PolicySeparator(PolicyPU):
    """Each unlabeled row counts as positive or as negative."""

    def _action(self, weights: "Tensor") -> "Tensor":
        return (weights > 0.5).to(weights.dtype)
