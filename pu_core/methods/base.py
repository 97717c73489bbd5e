"""The estimator contract that every method shares."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from pu_core.data.attachments.edges import as_graph
from pu_core.data.columns import IMAGE, TEXT, typed
from pu_core.data.label_columns import as_labels, as_marks
from pu_core.data.loyalty import reconcile
from pu_core.data.roles import LOYALTY
from pu_core.data.sampling import (
    CASE_CONTROL,
    SINGLE_SAMPLE,
    Loyalty,
    check_loyal_prior,
    check_prior,
    check_sampling,
)
from pu_core.data.splitter import hold_out
from pu_core.devices import DEVICES
from pu_core.errors import InputError, listing
from pu_core.evaluation.metrics import pu_scorer
from pu_core.features import Preprocessor, fit_features
from pu_core.features.encoded_text import TEXT_SIDE
from pu_core.features.encoder import DEFAULT_ENCODER, ENCODER_SIDE, Encoder
from pu_core.features.images import PIXEL_SIDE
from pu_core.features.smoothing import Smoothing
from pu_core.io.images.pictures import MAX_SIDE, holds_pictures
from pu_core.methods.settings import setting, settings_of
from pu_core.priors.estimate import AUTO, ESTIMATORS, Evidence
from pu_core.priors.loyal import loyal_prior
from pu_core.priors.proportion import PriorEstimate
from pu_core.scorers.model import Model
from pu_core.training.fitting import COMPLETED, Choice, Fitting
from pu_core.training.steps import Problem, Step

THRESHOLD = 0.5
MAX_SEED = 2**31 - 1
TF_IDF = "tf-idf"
INTEREST_ONLY = "This method makes no use of the loyal list, so it learns who is interested, loyal or not."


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
    loyal_prior : float or None
        With `fit(..., loyal=...)`, the share of the population that is positive and loyal.

    Attributes
    ----------
    prior_ : float or None
        The prior that was given or estimated; None if there was no use for one.
    prior_estimate_ : PriorEstimate or None
        The estimate with its range, if one was made.
    loyal_prior_, loyal_prior_estimate_ : float, PriorEstimate or None
        The same for the loyal prior, if `loyal` was given.
    best_step_ : int
        The epoch or round that did best on held-out rows. The model is a refit on all rows to there.
    termination_condition_ : str
        Why the search for that step ended: "completed", "no progress" or "diverged".
    """

    prior: float | None = None
    sampling: str = SINGLE_SAMPLE
    device: str = "auto"
    random_state: Any = None
    loyal_prior: float | None = None
    prior_estimator: str = setting(
        AUTO, "Prior estimator", "How the prior is estimated, if it is not given.", choices=tuple(ESTIMATORS)
    )
    encoder: str = setting(
        DEFAULT_ENCODER,
        "Pretrained encoder",
        "A vision model's name on huggingface.co, or a folder that holds one as safetensors.",
        when=lambda method: method._uses_encoder(),
        data=IMAGE,
    )
    image_size: int = setting(
        0,
        "Image size",
        f"Pixels a side. 0 takes {ENCODER_SIDE} for an encoder, and up to {PIXEL_SIDE} from scratch.",
        high=MAX_SIDE,
        data=IMAGE,
    )
    text_encoder: str = setting(
        TF_IDF,
        "Text encoder",
        "tf-idf needs no download. For meaning beyond the words, name a model on huggingface.co, such as "
        "sentence-transformers/all-MiniLM-L6-v2, or a folder that holds one.",
        data=TEXT,
    )
    loyalty_complete: bool = setting(
        False,
        "Every loyal row is marked",
        "Turn on if no loyal row hides in the interested list. The loyal prior then follows from a count.",
        data=LOYALTY,
    )

    _calibrated: ClassVar[bool] = False  # whether scores are meant as probabilities
    _paper: ClassVar[str] = ""  # to cite
    _needs_truth: ClassVar[bool] = False
    _needs_loyalty: ClassVar[bool] = False

    def _steps(self, problem: Problem) -> Iterator[Step]:
        """Train, yielding a model at each step."""
        raise NotImplementedError

    def _merit(self, step: Step, validation: Problem) -> float:
        """How good a step is, judged without negatives: both its ranking and its decisions count."""
        evaluation_set = validation.evaluation_set
        observed = evaluation_set.observe(step.scorer.score(validation.prepared), THRESHOLD)
        return observed.unclipped_auc(evaluation_set.sought) + observed.unclipped_accuracy(
            evaluation_set.sought
        )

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

    def _uses_loyalty(self) -> bool:
        return self._needs_loyalty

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

    def _text_encoder(self) -> Encoder | None:
        return (
            None
            if self.text_encoder == TF_IDF
            else replace(Encoder.named(self.text_encoder, 0, self.device), side=TEXT_SIDE)
        )

    def _features(self, inputs: pd.DataFrame) -> Preprocessor:
        return fit_features(inputs, self._encoder(), self._text_encoder())

    def _smoothed(
        self, inputs: pd.DataFrame, graph: sparse.csr_array | None
    ) -> tuple[Smoothing | None, pd.DataFrame]:
        if graph is None:
            return None, inputs
        if holds_pictures(inputs) and not self._uses_encoder():
            raise InputError(
                "Edges cannot be used with a network that trains on pixels. Use the pretrained one."
            )
        if graph.nnz == 0:
            raise InputError("No edge joins two different rows. Check the edges, or train without them.")
        return Smoothing.fit(self._features(inputs), inputs, graph)

    def _priors(
        self, inputs: pd.DataFrame, labeled: np.ndarray, loyalty: Loyalty | None, seed: int
    ) -> tuple[PriorEstimate, PriorEstimate | None, list[str]]:
        """The prior and any loyal prior, each as given or else estimated, and what to say of them."""

        def estimate(rows: np.ndarray, known: np.ndarray, sampling: str) -> PriorEstimate:
            part = inputs if rows.all() else inputs[rows]
            return Evidence(part, known[rows], sampling, seed, self._features).estimate(self.prior_estimator)

        fair = ~loyalty.known if loyalty and loyalty.apart else np.ones_like(labeled)
        prior = (
            estimate(fair, labeled, self.sampling) if self.prior is None else PriorEstimate.given(self.prior)
        )
        if loyalty is None:
            return prior, None, []
        if self.loyal_prior is not None:
            check_loyal_prior(self.loyal_prior, prior.value)
            return prior, PriorEstimate.given(self.loyal_prior), []
        among = partial(estimate, labeled, loyalty.known, CASE_CONTROL if loyalty.apart else SINGLE_SAMPLE)
        return prior, *loyal_prior(prior, labeled, loyalty, self.loyalty_complete, among)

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

    def _check_loyalty(self, loyalty: Loyalty | None) -> None:
        if self.loyal_prior is not None:
            if loyalty is None and self.loyal_prior:
                raise InputError("A loyal prior was given, but no loyal rows. Mark those too (--loyal).")
            known = float(loyalty.known.mean()) if loyalty and self.sampling == SINGLE_SAMPLE else 0.0
            check_loyal_prior(self.loyal_prior, self.prior, known)

    def _model(self, choice: Choice) -> Model:
        return Model(choice.features, choice.step.scorer.portable(), THRESHOLD, self._calibrated)

    def fit(self, X: object, y: object, *, loyal: object = None, edges: object = None) -> Self:
        """Learn from rows `X` and labels `y`: 1 for a known positive, 0 for an unlabeled row.

        `X` is a DataFrame, an array or a sparse matrix; categories and missing values are welcome. Images
        are an array of them, a list of paths or PIL images, or what `read_images` returns.

        `loyal` is 1 for each known positive that is loyal already, and so no target (Double PU). `edges`
        makes the rows a graph: pairs of row numbers, or an adjacency matrix.
        """
        inputs = typed(X)
        labeled = as_labels(y, len(inputs))
        marks = None if loyal is None else as_marks(loyal, len(inputs), "loyal")
        labeled, loyalty, notes = reconcile(labeled, marks, self.sampling)
        self._check(inputs, labeled)
        self._check_loyalty(loyalty)
        if loyalty and not self._uses_loyalty():
            loyalty, notes = loyalty if loyalty.apart else None, [*notes, INTEREST_ONLY]
        seed = self.random_state
        seed = int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(MAX_SEED))
        graph, report = (None, []) if edges is None else as_graph(edges, X)
        notes = notes + report[1:]
        smoothing, rows = self._smoothed(inputs, graph)

        prior, loyal_share = None, None
        if loyalty or self._uses_prior():
            prior, loyal_share, told = self._priors(rows, labeled, loyalty, seed)
            loyalty = replace(loyalty, prior=loyal_share.value) if loyalty and loyal_share else None
            notes = notes + told
        self.prior_estimate_ = prior if self.prior is None else None
        self.loyal_prior_ = loyal_share.value if loyal_share else None
        self.loyal_prior_estimate_ = loyal_share if self.loyal_prior is None else None
        fitting = Fitting(
            self, rows, labeled, prior.value if prior else self.prior, seed, notes, loyalty, graph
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
        self.model_, self.best_step_ = replace(self._model(final), smoothing=smoothing), final.step.number
        self.classes_, self.n_features_in_ = np.array([0, 1]), inputs.shape[1]
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = inputs.columns.to_numpy(dtype=object)
        return self

    def predict_proba(self, X: object, edges: object = None) -> np.ndarray:
        """Scores of shape (rows, 2), the positive class second."""
        check_is_fitted(self)
        return self.model_.predict_proba(X, edges)

    def predict(self, X: object, edges: object = None) -> np.ndarray:
        """1 for each row that the method's own rule calls positive, else 0."""
        check_is_fitted(self)
        return self.model_.predict(X, edges)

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
