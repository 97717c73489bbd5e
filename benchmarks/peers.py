"""XGBoost, pulearn and pu-toolbox, untuned, on one-hot, imputed and standardised arrays.

The last two are the benchmark extra: pip install -e ".[benchmark]"
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from pu_core.scorers.trees import load_xgboost

XGBOOST = "XGBoost"
CLASSIFIERS = (
    "pulearn/elkan-noto-boosting",
    "pulearn/elkan-noto-forest",
    "pulearn/bagging",
    "pu-toolbox/elkan-noto",
)
PRIORS = ("pulearn/histogram", "pulearn/scar-em")


def arrays(train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return encoder.fit_transform(train), encoder.transform(test)


def xgboost() -> Any:
    """What an analyst would fit in a notebook, with the unlabeled rows as negatives."""
    return load_xgboost().XGBClassifier(n_estimators=100, max_depth=4, learning_rate=0.05, n_jobs=1)


def scores(name: str, train: pd.DataFrame, labeled: np.ndarray, test: pd.DataFrame, seed: int) -> np.ndarray:
    X, new = arrays(train, test)
    if name == XGBOOST:
        return np.asarray(xgboost().fit(X, labeled).predict_proba(new)[:, 1])

    import pu_toolbox
    import pulearn

    makers: dict[str, Callable[[], Any]] = {
        "pulearn/elkan-noto-boosting": lambda: pulearn.ElkanotoPuClassifier(
            HistGradientBoostingClassifier(random_state=seed), random_state=seed
        ),
        "pulearn/elkan-noto-forest": lambda: pulearn.ElkanotoPuClassifier(
            RandomForestClassifier(min_samples_leaf=5, random_state=seed), random_state=seed
        ),
        "pulearn/bagging": lambda: pulearn.BaggingPuClassifier(
            DecisionTreeClassifier(), 50, int(labeled.sum()), oob_score=False, random_state=seed
        ),
        "pu-toolbox/elkan-noto": lambda: pu_toolbox.ElkanNotoClassifier(random_state=seed),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        classifier = makers[name]()
        classifier.fit(X, labeled.astype(int))
        return np.asarray(classifier.predict_proba(new))[:, 1]


def prior(name: str, train: pd.DataFrame, labeled: np.ndarray) -> float:
    """For a single sample."""
    import pulearn

    X, s = arrays(train, train.head(1))[0], labeled.astype(int)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        kind = (
            pulearn.HistogramMatchPriorEstimator
            if name == "pulearn/histogram"
            else pulearn.ScarEMPriorEstimator
        )
        return float(kind().estimate(X, s).pi)
