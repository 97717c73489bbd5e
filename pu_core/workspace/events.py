"""What a run reports while it trains, a line each in events.jsonl."""

import json
from dataclasses import asdict, dataclass, field
from typing import ClassVar

from pu_core.records import Json, from_json
from pu_core.training.reports import LearnerReport


@dataclass(frozen=True, kw_only=True)
class Event:
    phase: ClassVar[str]

    seconds: float = 0.0  # since the run began

    def to_json(self) -> Json:
        return {"phase": self.phase, **asdict(self)}


class Preparing(Event):
    phase = "preparing"


@dataclass(frozen=True)
class Encoding(Event):
    phase = "encoding"

    done: int
    total: int
    download: bool  # whether the encoder must be fetched first


@dataclass(frozen=True)
class TryingNetworks(Event):
    phase = "trying networks"
    fraction: float


class Estimating(Event):
    phase = "estimating"


@dataclass(frozen=True)
class Started(Event):
    """What was settled when training began. There is no prior yet if the method finds its own."""

    phase = "training"

    device: str
    step_name: str
    prior: float | None = None
    unlabeled_prior: float | None = None
    keeps_last: bool = False  # whether no step is chosen
    out_of_fold: bool = False  # whether this is the only fit, and measured by its out-of-fold scores
    networks: list[LearnerReport] = field(default_factory=list)  # for images, those that it chose among


@dataclass(frozen=True)
class Stepped(Event):
    """One step of the first fit, measured on rows that it did not train on."""

    phase = "training"

    step: int
    last: int
    best: int
    warming_up: bool
    values: dict[str, float | None]  # the points of the curves
    tried: list[LearnerReport] = field(default_factory=list)
    weights: list[int] | None = None  # a histogram of the policy's weights
    embedding: list[list[float]] | None = None  # x, y, score and label of some rows


@dataclass(frozen=True)
class Refitting(Event):
    phase = "refitting"

    step: int


@dataclass(frozen=True)
class CrossFitting(Event):
    phase = "cross-fitting"

    fold: int
    folds: int


_BY_PHASE: dict[str, type[Event]] = {
    kind.phase: kind
    for kind in (Preparing, Encoding, TryingNetworks, Estimating, Started, Refitting, CrossFitting)
}


def read_event(line: str | bytes) -> Event:
    """Anything that is no event raises ValueError."""
    stored = json.loads(line)
    try:
        kind = _BY_PHASE[stored.pop("phase")]
        if "values" in stored:
            kind = Stepped
            # Formats 1 and 2 keep these among the values.
            for name in stored["values"].keys() & {"weights", "embedding"}:
                stored[name] = stored["values"].pop(name)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("the line is no event") from error
    return from_json(kind, stored)


def training_steps(events: list[Event]) -> list[Stepped]:
    return [event for event in events if isinstance(event, Stepped)]


def start_of(events: list[Event]) -> Started | None:
    return next((event for event in events if isinstance(event, Started)), None)
