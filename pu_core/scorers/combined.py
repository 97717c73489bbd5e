"""Scorers made of other scorers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from pu_core.data.sampling import SINGLE_SAMPLE
from pu_core.files import Json
from pu_core.scorers.base import Scorer, Weights

# Cutting scores off at 1 would tie the very rows that head the list. This much of the uncut score
# is mixed in to keep their order.
TIE_BREAK = 1e-4


@dataclass(frozen=True, eq=False)
class Blend(Scorer):
    """The mean of its members' scores."""

    kind = "blend"
    members: list[Scorer]

    def score(self, prepared: np.ndarray) -> np.ndarray:
        return np.mean([member.score(prepared) for member in self.members], axis=0)

    def hidden(self, prepared: np.ndarray) -> np.ndarray | None:
        layers = [layer for member in self.members if (layer := member.hidden(prepared)) is not None]
        return np.hstack(layers) if layers else None

    def portable(self) -> Scorer:
        return replace(self, members=[member.portable() for member in self.members])

    def fields(self, weights: Weights) -> Json:
        return {"members": [member.store(weights) for member in self.members]}

    @classmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self:
        return cls([Scorer.restore(member, weights) for member in stored["members"]])


def positive_if_unlabeled(labeled_chance: np.ndarray, label_frequency: float) -> np.ndarray:
    """The chance that an unlabeled row is positive, from its chance of having been labeled."""
    odds = labeled_chance / np.maximum(1 - labeled_chance, 1e-12)
    return np.minimum(1, odds * (1 - label_frequency) / label_frequency)


@dataclass(frozen=True, eq=False)
class Rescaled(Scorer):
    """Turns a model of being labeled into a model of being positive."""

    kind = "rescaled"
    inner: Scorer
    label_frequency: float
    sampling: str

    def score(self, prepared: np.ndarray) -> np.ndarray:
        labeled_chance = self.inner.score(prepared)
        if self.sampling == SINGLE_SAMPLE:
            posterior = np.minimum(1, labeled_chance / self.label_frequency)
        else:
            posterior = positive_if_unlabeled(labeled_chance, self.label_frequency)
        return (1 - TIE_BREAK) * posterior + TIE_BREAK * labeled_chance

    def hidden(self, prepared: np.ndarray) -> np.ndarray | None:
        return self.inner.hidden(prepared)

    def portable(self) -> Scorer:
        return replace(self, inner=self.inner.portable())

    def fields(self, weights: Weights) -> Json:
        inner = self.inner.store(weights)
        return {"inner": inner, "label_frequency": self.label_frequency, "sampling": self.sampling}

    @classmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self:
        inner = Scorer.restore(stored["inner"], weights)
        return cls(inner, float(stored["label_frequency"]), stored["sampling"])


def safe_logit(scores: np.ndarray) -> np.ndarray:
    return logit(np.clip(scores, 1e-15, 1 - 1e-15))


@dataclass(frozen=True, eq=False)
class Stack(Blend):
    """A weighted sum of its members' logits, plus an offset."""

    kind = "stack"
    weights: list[float]
    offset: float = 0.0

    @classmethod
    def mean_of(cls, members: list[Scorer]) -> "Stack":
        return cls(members, [1 / len(members)] * len(members))

    def score(self, prepared: np.ndarray) -> np.ndarray:
        logits = np.full(len(prepared), self.offset)
        for member, weight in zip(self.members, self.weights, strict=True):
            logits += weight * safe_logit(member.score(prepared))
        return expit(logits)

    def fields(self, weights: Weights) -> Json:
        return {**super().fields(weights), "weights": self.weights, "offset": self.offset}

    @classmethod
    def from_fields(cls, stored: Json, weights: Weights) -> Self:
        members = Blend.from_fields(stored, weights).members
        return cls(members, list(map(float, stored["weights"])), float(stored["offset"]))


@dataclass(frozen=True, eq=False)
class Product(Blend):
    """The chance of the first member's class and not the second's: interested, and not loyal."""

    kind = "product"

    def score(self, prepared: np.ndarray) -> np.ndarray:
        wanted, unwanted = self.members
        return wanted.score(prepared) * (1 - unwanted.score(prepared))
