"""What a run reports while it trains, a line each in events.jsonl; and how far that says it is."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from pu_core.files import Json
from pu_core.records import Record
from pu_core.training.reports import LearnerReport, network_in_words


class Event(Record):
    phase: ClassVar[str]

    seconds: float = 0.0  # since the run began

    def to_json(self) -> Json:
        return {"phase": self.phase, **super().to_json()}


class Preparing(Event):
    phase = "preparing"


class Encoding(Event):
    phase = "encoding"

    done: int
    total: int
    download: bool  # whether the encoder must be fetched first


class TryingNetworks(Event):
    phase = "trying networks"

    fraction: float


class Estimating(Event):
    phase = "estimating"


class Started(Event):
    """What was settled when training began. There is no prior yet if the method finds its own."""

    phase = "training"

    device: str
    step_name: str
    prior: float | None = None
    unlabeled_prior: float | None = None
    keeps_last: bool = False  # whether no step is chosen
    out_of_fold: bool = False  # whether this is the only fit, and measured by its out-of-fold scores
    networks: list[LearnerReport] = []  # for images, those that it chose among


class Stepped(Event):
    """One step of the first fit, measured on rows that it did not train on."""

    phase = "training"

    step: int
    last: int
    best: int
    warming_up: bool
    values: dict[str, float | None]  # the points of the curves
    tried: list[LearnerReport] = []
    weights: list[int] | None = None  # a histogram of the policy's weights
    embedding: list[list[float]] | None = None  # x, y, score and label of some rows


class Refitting(Event):
    phase = "refitting"

    step: int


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
    return kind.read(stored)


def training_steps(events: list[Event]) -> list[Stepped]:
    return [event for event in events if isinstance(event, Stepped)]


def start_of(events: list[Event]) -> Started | None:
    return next((event for event in events if isinstance(event, Started)), None)


@dataclass(frozen=True)
class RunProgress:
    text: str
    fraction: float = 0.0
    seconds_left: float | None = None  # at most: training may stop early, and the refit's length is open
    start: Started | None = None
    steps: Sequence[Stepped] = ()

    def setting_in_words(self) -> str:
        """Where it trains, and with what."""
        if (start := self.start) is None:
            return ""
        prior = f" The prior is {start.prior:.1%}." if start.prior else ""
        return f"Training on {start.device}.{prior} {network_in_words(start.networks)}".strip()

    def describe(self) -> str:
        return f"{self.text}; up to {duration(self.seconds_left)} left" if self.seconds_left else self.text


def progress_of(events: list[Event]) -> RunProgress:
    return replace(_progress(events), start=start_of(events), steps=training_steps(events))


def _progress(events: list[Event]) -> RunProgress:
    latest = events[-1] if events else None
    if isinstance(latest, Encoding):
        return _encoding(
            [event for event in events if isinstance(event, Encoding) and event.total == latest.total]
        )
    if isinstance(latest, TryingNetworks):
        return RunProgress("Trying a CNN beside the pretrained encoder", latest.fraction)
    if isinstance(latest, Estimating):
        return RunProgress("Estimating how many positives are hidden", 0.02)
    if isinstance(latest, CrossFitting):
        text = f"Ranking with models that did not train on the rows: {latest.fold} of {latest.folds}"
        return RunProgress(text, 1.0)
    start, steps = start_of(events), training_steps(events)
    if not (start and steps):
        return RunProgress("Getting ready", 0.04 if start else 0.0)

    first, last = steps[0], steps[-1]
    pace = _pace(first, last, last.step - first.step)
    if isinstance(latest, Refitting):
        left = max(last.best - latest.step, 0)
        return RunProgress("Training the final model on all rows", 1 - 0.3 * left / last.best, pace * left)
    if start.out_of_fold:
        text = f"{start.step_name.capitalize()} {last.step:,} of {last.last:,}"
        return RunProgress(text, 0.05 + 0.9 * last.step / last.last, pace * (last.last - last.step))
    text = f"{start.step_name.capitalize()} {last.step:,} of at most {last.last:,}"
    return RunProgress(
        f"{text}, warming up" if last.warming_up else text,
        0.05 + 0.65 * last.step / last.last,
        pace * (last.last - last.step + last.best),
    )


def _encoding(events: list[Encoding]) -> RunProgress:
    latest = events[-1]
    if latest.done == 0:
        return RunProgress("Downloading the encoder" if latest.download else "Loading the encoder")
    first = next(event for event in events if event.done)
    seconds_left = _pace(first, latest, latest.done - first.done) * (latest.total - latest.done)
    return RunProgress(
        f"Encoding: {latest.done:,} of {latest.total:,}", latest.done / latest.total, seconds_left
    )


def _pace(first: Event, last: Event, advanced: int) -> float:
    return (last.seconds - first.seconds) / advanced if advanced else 0.0


def duration(seconds: float) -> str:
    """
    >>> duration(8.2), duration(200), duration(9000)
    ('8 s', '3 min', '2.5 h')
    """
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
