"""Runs at a glance. One that cannot be read is listed too, and says why."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import pandas as pd

from pu_core.data.sampling import PriorEstimate
from pu_core.errors import InputError
from pu_core.evaluation.catalogue import metrics_for
from pu_core.runs.folder import NewerFormat, RunFolder, State
from pu_core.runs.outcome import Failure, RunOutcome
from pu_core.runs.results import shown_prior, task_of
from pu_core.runs.spec import RunSpec, spec_of
from pu_core.training.reports import Ending

DAMAGED, NEWER = UNREADABLE = ("damaged", "newer")


@dataclass(frozen=True)
class RunSummary:
    run: RunFolder
    state: str  # a `State`, or one of UNREADABLE
    spec: RunSpec | None = None
    outcome: RunOutcome | None = None
    failure: Failure | None = None

    @property
    def prior(self) -> PriorEstimate | None:
        return shown_prior(self.outcome, self.spec.data.may_be_biased) if self.outcome and self.spec else None

    @classmethod
    def of(cls, run: RunFolder) -> Self:
        spec = None
        try:
            spec, state = spec_of(run), run.state()
            if state == State.FINISHED:
                return cls(run, state, spec, run.outcome())
            return cls(run, state, spec, failure=run.failure())
        except InputError as error:
            why = NEWER if isinstance(error, NewerFormat) else DAMAGED
            return cls(run, why, spec, failure=Failure(message=str(error)))


def has_results(run: RunFolder) -> bool:
    try:
        stamps = tuple((run.folder / name).stat().st_mtime_ns for name in ("spec.json", "outcome.json"))
    except FileNotFoundError:
        return False
    return run.model_path.exists() and _is_finished(run, stamps)


@lru_cache(maxsize=4096)
def _is_finished(run: RunFolder, stamps: tuple[int, ...]) -> bool:
    """Pages ask this of every run at every click. With `stamps`, changed files are read again."""
    return RunSummary.of(run).state == State.FINISHED


def run_table(runs: list[RunFolder]) -> pd.DataFrame:
    """The runs as a table to read. A star marks a metric that rests on the prior."""
    rows = []
    for summary in map(RunSummary.of, runs):
        run, spec, outcome = summary.run, summary.spec, summary.outcome
        row = {
            "Name": run.name(),
            "Started": f"{run.created:%d %b, %H:%M}",
            "State": "stopped early" if outcome and outcome.ended == Ending.STOPPED else str(summary.state),
            "Method": spec.method if spec else None,
            "Prior": f"{spec.prior:.1%}" if spec and spec.prior else None,
        }
        rows.append(row | (_estimates(outcome, bool(spec and spec.data.may_be_biased)) if outcome else {}))
    return pd.DataFrame(rows)


def _estimates(outcome: RunOutcome, may_be_biased: bool) -> dict[str, str]:
    task, prior = task_of(outcome), shown_prior(outcome, may_be_biased)
    cells = {"Prior": f"{prior.low:.0%} to {prior.high:.0%}" if prior.is_unsettled else f"{prior.value:.1%}"}
    for metric in metrics_for(task):
        is_open = metric.needs_prior and prior.is_unsettled
        value = "not settled" if is_open else metric.show(outcome.metrics[metric.key])
        cells[metric.label + " *" * metric.needs_prior] = value
    return cells
