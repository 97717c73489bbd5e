"""Contrastive PU: learn an embedding, pseudo-label it, and fit a linear probe.

Acharya et al. 2022, "Positive unlabeled contrastive learning"; Acharya et al. 2024, "Understanding
contrastive representation learning from positive unlabeled (PU) data".
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from pu_core.devices import one_thread
from pu_core.features.graph import VectorPreprocessor
from pu_core.methods.base import estimator
from pu_core.methods.networks import LINEAR, NetworkTraining, on_rows
from pu_core.methods.neural.base import NeuralClassifier
from pu_core.methods.neural.risk import NNPU
from pu_core.methods.settings import Settings, setting
from pu_core.neural.objective import Batch, Loss, Update
from pu_core.scorers import Layer, Layered, Linear
from pu_core.training.steps import Problem, Step

if TYPE_CHECKING:
    from torch import Tensor


LOSSES = ("pucl", "sscl", "scl-pu", "punce", "dcl", "mcl")


def contrastive_loss(
    name: str,
    views: "Tensor",
    labeled: "Tensor",
    temperature: float,
    unlabeled_prior: float = 0.0,
    mix: float = 0.5,
    same_class: float = 0.1,
) -> "Tensor":
    """The mean loss over all views as anchors. `labeled` has 1.0 or 0.0 for each row."""
    import torch

    count = len(views)
    itself = torch.eye(count, device=views.device)
    twin = itself.roll(count // 2, 1)
    others = 1 - itself
    known = labeled.repeat(2)
    similarity = views @ views.T / temperature
    if name == "dcl":
        return _debiased(similarity, twin, others - twin, temperature, same_class).mean()
    pair_losses = (similarity - 1e9 * itself).logsumexp(1, keepdim=True) - similarity

    def towards(partners: "Tensor") -> "Tensor":
        return (pair_losses * partners).sum(1) / partners.sum(1).clamp(min=1)

    to_twin, to_positives = towards(twin), towards(others * known)
    if name == "sscl":
        return to_twin.mean()
    if name == "pucl":
        if_unlabeled = to_twin
    elif name == "punce":
        if_unlabeled = (
            unlabeled_prior * towards(others * known.maximum(twin)) + (1 - unlabeled_prior) * to_twin
        )
    else:
        if_unlabeled = towards(others * (1 - known))
    loss = (known * to_positives + (1 - known) * if_unlabeled).mean()
    return mix * loss + (1 - mix) * to_twin.mean() if name == "mcl" else loss


def _debiased(
    similarity: "Tensor", twin: "Tensor", rest: "Tensor", temperature: float, same_class: float
) -> "Tensor":
    """Some of the other views share the anchor's class; their expected part is taken out of the sum."""
    shifted = (similarity - 1 / temperature).exp()  # the largest possible is 1, so nothing overflows
    positive = (shifted * twin).sum(1)
    count = len(similarity) - 2
    negative = ((shifted * rest).sum(1) - same_class * count * positive) / (1 - same_class)
    return (negative.clamp(min=count * math.exp(-2 / temperature)) / positive).log1p()


_EPOCHS_PER_STEP = 3
_HEAD_LAYERS = 3
_PROBE_ROWS = 5000
_RESTARTS = 10
_ON_ROWS: Settings = {
    "hidden_layers": (256, 256),
    "corruption": 0.3,
    "weight_decay": 1e-4,
    "batch_size": 256,
    "epochs": 45,
    "keep": "last",
}
_ON_PIXELS: Settings = {"weight_decay": 1e-4, "batch_size": 128, "epochs": 30, "keep": "last"}


def pseudo_label(points: np.ndarray, labeled: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """puPL: two-cluster k-means with the known positives pinned. Returns the labels and both centres."""
    rng = np.random.default_rng(seed)
    start = points[labeled].mean(axis=0)
    distances = np.where(labeled, 0, ((points - start) ** 2).sum(axis=1) + 1e-12)
    # As in k-means++, a far row is likelier to start as the other centre.
    others = rng.choice(len(points), _RESTARTS, p=distances / distances.sum())
    lowest = np.inf
    best = (labeled, points[:2])
    for other in others:
        positive, centres = _two_means(points, labeled, np.stack([start, points[other]]))
        inertia = ((points - centres[np.where(positive, 0, 1)]) ** 2).sum()
        if inertia < lowest:
            lowest = inertia
            best = (positive, centres)
    return best


def _two_means(points: np.ndarray, labeled: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lloyd's iterations from these centres, of which the first is the positives'."""
    positive = labeled
    for _ in range(300):
        closeness = points @ centres.T - (centres**2).sum(axis=1) / 2
        nearer = labeled | (closeness[:, 0] > closeness[:, 1])
        if nearer.all():
            break
        sides = np.stack([nearer, ~nearer]).astype(float)
        centres = sides @ points / sides.sum(axis=1)[:, None]
        if (nearer == positive).all():
            break
        positive = nearer
    return positive, centres


def _faces_the_known(points: np.ndarray, labeled: np.ndarray, positive: np.ndarray) -> bool:
    """A head that has memorised the known positives pushes their lookalikes to the far side."""
    if not (positive & ~labeled).any():
        return False
    known = points[labeled].mean(axis=0)
    near, far = (
        np.linalg.norm(points[rows].mean(axis=0) - known) for rows in (positive & ~labeled, ~positive)
    )
    return bool(near < far)


def _fit_to_known(points: np.ndarray, labeled: np.ndarray, positive: np.ndarray) -> float:
    """Recall squared over the share flagged, which needs no prior. Unlabeled rows place the centres."""
    sides = [positive & ~labeled, ~positive]
    if not all(side.any() for side in sides):
        return 0.0
    near, far = (np.linalg.norm(points[labeled] - points[side].mean(axis=0), axis=1) for side in sides)
    return float((near < far).mean() ** 2 / positive[~labeled].mean())


def _largest_plausible_share(problem: Problem) -> float:
    """Of positives among the unlabeled rows. With few known ones, the estimate is often far too low."""
    assert problem.task is not None
    return max(
        2 * problem.priors.unlabeled_prior,
        problem.evaluation_set.supposing(problem.task.prior.high).hidden_share,
    )


def cluster(points: np.ndarray, projected: np.ndarray | None, labeled: np.ndarray, seed: int) -> np.ndarray:
    """Pseudo-labels from the projection's two clusters if there is one, and else from the encoder's."""
    if projected is None:
        return pseudo_label(points, labeled, seed)[0]
    positive = pseudo_label(projected, labeled, seed)[0]
    if _faces_the_known(points, labeled, positive):
        return positive
    # The split itself is often right, with its sides swapped.
    candidates = [pseudo_label(points, labeled, seed)[0], labeled | ~positive]
    return max(candidates, key=lambda each: _fit_to_known(points, labeled, each))


@estimator
class Contrastive(NeuralClassifier):
    """Contrastive PU: learn what is alike, then split the rows in two.

    The network minimises a contrastive loss that draws two augmented views of a row together, and also the
    known positives (puCL). Two-cluster k-means with the known positives pinned then labels every row (puPL),
    and a logistic regression on the embedding learns those labels.
    """

    loss: str = setting(
        "pucl", "Contrastive loss", "pucl suits few known positives; scl-pu, many.", choices=LOSSES
    )
    probe: str = setting(
        "auto",
        "Probe",
        "pupl learns from two clusters, and suits common positives. nnpu uses the prior. auto takes nnpu "
        "if the positive cluster is over twice the prior, and beyond its range.",
        choices=("auto", "pupl", "nnpu"),
    )
    cluster_on: str = setting(
        "projection",
        "Cluster on",
        "Where pupl looks for two clusters. The known positives shape the projection most; the paper uses "
        "the encoder.",
        choices=("projection", "encoder"),
    )
    temperature: float = setting(0.5, "Temperature", "Lower weighs close rows more.", low=0.03, high=10)
    mix: float = setting(
        0.5,
        "Supervised share",
        "The weight of scl-pu in mcl.",
        high=1,
        when=lambda method: method.loss == "mcl",
    )
    same_class: float = setting(
        0.1,
        "Same-class chance",
        "The chance that two rows share a class. dcl is very sensitive to it.",
        high=0.99,
        when=lambda method: method.loss == "dcl",
    )

    paper = "Acharya et al. 2022, Positive unlabeled contrastive learning"

    def _preset(self) -> Settings:
        return _ON_ROWS if on_rows(self) else _ON_PIXELS

    def uses_prior(self) -> bool:
        return self.loss == "punce" or self.probe != "pupl" or super().uses_prior()

    def steps(self, problem: Problem) -> Iterator[Step]:
        import torch
        from torch import nn

        # Without blanked patches, a few known positives are soon memorised.
        training = NetworkTraining.start(
            self, problem, tone=0.4 * self.augmentation, occlusion=min(0.3 * self.augmentation, 0.6)
        )

        def build() -> nn.Sequential:
            body, width = training.body(self.hidden_layers)
            return nn.Sequential(*body, nn.Linear(width, 256), nn.ReLU(), nn.Linear(256, 128))

        trainer = training.trainer
        network = trainer.network(build, self.learning_rate, self.weight_decay)
        share = problem.priors.unlabeled_prior if self.loss == "punce" else 0.0

        def loss_of(batch: Batch) -> Loss:
            views = nn.functional.normalize(
                network(torch.cat([batch.augmented, trainer.augment(batch.plain)]))
            )
            loss = contrastive_loss(
                self.loss,
                views,
                batch.labeled,
                temperature=self.temperature,
                unlabeled_prior=share,
                mix=self.mix,
                same_class=self.same_class,
            )
            return Loss.plain(loss, "contrastive_loss")

        update = Update(network, loss_of)
        for epoch in range(1, self.epochs + 1):
            logs = trainer.epoch(update)
            training.average(network, epoch - 1)
            if epoch % _EPOCHS_PER_STEP == 0 or epoch in (1, self.epochs):
                scorer = self._with_probe(trainer.export(network.average), training)
                yield Step(epoch, self.epochs, scorer, logs, pseudo_labels=True)

    def _with_probe(self, layers: list[Layer], training: NetworkTraining) -> Layered:
        """The network as a classifier: a linear probe takes the place of its projection head."""
        trainer = training.trainer
        encoder = Layered(layers[:-_HEAD_LAYERS], trainer.device)
        head = Layered(layers[-_HEAD_LAYERS:], trainer.device)
        probe = self._probe(encoder, head, training.problem)
        weight = trainer.tensor(probe.coefficients[:, None])
        bias = trainer.tensor(np.array([probe.intercept]))
        return replace(encoder, layers=[*encoder.layers, Layer("unit"), Layer("dense", weight, bias)])

    def _probe(self, encoder: Layered, head: Layered, problem: Problem) -> Linear:
        if self.probe == "nnpu":
            return self._nnpu_probe(encoder, problem)
        sample = problem.subsample(_PROBE_ROWS)
        encoded = encoder.outputs(sample.prepared)
        labeled = sample.labeled
        points = normalize(encoded)
        with one_thread():
            on_projection = self.cluster_on == "projection"
            projected = normalize(head.outputs(encoded.astype(np.float32))) if on_projection else None
            positive = cluster(points, projected, labeled, problem.seed)
            regression = LogisticRegression(C=10, max_iter=300).fit(points, positive)
        if self.probe == "auto" and positive[~labeled].mean() > _largest_plausible_share(problem):
            return self._nnpu_probe(encoder, problem)
        return Linear(regression.coef_[0], float(regression.intercept_[0]))

    def _nnpu_probe(self, encoder: Layered, problem: Problem) -> Linear:
        points = normalize(encoder.outputs(problem.prepared))
        centre = points.mean(axis=0)
        spread = float(points.std()) or 1.0
        rows = ((points - centre) / spread).astype(np.float32)
        embedded = replace(problem, preprocessor=VectorPreprocessor(rows.shape[1]), prepared=rows)
        *_, step = NNPU(model=LINEAR, sampling=self.sampling, device=self.device, epochs=6).steps(embedded)
        assert isinstance(step.scorer, Linear)
        coefficients = step.scorer.coefficients / spread
        return Linear(coefficients, float(step.scorer.intercept - centre @ coefficients))
