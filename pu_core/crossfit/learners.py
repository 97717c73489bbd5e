"""Learners that are fitted once for each fold: logistic and kernel regression, boosted trees and forests."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from pu_core.devices import one_thread, threads
from pu_core.files import Json
from pu_core.scorers import Forest, Linear, Scorer, Stack, Trees
from pu_core.scorers.combined import safe_logit
from pu_core.scorers.kernel import Nystroem
from pu_core.scorers.trees import load_xgboost

T = TypeVar("T")

_MOST_BYTES_SIDE_BY_SIDE = 50_000_000

_BINS = 64
_ROUNDS_PER_LOOK = 10
_PATIENCE_ROUNDS = 20
_MOST_ROUNDS = 600
_ROWS_FOR_SMALLEST_STEP = 12_000
_ROWS_FOR_TWO_THREADS = 50_000


@dataclass(frozen=True)
class Folds:
    """Rows with their targets, and the fold in which each is held out."""

    prepared: np.ndarray
    targets: np.ndarray  # from 0 to 1
    numbers: np.ndarray  # each row's fold
    seed: int
    weights: np.ndarray | None = None  # a row without weight is only scored
    device: str = "cpu"  # on which boosted trees grow

    @property
    def count(self) -> int:
        return int(self.numbers.max()) + 1

    @property
    def n_learned_from(self) -> int:
        return len(self.targets) if self.weights is None else int(np.count_nonzero(self.weights))

    def each(self, work: Callable[[int], T], at_once: int | None = None) -> list[T]:
        """Do the folds side by side, by default one for each core.

        Each uses one thread, so results do not depend on the core count.
        """
        with ThreadPoolExecutor(at_once or (threads() if self.device == "cpu" else 1)) as pool:
            return list(pool.map(work, range(self.count)))

    def training(self, fold: int) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The rows, their targets and their weights."""
        if self.weights is None:
            return self.prepared[self.numbers != fold], self.targets[self.numbers != fold], None
        rows = (self.numbers != fold) & (self.weights > 0)
        return self.prepared[rows], self.targets[rows], self.weights[rows]

    def held(self, fold: int) -> np.ndarray:
        return self.prepared[self.numbers == fold]

    def gather(self, by_fold: list[np.ndarray]) -> np.ndarray:
        """Put the held rows' values back in the table's order."""
        values = np.empty(len(self.numbers))
        values[np.argsort(self.numbers, kind="stable")] = np.concatenate(by_fold)
        return values

    def loss(self, logits: np.ndarray) -> float:
        return float(np.average(np.logaddexp(0, logits) - self.targets * logits, weights=self.weights))


@dataclass(frozen=True)
class CrossFit:
    """One learner, fitted once for each fold."""

    logits: np.ndarray  # out of fold
    scorer: Scorer  # the mean over the folds' models, for new rows
    choice: str  # what the out-of-fold loss settled on, in words


def fit_logistic(
    regression: LogisticRegression, rows: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
) -> Linear:
    """A soft target counts as a positive and a negative row, weighted."""
    as_positive, as_negative = np.flatnonzero(targets > 0), np.flatnonzero(targets < 1)
    order = np.concatenate([as_positive, as_negative])
    shares = np.concatenate([targets[as_positive], 1 - targets[as_negative]])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # held-out rows judge each fit
        classes = np.arange(len(order)) < len(as_positive)
        regression.fit(
            rows[order], classes, sample_weight=shares if weights is None else shares * weights[order]
        )
    return Linear(regression.coef_[0].astype(float), float(regression.intercept_[0]))


def linear(folds: Folds, inverse_penalties: Sequence[float] = (3e-4, 3e-3, 0.03, 0.3, 3)) -> CrossFit:
    """Weaken the L2 penalty for as long as that helps out of fold."""
    regressions = [LogisticRegression(warm_start=True, max_iter=60, tol=3e-4) for _ in range(folds.count)]

    def fit(fold: int, inverse_penalty: float) -> Linear:
        return fit_logistic(regressions[fold].set_params(C=inverse_penalty), *folds.training(fold))

    # Each fit copies its rows, so large ones take turns.
    at_once = 1 if folds.prepared.nbytes > _MOST_BYTES_SIDE_BY_SIDE else None
    best = None
    # The threads share one filter of warnings, so it is set and restored here, around them all.
    with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for inverse_penalty in inverse_penalties:
            models = folds.each(partial(fit, inverse_penalty=inverse_penalty), at_once)
            logits = folds.gather(
                [folds.held(fold) @ model.coefficients + model.intercept for fold, model in enumerate(models)]
            )
            if best and folds.loss(logits) > folds.loss(best.logits):
                break
            coefficients = np.mean([model.coefficients for model in models], axis=0)
            intercept = sum(model.intercept for model in models) / folds.count
            best = CrossFit(logits, Linear(coefficients, intercept), f"penalty {1 / inverse_penalty:.3g}")
    assert best is not None
    return best


def kernel(folds: Folds) -> CrossFit:
    """Nystroem's approximation to Gaussian-kernel logistic regression."""
    with one_thread():
        features = Nystroem.fit(folds.prepared, folds.seed)
        mapped = features.transform(folds.prepared)
    fit = linear(replace(folds, prepared=mapped), (0.3, 1, 3, 10, 30, 100))
    assert isinstance(fit.scorer, Linear)
    return replace(fit, scorer=features.scorer(fit.scorer.coefficients, fit.scorer.intercept))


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
    options: Json = _boosting(depth, shrinkage) | {"device": folds.device}
    growing = folds.each(lambda fold: new_booster(*folds.training(fold), folds.seed + fold, **options))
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
    scorer = Stack.mean_of([_on_cpu(booster, best_rounds) for booster, _ in growing])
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


def distilled(prepared: np.ndarray, targets: np.ndarray, seed: int, rounds: int, device: str) -> Trees:
    """Boosted trees on all rows, for soft targets that carry little noise."""
    nthread = 2 if len(targets) > _ROWS_FOR_TWO_THREADS else 1  # never by the cores, lest results follow them
    options: Json = _boosting(5, 0.1) | {"device": device, "nthread": nthread}
    booster, matrix = new_booster(prepared, targets, None, seed, **options)
    for number in range(rounds):
        booster.update(matrix, number)
    return _on_cpu(booster, rounds)


def _on_cpu(booster: Any, rounds: int) -> Trees:
    """Trees score there, wherever they grew."""
    booster.set_param({"device": "cpu", "nthread": 1})
    return Trees(booster[:rounds], rounds)
