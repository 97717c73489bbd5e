"""Out-of-fold logits of being labeled, from a blend of scikit-learn learners.

XGBoost is left out on purpose: neural runs need these scores too, and must not load it beside torch.
"""

import numpy as np
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from threadpoolctl import threadpool_limits

from pu_core.data.splits import assign_folds

N_FOLDS = 4


def blended_logits(prepared: np.ndarray, labeled: np.ndarray, seed: int) -> np.ndarray:
    folds = PredefinedSplit(assign_folds(labeled, N_FOLDS, seed))
    learners = [
        LogisticRegression(C=0.1, max_iter=300),
        HistGradientBoostingClassifier(
            max_iter=30,
            learning_rate=0.2,
            max_leaf_nodes=8,
            max_bins=63,
            max_features=0.5,
            l2_regularization=5.0,
            early_stopping=False,
            random_state=seed,
        ),
    ]
    # On tables of this size a second thread gains little, and stalls when the dashboard takes a core.
    with threadpool_limits(1):
        chances = [
            cross_val_predict(learner, prepared, labeled, cv=folds, method="predict_proba")[:, 1]
            for learner in learners
        ]
        floor = 0.02 * labeled.mean()
        logits = logit(np.clip(np.column_stack(chances), floor, 1 - floor))
        weights = np.maximum(LogisticRegression().fit(logits, labeled).coef_[0], 0)
    return logits @ weights / weights.sum() if weights.any() else logits.mean(axis=1)
