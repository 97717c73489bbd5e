"""Choosing between a pretrained encoder and a CNN, by how well each ranks rows that it did not train on.

An encoder that learned from photographs is hard to beat on them, and poor on digits, scans and the like.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pu_core.crossfit.blend import main_components, sklearn_blend
from pu_core.crossfit.learners import CrossFit
from pu_core.data.columns import IMAGE
from pu_core.data.spec import EDGES
from pu_core.data.subsample import at_most
from pu_core.evaluation.metrics import auc
from pu_core.features.choosing import PreprocessingOptions
from pu_core.methods.base import PUClassifier
from pu_core.methods.learners import NetworkLearner
from pu_core.methods.networks import BY_EVIDENCE, CNN, PRETRAINED, NetworkSettings
from pu_core.methods.settings import setting
from pu_core.priors.scaled_sigmoid import ScaledSigmoid
from pu_core.scorers import Scorer, Stack
from pu_core.scorers.combined import safe_logit
from pu_core.training.fitting import Fitter
from pu_core.training.method import Adapted, Context, Method
from pu_core.training.reports import TAKEN, LearnerReport
from pu_core.training.steps import Problem

# Whoever sets one of these has the encoder in mind.
_FOR_THE_ENCODER = {"encoder", "image_size", "model", "hidden_layers", "policy_layers", "corruption"}
_KNOWN_ROWS, _UNLABELED_ROWS = 500, 1500  # the most that the choice is made on
_FEWEST_KNOWN = 15  # with fewer, a CNN has nothing to learn from
_TRIAL_FOLDS = 3
_TRIAL_EPOCHS = 15
_STANDARD_ERRORS = 1.0  # by which the CNN must be ahead, since it is slower and has less to go on
_SPREAD = 3.0  # of logits, at which the curve's bounded slope is steep enough
_TITLES = {PRETRAINED: "pretrained encoder", CNN: "compact CNN"}


def network_setting(*others: str) -> Any:
    return setting(
        BY_EVIDENCE,
        "Image network",
        "auto tries the pretrained encoder and a compact CNN on your images, and takes the one that ranks "
        "better. The encoder suits photographs; a network from scratch suits digits, scans and drawings.",
        choices=(BY_EVIDENCE, PRETRAINED, CNN, *others),
        data=IMAGE,
    )


def leaves_network_open(method: PUClassifier, traits: Collection[str]) -> bool:
    return (
        getattr(method, "network", None) == BY_EVIDENCE
        and IMAGE in traits
        and EDGES not in traits
        and not method.chosen_settings() & _FOR_THE_ENCODER
    )


@dataclass(frozen=True)
class CompactCNN:
    """The compact CNN as an ordinary classifier."""

    device: str
    epochs: int

    def fit(self, problem: Problem, targets: np.ndarray, weights: np.ndarray) -> Scorer:
        settings = NetworkSettings.with_settings(network=CNN, device=self.device, epochs=self.epochs)
        return NetworkLearner(settings.for_traits({IMAGE})).fit(problem, targets, weights).scorer

    def cross_fit(
        self, problem: Problem, folds: np.ndarray, done: Callable[[float], None] = lambda _: None
    ) -> CrossFit:
        """Known positives against unlabeled rows, with both weighing the same."""
        labeled = problem.labeled
        logits = np.empty(len(folds))
        scorers = []
        weights = problem.balanced_weights
        for fold in range(folds.max() + 1):
            done(fold / (folds.max() + 1))
            training = folds != fold
            scorers.append(self.fit(problem.take(training), labeled[training], weights[training]))
            logits[~training] = safe_logit(scorers[-1].score(problem.prepared[~training]))
        return CrossFit(logits, Stack.mean_of(scorers), f"{self.epochs} epochs")


def with_network(method: PUClassifier, context: Context) -> Adapted:
    """The method with the network that suits these images."""
    if not leaves_network_open(method, context.traits):
        return Adapted(method.for_traits(context.traits))
    encoded = method.preprocessing()
    network, tried = context.cache.get(
        "network", (encoded, context.seed), lambda: _compare(encoded, method.device, context)
    )
    return Adapted(method.for_traits(context.traits, network=network), tried)


def _compare(encoded: PreprocessingOptions, device: str, context: Context) -> tuple[str, list[LearnerReport]]:
    rows = _trial_rows(context)
    if context.labels.labeled[rows].sum() < _FEWEST_KNOWN:
        return PRETRAINED, [LearnerReport(_TITLES[PRETRAINED], TAKEN)]

    def problem_for(options: PreprocessingOptions) -> Problem:
        inputs = options.row_inputs(context.inputs)
        fitter = Fitter(
            method=Method(),
            inputs=inputs,
            labels=context.labels,
            splitter=context.splitter,
            seed=context.seed,
        )
        return fitter.problem(rows, None)

    assert encoded.image_encoder is not None
    context.observer.encoding(encoded.image_encoder, context.inputs.iloc[rows])
    vectors, pixels = problem_for(encoded), problem_for(replace(encoded, image_encoder=None))
    labeled = vectors.labeled
    components = main_components(vectors.prepared, context.seed)
    cnn = CompactCNN(device, _TRIAL_EPOCHS)
    logits = {
        PRETRAINED: sklearn_blend(
            components, labeled, vectors.splitter, context.seed, has_columns=False
        ).blended,
        CNN: cnn.cross_fit(pixels, pixels.folds(_TRIAL_FOLDS), context.observer.trying_networks).logits,
    }
    best = CNN if is_ahead(logits[CNN], logits[PRETRAINED], labeled) else PRETRAINED
    return best, [
        LearnerReport(_TITLES[name], TAKEN if name == best else "not taken", auc(each, labeled))
        for name, each in logits.items()
    ]


def _trial_rows(context: Context) -> np.ndarray:
    rows = context.rows()
    labels = context.labels
    known = rows[labels.labeled[rows]]
    unlabeled = rows[labels.unlabeled[rows]]
    known = known[at_most(_KNOWN_ROWS, len(known), context.seed)]
    unlabeled = unlabeled[at_most(_UNLABELED_ROWS, len(unlabeled), context.seed)]
    return np.sort(np.concatenate([known, unlabeled]))


def is_ahead(first: np.ndarray, second: np.ndarray, labeled: np.ndarray) -> bool:
    """Whether the first logits explain the labels better, beyond what chance would.

    A difference in AUC is much noisier, since half of it is the order of known among hidden positives.
    """

    def losses(logits: np.ndarray) -> np.ndarray:
        scaled = _SPREAD * logits / (logits.std() or 1.0)
        return ScaledSigmoid(scaled, labeled).losses(scaled)

    gains = losses(second) - losses(first)
    return bool(gains.mean() > _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains)))
