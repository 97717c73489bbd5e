"""From a fitted estimator to a model file, with a record of where the model came from."""

import json
import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from pu_core import __version__
from pu_core.errors import InputError
from pu_core.export.model_file import model_bytes
from pu_core.files import Json, write_bytes
from pu_core.methods.base import PUClassifier
from pu_core.methods.registry import name_of
from pu_core.methods.settings import settings_of
from pu_core.scorers.model import Model


def origin_of(classifier: PUClassifier, prior: float | None, seed: int) -> Json:
    """The manifest's record of a model. `prior` is the one behind its scores."""
    source = "estimated" if classifier.prior is None else "given"
    origin = {
        "pu_studio": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "method": name_of(classifier),
        "settings": {name: getattr(classifier, name) for name in settings_of(classifier)},
        "prior": prior,
        "prior_source": None if prior is None else source,
        "seed": seed,
    }
    # A grid search hands over NumPy's numbers, which JSON does not know.
    return json.loads(json.dumps(origin, default=np.generic.item))


def save_model(classifier: PUClassifier | Model, path: str | os.PathLike[str]) -> None:
    """Save a fitted classifier as a .pumodel file, which `load_model`, the commands and the dashboard open.

    Parameters
    ----------
    classifier : fitted estimator from `make_classifier`, or a model from `load_model`
    path : str or path
        The file appears whole or not at all.

    Raises
    ------
    InputError
        If the classifier is of another kind or not fitted, or the file cannot be written.

    Examples
    --------
    >>> import pu_core, tempfile
    >>> X = np.random.default_rng(0).normal(size=(600, 2))
    >>> classifier = pu_core.make_classifier("biased", model="linear").fit(X, X[:, 0] > 0.5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(classifier, f"{folder}/model.pumodel")
    ...     pu_core.load_model(f"{folder}/model.pumodel").predict([[3, 0], [-3, 0]]).tolist()
    [1, 0]
    """
    model = classifier if isinstance(classifier, Model) else _model_of(classifier)
    write_bytes(Path(path).expanduser(), model_bytes(model))


def _model_of(classifier: object) -> Model:
    if not isinstance(classifier, PUClassifier):
        raise InputError(
            f"A {type(classifier).__name__} cannot be saved as a .pumodel file. Give a classifier from "
            "make_classifier; a grid search keeps its own in best_estimator_."
        )
    try:
        check_is_fitted(classifier)
    except NotFittedError as error:
        raise InputError("This classifier is not fitted yet. Call its fit first.") from error
    model = classifier.model_
    return replace(model, origin=model.origin | origin_of(classifier, classifier.prior_, classifier.seed_))
