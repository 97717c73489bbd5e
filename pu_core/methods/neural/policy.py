"""policyPU: a policy decides how each unlabeled row is used, and the classifier rewards it.

Li et al. 2019, "Learning classifiers on positive and unlabeled data with policy gradient".
"""

import copy
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from pu_core.methods.base import estimator
from pu_core.methods.networks import PAPER, NetworkTraining, on_rows
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.settings import Settings, Widths, setting
from pu_core.neural.objective import Batch, Loss, Update, cross_entropy
from pu_core.scorers import from_layers
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor


def dynamic_threshold(scores: "Tensor", labeled: "Tensor", weights: "Tensor") -> "Tensor":
    """The mean score of the known positives and of the unlabeled rows that reach the lowest of them."""
    lowest = scores.where(labeled > 0, 1.0).min()
    counted = weights * (scores >= lowest)
    return (counted * scores).sum() / counted.sum()


def coherence(scores: "Tensor", labeled: "Tensor", threshold: "Tensor") -> tuple["Tensor", "Tensor"]:
    """The side on which the classifier puts each row, and the reward: its confidence in that side."""
    positive = (labeled > 0) | (scores >= threshold)
    return positive.to(scores.dtype), scores.where(positive, 1 - scores)


def classifier_objective(logits: "Tensor", batch: Batch, actions: "Tensor") -> Loss:
    """Cross-entropy, with each unlabeled row's target set by the policy's action."""
    return Loss.plain(batch.mean(cross_entropy(logits, actions.maximum(batch.labeled))))


def imitation_objective(logits: "Tensor", batch: Batch, scores: "Tensor") -> Loss:
    """The policy's pre-training: give the classifier's scores."""
    return Loss.plain(batch.mean(cross_entropy(logits, scores)))


def policy_objective(logits: "Tensor", batch: Batch, scores: "Tensor", threshold: "Tensor") -> Loss:
    """The policy gradient, from the classifier's scores.

    The reward does not depend on the action, so crediting it to a sampled action has an expected gradient
    of zero. It goes to the action that is coherent with the classifier.
    """
    sides, rewards = coherence(scores, batch.labeled, threshold)
    loss = batch.mean(rewards * cross_entropy(logits, sides))
    return Loss(loss, {"policy_loss": loss, "reward": batch.mean(rewards), "threshold": threshold})


@estimator
class PolicyPU(NeuralClassifier):
    """policyPU: a classifier and a policy that train each other.

    The policy says how each unlabeled row is used, and the classifier minimises cross-entropy against that.
    The policy then maximises its reward: the classifier's confidence in the side of a threshold on which it
    puts the row. A target policy, copied every few epochs, keeps the assignments steady.
    """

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

    paper = "Li et al. 2019, Learning classifiers on positive and unlabeled data with policy gradient"

    def _preset(self) -> Settings:
        if on_rows(self):
            # A larger batch has a lower lowest positive, and then overlapping classes are over-assigned.
            return {"batch_size": 256, "batches_per_epoch": 20}
        # Augmentation keeps the classifier from memorising, so later epochs are seldom worse.
        return {
            **super()._preset(),
            "keep": "last",
            "policy_weight_decay": 2.0 if self.network == PAPER else 1e-3,
        }

    def _data_preset(self, traits: Collection[str]) -> Settings:
        # On long vectors the known positives soon outscore the hidden ones, and lift the paper's threshold.
        by_prior: Settings = {"threshold": "prior"} if self.preprocessing().gives_vectors(traits) else {}
        return super()._data_preset(traits) | by_prior

    def uses_prior(self) -> bool:
        return self.threshold == "prior" or super().uses_prior()

    def _action(self, weights: "Tensor") -> "Tensor":
        """The classifier's target for an unlabeled row, from the target policy's probability."""
        raise NotImplementedError

    def steps(self, problem: Problem) -> Iterator[Step]:
        import torch

        from pu_core.neural import networks

        training = NetworkTraining.start(self, problem)
        trainer = training.trainer
        classifier = training.classifier()
        policy = trainer.network(
            lambda: networks.classifier(*training.body(self.policy_layers, small=True)),
            self.learning_rate,
            self.policy_weight_decay,
        )
        target_policy = copy.deepcopy(policy.module)
        negative_share = 1 - problem.priors.unlabeled_prior if self.threshold == "prior" else 0
        place = round(negative_share * (trainer.batch_size - trainer.n_labeled - 1))
        last = self.warmup_epochs + self.epochs

        @torch.no_grad()
        def predict(module: torch.nn.Module, batch: Batch) -> "Tensor":
            return classifier(batch.plain, module).sigmoid()

        def classifier_loss(batch: Batch) -> Loss:
            actions = self._action(predict(target_policy, batch))
            return classifier_objective(classifier(batch.augmented), batch, actions)

        def policy_loss(batch: Batch) -> Loss:
            scores = predict(classifier.module, batch)
            if self.threshold == "prior":
                threshold = scores[batch.n_labeled :].sort().values[place]
            else:
                threshold = dynamic_threshold(scores, batch.labeled, batch.weights)
            return policy_objective(policy(batch.augmented), batch, scores, threshold)

        def imitation_loss(logits: "Tensor", batch: Batch) -> Loss:
            return imitation_objective(logits, batch, predict(classifier.module, batch))

        warm_up = Update.of(
            classifier, lambda logits, batch: classifier_objective(logits, batch, batch.labeled)
        )
        for epoch in range(1, self.warmup_epochs + 1):
            logs = trainer.epoch(warm_up)
            yield Step(epoch, last, training.snapshot(classifier, 0), logs, warming_up=True)
        training.warm_up(policy, self.warmup_epochs, imitation_loss)

        # Assignments swing at first, and a refit would not land where a step chosen from there did.
        unsettled = min(3 * self.target_interval, self.epochs // 4)
        updates = (Update(classifier, classifier_loss), Update(policy, policy_loss))
        for epoch in range(self.epochs):
            if epoch % self.target_interval == 0:
                target_policy.load_state_dict(policy.module.state_dict())
                assigning = from_layers(trainer.export(target_policy))
            logs = trainer.epoch(*updates)
            yield Step(
                self.warmup_epochs + epoch + 1,
                last,
                training.snapshot(classifier, epoch),
                logs,
                warming_up=epoch < unsettled,
                policy=assigning,
            )


@estimator
class PolicyWeighter(PolicyPU):
    """policyPU's Weighter: each unlabeled row counts as part positive and part negative.

    The classifier minimises cross-entropy against the policy's probability w for each unlabeled row, and
    against 1 for each known positive. The policy maximises the classifier's confidence in the side of a
    threshold on which it puts the row.
    """

    def _action(self, weights: "Tensor") -> "Tensor":
        return weights


@estimator
class PolicySeparator(PolicyPU):
    """policyPU's Separator: each unlabeled row counts as positive or as negative.

    The classifier minimises cross-entropy against the policy's decision for each unlabeled row, and against 1
    for each known positive. The policy maximises the classifier's confidence in the side of a threshold on
    which it puts the row.
    """

    def _action(self, weights: "Tensor") -> "Tensor":
        return (weights > 0.5).to(weights.dtype)
