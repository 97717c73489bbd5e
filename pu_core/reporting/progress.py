"""Reading a run's events: how far it is, and its curves."""

from dataclasses import dataclass
from typing import Any

from pu_core.execution.monitor import CROSS_FITTING, ENCODING, ESTIMATING, REFITTING, TRAINING

Event = dict[str, Any]


@dataclass(frozen=True)
class Progress:
    text: str
    fraction: float = 0.0
    seconds_left: float | None = None  # at most: training may stop early, and the refit's length is open

    def describe(self) -> str:
        return f"{self.text}; up to {duration(self.seconds_left)} left" if self.seconds_left else self.text


def progress_of(events: list[Event]) -> Progress:
    latest = events[-1] if events else {}
    if latest.get("phase") == ENCODING:
        return _encoding([event for event in events if event["phase"] == ENCODING])
    if latest.get("phase") == ESTIMATING:
        return Progress("Estimating how many positives are hidden", 0.02)
    if latest.get("phase") == CROSS_FITTING:
        return Progress(
            f"Ranking with models that did not train on the rows: {latest['fold']} of {latest['folds']}", 1.0
        )
    steps = training_steps(events)
    if not steps:
        return Progress("Getting ready", 0.04 if latest.get("phase") == TRAINING else 0.0)

    first, last = steps[0], steps[-1]
    advanced = last["step"] - first["step"]
    pace = (last["seconds"] - first["seconds"]) / advanced if advanced else None
    if latest["phase"] == REFITTING:
        left = max(last["best"] - latest["step"], 0)
        return Progress(
            "Training the final model on all rows", 1 - 0.3 * left / last["best"], pace and pace * left
        )
    text = f"{run_facts(events)['step_name'].capitalize()} {last['step']:,} of at most {last['last']:,}"
    return Progress(
        f"{text}, warming up" if last["warming_up"] else text,
        0.05 + 0.65 * last["step"] / last["last"],
        pace and pace * (last["last"] - last["step"] + last["best"]),
    )


def _encoding(events: list[Event]) -> Progress:
    latest = events[-1]
    if latest["done"] == 0:
        return Progress("Downloading the encoder" if latest["download"] else "Loading the encoder")
    first, done, total = next(event for event in events if event["done"]), latest["done"], latest["total"]
    pace = (latest["seconds"] - first["seconds"]) / (done - first["done"]) if done > first["done"] else None
    return Progress(f"Encoding: {done:,} of {total:,}", done / total, pace and pace * (total - done))


def training_steps(events: list[Event]) -> list[Event]:
    return [event for event in events if "values" in event]


def run_facts(events: list[Event]) -> Event:
    """What was settled when training began: prior, device, and what a step is."""
    return next((event for event in events if "step_name" in event), {})


def duration(seconds: float) -> str:
    """
    >>> duration(8.2), duration(200), duration(9000)
    ('8 s', '3 min', '2.5 h')
    """
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
