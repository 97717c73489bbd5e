"""Cross-fitted boosted trees and forests."""

from typing import Any

import numpy as np

from pu_core.crossfit.folds import CrossFit, Folds
from pu_core.files import Json
from pu_core.scorers import Forest, Stack, Trees
from pu_core.scorers.combined import safe_logit
from pu_core.scorers.trees import load_xgboost

_BINS = 64
_ROUNDS_PER_LOOK = 10
_PATIENCE_ROUNDS = 20
_MOST_ROUNDS = 600
_ROWS_FOR_SMALLEST_STEP = 12_000


def new_booster(
    rows: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    seed: int,
    *,
    max_bin: int = _BINS,
    nthread: int = 1,
    **options: Any,
) -> tuple[Any, Any]:
    """An XGBoost booster without trees yet, and the matrix to grow them on. `options` are XGBoost's."""
    xgboost = load_xgboost()
    matrix = xgboost.QuantileDMatrix(rows, targets, weight=weights, max_bin=max_bin, nthread=nthread)
    parameters = {
        "max_bin": max_bin,
        "nthread": nthread,
        "base_score": float(np.clip(np.average(targets, weights=weights), 1e-6, 1 - 1e-6)),
        "seed": seed,
        # Boosters share a random state, so one that takes turns with others must reseed.
        "seed_per_iteration": True,
        **options,
    }
    return xgboost.Booster(parameters, [matrix]), matrix


def _boosting(depth: int, shrinkage: float) -> Json:
    sampling = {"subsample": 0.8, "colsample_bynode": 0.4}
    return {"objective": "binary:logistic", "max_depth": depth, "eta": shrinkage, "lambda": 10, **sampling}


def boosted(folds: Folds, depth: int, shrinkage: float) -> CrossFit:
    """All folds grow in step, and stop together at the lowest out-of-fold loss."""
    # More rows would need more rounds. They also make each tree less noisy, so it can take a larger step.
    shrinkage *= float(np.clip(folds.n_learned_from / _ROWS_FOR_SMALLEST_STEP, 1, 2))
    growing = folds.each(
        lambda fold: new_booster(*folds.training(fold), folds.seed + fold, **_boosting(depth, shrinkage))
    )
    held = folds.each(lambda fold: load_xgboost().DMatrix(folds.held(fold), nthread=1))

    def grow(fold: int) -> np.ndarray:
        booster, matrix = growing[fold]
        for _ in range(_ROUNDS_PER_LOOK):
            booster.update(matrix, booster.num_boosted_rounds())
        return booster.predict(held[fold], output_margin=True)

    lowest = np.inf
    best_rounds = 0
    for rounds in range(_ROUNDS_PER_LOOK, _MOST_ROUNDS + 1, _ROUNDS_PER_LOOK):
        logits = folds.gather(folds.each(grow))
        if folds.loss(logits) < lowest - 1e-5:
            lowest = folds.loss(logits)
            best_rounds = rounds
            best_logits = logits
        elif rounds - best_rounds >= _PATIENCE_ROUNDS:
            break
    scorer = Stack.mean_of([Trees(booster[:best_rounds], best_rounds) for booster, _ in growing])
    return CrossFit(best_logits, scorer, f"{best_rounds} rounds")


def forest(folds: Folds) -> CrossFit:
    columns = min(0.5, 1.5 / np.sqrt(folds.prepared.shape[1]))
    options: Json = {
        "num_parallel_tree": 30,
        "eta": 1,
        "lambda": 0,
        "max_depth": 10,
        "min_child_weight": 10,
    }

    def grow(fold: int) -> Forest:
        booster, matrix = new_booster(
            *folds.training(fold), folds.seed + fold, subsample=0.6, colsample_bynode=columns, **options
        )
        booster.update(matrix, 0)
        return Forest(booster[:1], 1, 0.02 * float(folds.targets.mean()))

    forests = folds.each(grow)
    logits = folds.gather(folds.each(lambda fold: safe_logit(forests[fold].score(folds.held(fold)))))
    return CrossFit(logits, Stack.mean_of([*forests]), "30 trees a fold")


def distilled(prepared: np.ndarray, targets: np.ndarray, seed: int, rounds: int) -> Trees:
    """Boosted trees on all rows, for soft targets that carry little noise."""
    booster, matrix = new_booster(prepared, targets, None, seed, **_boosting(5, 0.1))
    for number in range(rounds):
        booster.update(matrix, number)
    return Trees(booster[:rounds], rounds)
