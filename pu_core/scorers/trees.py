"""Boosted trees. XGBoost is loaded only when there are trees."""

import json
import warnings
from dataclasses import dataclass, replace
from functools import cache
from types import ModuleType
from typing import Any, Self

import numpy as np
from scipy.special import expit

from pu_core.errors import InputError
from pu_core.files import Json
from pu_core.scorers.base import Scorer, Weights


def load_xgboost() -> ModuleType:
    try:
        import xgboost
    except (ImportError, ValueError) as error:  # XGBoost reports a missing OpenMP runtime as a ValueError
        raise InputError(
            "Boosted trees need XGBoost, which did not load. On macOS run `brew install libomp`; on "
            "Windows install the Visual C++ runtime. A linear model or a network needs neither."
        ) from error
    return xgboost


@cache
def can_grow_on_gpu() -> bool:
    """By trying, since XGBoost moves to the CPU by itself if it has no card or no code for it."""
    xgboost = load_xgboost()
    try:
        with warnings.catch_warnings(action="ignore"):
            booster = xgboost.train({"device": "cuda"}, xgboost.DMatrix(np.eye(2), np.arange(2)), 1)
    except xgboost.core.XGBoostError:
        return False
    return bool(json.loads(booster.save_config())["learner"]["generic_param"]["device"].startswith("cuda"))


@dataclass(frozen=True, eq=False)
class Trees(Scorer):
    """The first `rounds` trees of a booster, which may go on growing."""

    kind = "trees"
    booster: Any
    rounds: int

    def score(self, prepared: np.ndarray) -> np.ndarray:
        margins = self.booster.inplace_predict(
            prepared, iteration_range=(0, self.rounds), predict_type="margin"
        )
        return expit(margins.astype(float))

    def fields(self, weights: Weights) -> Json:
        model = self.booster[: self.rounds].save_raw("ubj")
        return {"xgboost_ubj": weights.add(np.frombuffer(model, dtype=np.uint8))}

    @classmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self:
        model = bytearray(weights.arrays[stored["xgboost_ubj"]].tobytes())
        if not model.startswith(b"{"):
            raise ValueError("the trees are not in XGBoost's UBJSON format")
        booster = load_xgboost().Booster(model_file=model)
        return cls(booster, booster.num_boosted_rounds())


@dataclass(frozen=True, eq=False)
class Forest(Trees):
    """Trees whose mean is a share. A leaf without a known positive proves little, hence the `floor`."""

    kind = "forest"
    floor: float = 0.0

    def score(self, prepared: np.ndarray) -> np.ndarray:
        return np.clip(self.booster.inplace_predict(prepared).astype(float), self.floor, 1 - self.floor)

    def fields(self, weights: Weights) -> Json:
        return {**super().fields(weights), "floor": self.floor}

    @classmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self:
        return replace(super().from_fields(stored, weights), floor=float(stored["floor"]))
