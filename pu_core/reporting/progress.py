"""How far a run is, from its events."""

from dataclasses import dataclass

from pu_core.workspace.events import (
    CrossFitting,
    Encoding,
    Estimating,
    Event,
    Refitting,
    TryingNetworks,
    start_of,
    training_steps,
)


@dataclass(frozen=True)
class Progress:
    text: str
    fraction: float = 0.0
    seconds_left: float | None = None  # at most: training may stop early, and the refit's length is open

    def describe(self) -> str:
        return f"{self.text}; up to {duration(self.seconds_left)} left" if self.seconds_left else self.text


def progress_of(events: list[Event]) -> Progress:
    latest = events[-1] if events else None
    if isinstance(latest, Encoding):
        return _encoding(
            [event for event in events if isinstance(event, Encoding) and event.total == latest.total]
        )
    if isinstance(latest, TryingNetworks):
        return Progress("Trying a CNN beside the pretrained encoder", latest.fraction)
    if isinstance(latest, Estimating):
        return Progress("Estimating how many positives are hidden", 0.02)
    if isinstance(latest, CrossFitting):
        text = f"Ranking with models that did not train on the rows: {latest.fold} of {latest.folds}"
        return Progress(text, 1.0)
    start, steps = start_of(events), training_steps(events)
    if not (start and steps):
        return Progress("Getting ready", 0.04 if start else 0.0)

    first, last = steps[0], steps[-1]
    advanced = last.step - first.step
    pace = (last.seconds - first.seconds) / advanced if advanced else 0.0
    if isinstance(latest, Refitting):
        left = max(last.best - latest.step, 0)
        return Progress("Training the final model on all rows", 1 - 0.3 * left / last.best, pace * left)
    if start.out_of_fold:
        text = f"{start.step_name.capitalize()} {last.step:,} of {last.last:,}"
        return Progress(text, 0.05 + 0.9 * last.step / last.last, pace * (last.last - last.step))
    text = f"{start.step_name.capitalize()} {last.step:,} of at most {last.last:,}"
    return Progress(
        f"{text}, warming up" if last.warming_up else text,
        0.05 + 0.65 * last.step / last.last,
        pace * (last.last - last.step + last.best),
    )


def _encoding(events: list[Encoding]) -> Progress:
    latest = events[-1]
    if latest.done == 0:
        return Progress("Downloading the encoder" if latest.download else "Loading the encoder")
    first = next(event for event in events if event.done)
    advanced = latest.done - first.done
    pace = (latest.seconds - first.seconds) / advanced if advanced else 0.0
    left = latest.total - latest.done
    return Progress(f"Encoding: {latest.done:,} of {latest.total:,}", latest.done / latest.total, pace * left)


def duration(seconds: float) -> str:
    """
    >>> duration(8.2), duration(200), duration(9000)
    ('8 s', '3 min', '2.5 h')
    """
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
