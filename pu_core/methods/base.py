"""The estimator contract that every method shares."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from pu_core.data.columns import typed
from pu_core.data.labels import as_labels
from pu_core.data.pictures import MAX_SIDE
from pu_core.data.splits import hold_out
from pu_core.devices import DEVICES
from pu_core.errors import InputError, listing
from pu_core.evaluation.metrics import Observed, pu_scorer
from pu_core.features import Features, fit_features
from pu_core.features.encoder import DEFAULT_ENCODER, ENCODER_SIDE, Encoder
from pu_core.features.images import PIXEL_SIDE
from pu_core.methods.fitting import COMPLETED, Choice, Fitting
from pu_core.methods.settings import IMAGES, setting, settings_of
from pu_core.methods.steps import Problem, Step
from pu_core.priors.estimate import AUTO, ESTIMATORS, Evidence
from pu_core.priors.share import PriorEstimate
from pu_core.sampling import SINGLE_SAMPLE, check_prior, check_sampling
from pu_core.scorers.model import Model

THRESHOLD = 0.5
MAX_SEED = 2**31 - 1


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
def estimator(cls: type) -> Any:
    """Make the fields the constructor's arguments, which it only stores, as scikit-learn asks."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


@estimator
class PUClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that learns from known positives and unlabeled rows.

    A method subclasses this, declares its settings as fields, and writes `_steps`.

    Parameters
    ----------
    prior : float or None
        The share of positives in the population. If None, it is estimated where it is needed.
    sampling : "single-sample" or "case-control"
    device : "auto", "cpu", "cuda" or "mps"
        Where networks train. Trees and logistic regression always use the CPU.
    random_state : int, RandomState or None

    Attributes
    ----------
    prior_ : float or None
        The prior that was given or estimated; None if there was no use for one.
    prior_estimate_ : PriorEstimate or None
        The estimate with its range, if one was made.
    best_step_ : int
        The epoch or round that did best on held-out rows. The model is a refit on all rows to there.
    termination_condition_ : str
        Why the search for that step ended: "completed" or "no progress".
    """

    prior: float | None = None
    sampling: str = SINGLE_SAMPLE
    device: str = "auto"
    random_state: Any = None
    prior_estimator: str = setting(
        AUTO, "Prior estimator", "How the prior is estimated, if it is not given.", choices=tuple(ESTIMATORS)
    )
    encoder: str = setting(
        DEFAULT_ENCODER,
        "Pretrained encoder",
        "A vision model's name on huggingface.co, or a folder that holds one as safetensors.",
        when=lambda method: method._uses_encoder(),
        data=IMAGES,
    )
    image_size: int = setting(
        0,
        "Image size",
        f"Pixels a side. 0 takes {ENCODER_SIDE} for an encoder, and up to {PIXEL_SIDE} from scratch.",
        high=MAX_SIDE,
        data=IMAGES,
    )

    _calibrated: ClassVar[bool] = False  # whether scores are meant as probabilities
    _needs_truth: ClassVar[bool] = False

    def _steps(self, problem: Problem) -> Iterator[Step]:
        """Train, yielding a model at each step."""
        raise NotImplementedError

    def _merit(self, step: Step, validation: Problem) -> float:
        """How good a step is, judged without negatives: both its ranking and its decisions count."""
        scores = step.scorer.score(validation.prepared)
        observed = Observed.of(scores, validation.labeled, validation.sampling, THRESHOLD)
        return observed.unclipped_auc(validation.shares) + observed.unclipped_accuracy(validation.shares)

    def _patience(self) -> float:
        """How many steps without a better one end the search."""
        return math.inf

    def _uses_prior(self) -> bool:
        return True

    def _prior_is_fixed(self) -> bool:
        """Whether the user has settled the prior or its estimator, over any way of the method's own."""
        return self.prior is not None or self.prior_estimator != AUTO

    def _finds_prior(self) -> bool:
        """Whether its steps carry an estimate of the prior."""
        return False

    def _uses_torch(self) -> bool:
        return True

    def _uses_encoder(self) -> bool:
        """Whether images reach the method as a pretrained encoder's vectors."""
        return True

    def _keeps_last(self) -> bool:
        return False

    def _preset(self) -> dict[str, Any]:
        """Defaults that follow from other settings. `make_classifier` applies them."""
        return {}

    def _encoder(self) -> Encoder:
        return Encoder.named(self.encoder, self.image_size, self.device)

    def _features(self, inputs: pd.DataFrame) -> Features:
        return fit_features(inputs, self._encoder())

    def _estimate_prior(self, inputs: pd.DataFrame, labeled: np.ndarray, seed: int) -> PriorEstimate:
        return Evidence(inputs, labeled, self.sampling, seed, self._features).estimate(self.prior_estimator)

    def _step_name(self) -> str:
        return "epoch"

    def _check(self, inputs: pd.DataFrame, labeled: np.ndarray) -> None:
        check_sampling(self.sampling)
        if self.prior is not None and not self._needs_truth:
            check_prior(self.prior, labeled, self.sampling)
        if self.device not in DEVICES:
            raise InputError(f'There is no device "{self.device}". Choose one of {listing(DEVICES)}.')
        if isinstance(self.random_state, Integral) and not 0 <= int(self.random_state) <= MAX_SEED:
            raise InputError(f"The seed is {self.random_state}. Give a whole number from 0 to {MAX_SEED}.")
        for name, declared in settings_of(self).items():
            declared.check(getattr(self, name))

    def _model(self, choice: Choice) -> Model:
        return Model(choice.features, choice.step.scorer.portable(), THRESHOLD, self._calibrated)

    def fit(self, X: object, y: object) -> Self:
        """Learn from rows `X` and labels `y`: 1 for a known positive, 0 for an unlabeled row.

        `X` is a DataFrame, an array or a sparse matrix; categories and missing values are welcome. Images
        are an array of them, a list of paths or PIL images, or what `read_images` returns.
        """
        inputs = typed(X)
        labeled = as_labels(y, len(inputs))
        self._check(inputs, labeled)
        seed = self.random_state
        seed = int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(MAX_SEED))

        needed = self.prior is None and self._uses_prior()
        self.prior_estimate_ = self._estimate_prior(inputs, labeled, seed) if needed else None
        fitting = Fitting(
            self, inputs, labeled, self.prior_estimate_.value if self.prior_estimate_ else self.prior, seed
        )
        number, self.termination_condition_ = math.inf, COMPLETED
        if not self._keeps_last():
            kept, held = hold_out(labeled, seed)
            training = fitting.problem(kept)
            choice = fitting.choose(training, fitting.problem(held, training.features))
            number, self.termination_condition_ = choice.step.number, choice.ended
        final = fitting.refit(number)
        assert final is not None
        for note in dict.fromkeys(fitting.notes):
            warnings.warn(note, stacklevel=2)

        self.prior_estimate_ = final.step.prior or self.prior_estimate_
        self.prior_ = self.prior_estimate_.value if self.prior_estimate_ else self.prior
        self.model_, self.best_step_ = self._model(final), final.step.number
        self.classes_, self.n_features_in_ = np.array([0, 1]), inputs.shape[1]
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = inputs.columns.to_numpy(dtype=object)
        return self

    def predict_proba(self, X: object) -> np.ndarray:
        """Scores of shape (rows, 2), the positive class second."""
        check_is_fitted(self)
        return self.model_.predict_proba(X)

    def predict(self, X: object) -> np.ndarray:
        """1 for each row that the method's own rule calls positive, else 0."""
        check_is_fitted(self)
        return self.model_.predict(X)

    def score(self, X: object, y: object) -> float:
        """`pu_scorer`, because accuracy against the labels would count hidden positives as mistakes."""
        return pu_scorer(self, X, y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        inputs = tags.input_tags
        inputs.allow_nan = inputs.sparse = inputs.string = inputs.three_d_array = True
        return tags
