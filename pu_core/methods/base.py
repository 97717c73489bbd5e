"""The scikit-learn estimator that every method is."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from pu_core.data.columns import IMAGE, TEXT
from pu_core.data.labels import Labels
from pu_core.data.roles import LOYALTY
from pu_core.data.sampling import SINGLE_SAMPLE, check_prior, check_sampling
from pu_core.data.tasks import Task, check_given_loyal_prior
from pu_core.devices import DEVICES
from pu_core.errors import InputError, listing
from pu_core.evaluation.bias import widened
from pu_core.evaluation.metrics import pu_scorer
from pu_core.features.choosing import PreprocessingOptions
from pu_core.features.encoder import (
    DEFAULT_ENCODER,
    ENCODER_SIDE,
    ImageEncoder,
    TextEncoder,
    encoding_on,
    full_name,
)
from pu_core.features.images import PIXEL_SIDE
from pu_core.methods.settings import Settings, setting, settings_of, with_parameters
from pu_core.preparing.pictures import MAX_SIDE
from pu_core.priors.estimate import AUTO, ESTIMATORS, PriorOptions
from pu_core.training.arguments import read_fit_arguments
from pu_core.training.method import Adapted, Context, Method
from pu_core.training.pipeline import train

MAX_SEED = 2**31 - 1
TF_IDF = "tf-idf"


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
def estimator(cls: type) -> Any:
    """Make the fields the constructor's arguments, which it only stores, as scikit-learn asks."""
    cls = dataclass(kw_only=True, eq=False, repr=False)(cls)
    cls.__doc__ = with_parameters(cls)
    return cls


@estimator
class PUClassifier(Method, ClassifierMixin, BaseEstimator):
    """A classifier that learns from known positives and unlabeled rows.

    A method subclasses this, declares its settings as fields, and writes `steps`. Of its members, only
    scikit-learn's (`fit`, `predict_proba` and so on) and the attributes below are the public interface.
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
        when=lambda method: method.preprocessing().image_encoder is not None,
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

    paper: ClassVar[str] = ""  # to cite

    # Settings

    @classmethod
    def with_settings(cls, **parameters: Any) -> Self:
        """The estimator with these parameters, and the defaults that follow from them."""
        return cls()._choose(parameters, earlier=set())  # noqa: SLF001 (an instance of this class)

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters, as `make_classifier` would.

        Some defaults follow from other settings: `network="paper"` brings the paper's epochs and learning
        rate, for example. They follow here too, unless you have set them yourself.

        Parameters
        ----------
        **parameters
            Any that `get_params` lists.

        Returns
        -------
        self
        """
        return self._choose(parameters, earlier=self.chosen_settings())

    def chosen_settings(self) -> set[str]:
        """The names of those that the user has set."""
        defaults = self._defaults()
        changed = {name for name, default in defaults.items() if _differs(getattr(self, name), default)}
        return changed | getattr(self, "_chosen", set())

    def for_traits(self, traits: Collection[str], **settings: Any) -> Self:
        """A copy with these settings, and with the defaults that suit data of these traits."""
        copy = clone(self)
        copy._traits = frozenset(traits)  # noqa: SLF001 (an instance of this class)
        return copy._choose(settings, earlier=self.chosen_settings())  # noqa: SLF001

    def _choose(self, parameters: Mapping[str, object], earlier: set[str]) -> Self:
        """Set these parameters, and the defaults of those that nobody has chosen."""
        chosen = earlier | set(parameters)
        super().set_params(**parameters)
        super().set_params(**{name: value for name, value in self._defaults().items() if name not in chosen})
        self._chosen = frozenset(chosen)
        return self

    def __sklearn_clone__(self) -> Self:
        copy = super().__sklearn_clone__()
        # `clone` copies only parameters, but later defaults depend on these too.
        for name in ("_chosen", "_traits"):
            if hasattr(self, name):
                setattr(copy, name, getattr(self, name))
        return copy

    def _defaults(self) -> Settings:
        declared = settings_of(self)
        # scikit-learn lets `set_params` take any value; `fit` refuses the wrong ones.
        has_choices = all(isinstance(getattr(self, name), str) for name in declared if declared[name].choices)
        defaults = {name: each.default for name, each in declared.items()}
        if not has_choices:
            return defaults
        traits = getattr(self, "_traits", ())
        return defaults | self._preset() | (self._data_preset(traits) if traits else {})

    def _preset(self) -> Settings:
        """Defaults that follow from other settings."""
        return {}

    def _data_preset(self, traits: Collection[str]) -> Settings:
        """Defaults that follow from the kind of data."""
        return {}

    def check(self, inputs: pd.DataFrame, labels: Labels) -> None:
        """Refuse settings that are out of range, or that this data rules out."""
        check_sampling(self.sampling)
        if self.prior is not None and not self.needs_truth:
            check_prior(self.prior, labels.labeled, self.sampling)
        if self.device not in DEVICES:
            raise InputError(f'There is no device "{self.device}". Choose one of {listing(DEVICES)}.')
        if isinstance(self.random_state, Integral) and not 0 <= int(self.random_state) <= MAX_SEED:
            raise InputError(f"The seed is {self.random_state}. Give a whole number from 0 to {MAX_SEED}.")
        for name, declared in settings_of(self).items():
            declared.check(getattr(self, name))
        check_given_loyal_prior(self.loyal_prior, self.prior, labels)

    # What the pipeline asks

    def gpu_for_trees(self, n_rows: int, traits: Collection[str]) -> str | None:
        """The name of the card on which it would grow trees, if any."""
        return None

    def adapted(self, context: Context) -> Adapted:
        return Adapted(self.for_traits(context.traits))

    def preprocessing(self) -> PreprocessingOptions:
        text_encoder = None
        if self.text_encoder != TF_IDF:
            text_encoder = TextEncoder(full_name(self.text_encoder), self.device)
        image_encoder = ImageEncoder(full_name(self.encoder), self.device, self.image_size or ENCODER_SIDE)
        return PreprocessingOptions(
            image_encoder=image_encoder, pixel_side=self.image_size, text_encoder=text_encoder
        )

    def prior_options(self) -> PriorOptions:
        return PriorOptions(
            prior=self.prior,
            loyal_prior=self.loyal_prior,
            estimator=self.prior_estimator,
            loyalty_complete=self.loyalty_complete,
        )

    def _prior_is_fixed(self) -> bool:
        """Whether the user has settled the prior or its estimator, over any way of the method's own."""
        return self.prior is not None or self.prior_estimator != AUTO

    # scikit-learn's interface

    def fit(
        self,
        X: object,
        y: object,
        *,
        loyal: object = None,
        edges: object = None,
        groups: object = None,
        time: object = None,
        verdicts: object = None,
        features: Sequence[str] = (),
    ) -> Self:
        """Learn from known positives and unlabeled rows.

        The same rows and seed give the same model as `pu-studio train` and the dashboard. Like them, it
        leaves out IDs and columns that give the label away; `left_out_` says which, and why.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix of shape (rows, columns), or images
            Categories, dates, text and missing values are welcome. Images are an array of them, a list of
            paths or PIL images, or what `read_images` returns.
        y : array of shape (rows,)
            1 for a known positive, 0 for an unlabeled row.
        loyal : array of shape (rows,), optional
            1 for each known positive that is loyal already, and so no target (Double PU).
        edges : pairs of row numbers, or an adjacency matrix, optional
            They make the rows a graph.
        groups : array of shape (rows,), optional
            Rows with equal values, such as one patient's, stay together in every fold and held-out part.
        time : array of shape (rows,), optional
            Dates or numbers. Held-out rows are then the latest, and folds are periods.
        verdicts : array of shape (rows,), optional
            For unlabeled rows that someone checked: 1 if positive, 0 if negative, and else NaN. A positive
            that was found this way is no random pick, so it does not count as known, even if `y` marks it.
        features : list of str, optional
            Columns to learn from that would be left out. Those of an array are named "0", "1" and so on.

        Returns
        -------
        self
        """
        data, splitter, rows, remarks = read_fit_arguments(
            X,
            y,
            sampling=self.sampling,
            loyal=loyal,
            edges=edges,
            groups=groups,
            time=time,
            verdicts=verdicts,
            features=features,
            are_true_classes=self.needs_truth,
        )
        self.check(data.inputs, data.labels)
        seed = self.random_state
        seed = int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(MAX_SEED))
        result = train(self, data, splitter, seed)
        for remark in [*remarks, *result.notices]:
            warnings.warn(str(remark), stacklevel=2)

        self._keep_priors(result.task)
        self.model_ = replace(
            result.model,
            preprocessor=result.model.preprocessor.among(rows.columns),
            id_column=rows.id_column if edges is None else None,  # here, edges are pairs of row numbers
            origin={"data": {"spellings": rows.spellings}} if rows.spellings else {},
        )
        self.left_out_ = rows.left_out
        self.seed_ = seed
        self.best_step_ = result.final.step.number
        self.termination_condition_ = result.ending.value
        self.classes_ = np.array([0, 1])
        self.n_features_in_ = len(rows.columns)
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = np.array(rows.columns, dtype=object)
        return self

    def _keep_priors(self, task: Task | None) -> None:
        self.prior_ = task.prior.value if task else self.prior
        self.prior_estimate_ = widened(task.prior) if task and task.prior.ends else None
        loyal = task.loyal_prior if task else None
        self.loyal_prior_ = loyal.value if loyal else None
        self.loyal_prior_estimate_ = loyal if loyal and loyal.ends else None

    def predict_proba(self, X: object, edges: object = None) -> np.ndarray:
        """Score rows.

        Parameters
        ----------
        X : as for `fit`
            A DataFrame's columns are matched by name.
        edges : as for `fit`
            The edges among these rows, if the model was trained on a graph.

        Returns
        -------
        array of shape (rows, 2)
            The positive class is second.
        """
        check_is_fitted(self)
        with encoding_on(self.device):
            return self.model_.predict_proba(X, edges)

    def predict(self, X: object, edges: object = None) -> np.ndarray:
        """Decide on rows.

        Parameters
        ----------
        X, edges
            As for `predict_proba`.

        Returns
        -------
        array of shape (rows,)
            1 for each row that the method's own rule calls positive, else 0.
        """
        check_is_fitted(self)
        with encoding_on(self.device):
            return self.model_.predict(X, edges)

    def score(self, X: object, y: object) -> float:
        """Judge the ranking by `pu_scorer`, since accuracy would count hidden positives as mistakes.

        Parameters
        ----------
        X, y
            As for `fit`, but rows that it did not train on.

        Returns
        -------
        float
            The AUC of known positives against unlabeled rows.
        """
        return pu_scorer(self, X, y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        inputs = tags.input_tags
        inputs.allow_nan = inputs.sparse = inputs.string = inputs.three_d_array = True
        return tags


def _differs(value: object, default: object) -> bool:
    return type(value) is not type(default) or value != default
